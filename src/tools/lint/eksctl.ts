// Lints the `accessConfig` and `iamIdentityMappings` of eksctl's ClusterConfig, with the parser of
// `access apply`. That stops at its first fault, so each item is given to it alone.
import { principalKey } from '../../access/model/identities.js';
import { describePolicy, EVERYTHING, rulesOfPolicy } from '../../access/model/policies.js';
import { ruleAllows } from '../../access/model/rules.js';
import { type AccessConfig, accessConfigOf } from '../../access/plan/access-config.js';
import type { WantedAccess } from '../../access/plan/wanted.js';
import { dataOf, failIn, type KeyPath, type YamlData } from '../../config/yaml/data.js';
import { readYaml } from '../../config/yaml/read.js';
import { child, SyntaxFault, textOf, treeOf } from '../../config/yaml/tree.js';
import type { ReasonCode } from '../../core/codes.js';
import { isJsonObject } from '../../core/json.js';
import { quote } from '../../core/quote.js';
import { parseItem } from '../../mapping/formats/aws-auth.js';
import type { Entry, Mappings, Place } from '../../mapping/model.js';
import { READING_SECRETS } from './access-rules.js';
import { findingOf, type LintFinding, warningAt } from './finding.js';

const ENTRIES = ['accessConfig', 'accessEntries'];
const MAPPINGS = ['iamIdentityMappings'];

export interface LintedConfig {
  /** The rows that eksctl would write into aws-auth, and every finding. */
  readonly rows: Mappings;
  readonly accessEntries: number;
}

export function lintClusterConfigs(text: string, source: string): LintedConfig[] {
  try {
    return readYaml(text)
      .filter((node) => textOf(child(node, 'kind')) === 'ClusterConfig')
      .filter((node) => child(node, 'accessConfig') || child(node, 'iamIdentityMappings'))
      .map((node) => lintConfig(dataOf(node, failIn(text, source), { scalarsAsText: true })));
  } catch (error) {
    // The reader of mappings reports broken YAML.
    if (error instanceof SyntaxFault) return [];
    return [{ rows: mappingsOf([], [findingOf(error)]), accessEntries: 0 }];
  }
}

function lintConfig(file: YamlData): LintedConfig {
  const findings: LintFinding[] = [];
  const placeOf = (path: KeyPath): Place => findingOf(file.errorAt(path, ''));
  const report = (
    path: KeyPath,
    severity: LintFinding['severity'],
    code: ReasonCode,
    message: string,
  ) => findings.push({ ...warningAt(placeOf(path), code, message), severity });

  /** Parses a part of the file. `index` is where the one item of its list stands in the file. */
  function parse(value: object, index = 0): AccessConfig | undefined {
    const errorAt: YamlData['errorAt'] = (path, message) => {
      const at = path.findIndex((step) => typeof step === 'number');
      return file.errorAt(
        at < 0 ? path : path.with(at, index),
        message.replace('[0]', `[${index}]`),
      );
    };
    try {
      return accessConfigOf({ value, errorAt });
    } catch (error) {
      findings.push(findingOf(error));
      return undefined;
    }
  }

  const { accessConfig, iamIdentityMappings } = file.value as Record<string, unknown>;
  const items = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);
  const emptied = (list: unknown): unknown => (Array.isArray(list) ? [] : (list ?? []));
  const settings = isJsonObject(accessConfig) ? accessConfig : undefined;
  const mode = parse({
    accessConfig: settings
      ? { ...settings, accessEntries: emptied(settings.accessEntries) }
      : accessConfig,
    iamIdentityMappings: emptied(iamIdentityMappings),
  })?.authenticationMode;

  const withEntry = new Set<string>();
  for (const [index, item] of items(settings?.accessEntries).entries()) {
    const [entry] = parse({ accessConfig: { accessEntries: [item] } }, index)?.entries ?? [];
    if (!entry) continue;
    const path = [...ENTRIES, index];
    const who = quote(entry.principalArn);
    const key = principalKey(entry.principalArn);
    if (withEntry.has(key)) report(path, 'error', 'file-invalid', `${who} appears twice`);
    withEntry.add(key);
    for (const [code, what] of checkAccessEntry(entry))
      report(path, 'warning', code, `${who} ${what}`);
  }
  if (mode === 'CONFIG_MAP' && withEntry.size > 0) {
    report(ENTRIES, 'error', 'file-invalid', 'the mode CONFIG_MAP takes no access entries');
  }

  const rows: Entry[] = [];
  for (const [index, item] of items(iamIdentityMappings).entries()) {
    // eksctl chooses the names for a service's own role.
    if (isJsonObject(item) && item.serviceName) continue;
    const config = parse({ iamIdentityMappings: [item] }, index);
    if (!config) continue;
    const path = [...MAPPINGS, index];
    const { source, line, column } = placeOf(path);
    const parsed = rowOf(config);
    findings.push(...parsed.findings.map((it) => ({ ...it, source, line, column })));
    for (const row of parsed.entries) {
      rows.push({ ...row, source, line, column });
      if (mode === 'API' || !withEntry.has(row.key)) continue;
      const message = `EKS ignores this mapping, because ${quote(row.subject)} has an access entry`;
      report(path, 'warning', 'access-entry-overrides', message);
    }
  }
  if (mode === 'API' && rows.length > 0) {
    report(
      MAPPINGS,
      'error',
      'aws-auth-ignored',
      'EKS ignores these mappings in the authentication mode API',
    );
  }
  return { rows: mappingsOf(rows, findings), accessEntries: withEntry.size };
}

/** What holds whatever the cluster's RBAC is. */
function checkAccessEntry({
  type,
  username,
  groups,
  policies,
}: WantedAccess): [ReasonCode, string][] {
  if (type === 'STANDARD' && !username && groups.length + policies.length === 0) {
    return [['access-grants-nothing', 'has no access policy, and no group or username to bind']];
  }
  const wide = policies.filter(({ namespaces }) => !namespaces);
  if (wide.some(({ policyArn }) => rulesOfPolicy(policyArn) === EVERYTHING)) return [];
  return wide
    .filter(({ policyArn }) =>
      rulesOfPolicy(policyArn)?.some((rule) => READING_SECRETS.some((it) => ruleAllows(rule, it))),
    )
    .map((it) => ['secrets-readable', `can read every Secret, by ${describePolicy(it)}`]);
}

function rowOf({ mappings: [mapping], accounts: [account] }: AccessConfig): Mappings {
  if (!mapping) return parseItem('mapAccounts', treeOf(account));
  const { principalArn: arn, username = '', groups } = mapping;
  return /^arn:[^/]+:role\//.test(arn)
    ? parseItem('mapRoles', treeOf({ rolearn: arn, username, groups }))
    : parseItem('mapUsers', treeOf({ userarn: arn, username, groups }));
}

function mappingsOf(entries: readonly Entry[], findings: readonly LintFinding[]): Mappings {
  return { mode: 'EKSConfigMap', entries, findings, broken: {} };
}
