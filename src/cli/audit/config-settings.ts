// Lints the keys of a server config that are not mappings, by reading them as the server does.
import { awsIamSettings } from '../../authn/methods/aws-iam/settings.js';
import { ConfigValue } from '../../config/go-config.js';
import type { YamlData } from '../../config/yaml/data.js';
import { quote } from '../../core/quote.js';
import {
  BACKEND_MODES,
  findingAt,
  type MappingFinding,
  type Mappings,
} from '../../mapping/model.js';
import { listenSettings, unknownConfigKeys } from '../../servers/token-review/settings.js';
import { findingOf } from '../../tools/lint/finding.js';

export function checkSettings(mappings: Mappings, parse: () => YamlData): MappingFinding[] {
  const faults: unknown[] = [];
  const attempt = <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      faults.push(error);
      return undefined;
    }
  };

  const values = attempt(() => new ConfigValue(parse()));
  const settings =
    values &&
    attempt(() => {
      faults.push(...unknownConfigKeys(values));
      attempt(() => listenSettings(values, {}));
      // What the file leaves out may come from flags.
      const backendMode = values.get('server').get('backendMode').present
        ? undefined
        : BACKEND_MODES;
      const file = { path: undefined, values, mappings: () => mappings };
      return awsIamSettings(file, { clusterId: 'lint', backendMode });
    });

  const reported = new Set(mappings.findings.map(({ line, column }) => `${line}:${column}`));
  return faults
    .map(findingOf)
    .filter(({ line, column }) => !reported.has(`${line}:${column}`))
    .concat(reservedUsernames(mappings, settings?.reservedPrefixes?.MountedFile ?? []));
}

function reservedUsernames({ entries }: Mappings, prefixes: readonly string[]): MappingFinding[] {
  return entries.flatMap((entry) => {
    const prefix = prefixes.find((it) => it && entry.username?.startsWith(it));
    if (!prefix) return [];
    const message = `${quote(entry.subject)} can never sign in: the prefix ${quote(prefix)} is reserved`;
    return findingAt(entry, 'error', 'mapping-reserved-prefix', message);
  });
}
