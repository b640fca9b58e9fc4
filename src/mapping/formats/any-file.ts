// Tells the formats apart, for the commands that take any mapping file.
import type { YamlData } from '../../files/yaml.js';
import { quote } from '../../verdict/quote.js';
import { type Locate, type Mappings, SECTIONS } from '../model.js';
import { scalarOffsets } from '../syntax/scalar-offsets.js';
import { child, type Dict, type Node, type Pair, textOf } from '../syntax/tree.js';
import { eachDocument } from '../syntax/yaml.js';
import { finish } from '../work.js';
import { AWS_AUTH, parseAwsAuth } from './aws-auth.js';
import { parseDynamicFile } from './dynamic-file.js';
import { readSpec } from './identity-mapping.js';
import { knownKey, locateIn, Reader, unreadable } from './reader.js';
import { parseConfigMappings, readServerConfig } from './server-config.js';
import { readSettings } from './settings.js';

export interface FileOptions {
  /** As `dynamicfileUserIDStrict` in the server's config. */
  userIdStrict?: boolean;
}

export interface FileSource extends Mappings {
  /** For a file that is a server config, parses it for its other keys. */
  readonly settings?: () => YamlData;
}

/**
 * Every source in a file: each aws-auth manifest, server config and dynamic file, then all
 * IAMIdentityMappings as one. Other documents are passed over. Faults are findings, never thrown.
 */
export function parseMappingFile(
  text: string,
  source: string,
  options?: FileOptions,
): FileSource[] {
  if (isDynamicFile(text)) return [finish(parseDynamicFile(text, source, options))];
  const locate = locateIn(text, source);
  try {
    let sources: FileSource[] = [];
    let objects: Reader | undefined;
    let count = 0;
    for (const root of eachDocument(text)) {
      count++;
      for (const document of withListOpened(root)) {
        const kind = textOf(child(document, 'kind'));
        if (kind === 'IAMIdentityMapping') {
          objects ??= new Reader('CRD', locate);
          readSpec(objects, child(document, 'spec') ?? { ...document, pairs: [] }, locate);
        } else if (kind === 'ConfigMap') {
          sources.push(...readConfigMap(document, text, locate));
        } else if (!kind && isServerConfig(document)) {
          const mappings = finish(readServerConfig(document, text, locate));
          sources.push({ ...mappings, settings: () => readSettings([root], text, source) });
        }
      }
    }
    // The server takes only a file of one document.
    if (count > 1) sources = sources.map(({ settings: _, ...mappings }) => mappings);
    return objects ? [...sources, objects.mappings] : sources;
  } catch (fault) {
    return [unreadable('EKSConfigMap', fault, text, locate)];
  }
}

/** Goes by the first key that tells, so that a file with a syntax error is still recognised. */
function isDynamicFile(text: string): boolean {
  if (!text.trimStart().startsWith('{')) return false;
  const telling =
    /"(?:(map(?:Roles|Users|Accounts)|LastUpdatedDateTime|Version)|apiVersion|kind|data|server)"\s*:/i;
  return telling.exec(text)?.[1] !== undefined;
}

function isServerConfig({ pairs }: Dict): boolean {
  return pairs.some(({ key }) => knownKey(key, ['server', 'clusterID', ...SECTIONS]));
}

/** `kubectl get` wraps several objects in a List. */
function* withListOpened(document: Node): Generator<Dict> {
  const items = child(document, 'items');
  if (items?.type === 'list') for (const item of items.items) yield* withListOpened(item);
  else if (document.type === 'map') yield document;
}

function readConfigMap(manifest: Dict, text: string, locate: Locate): Mappings[] {
  const data = child(manifest, 'data');
  const pairs = data?.type === 'map' ? data.pairs : [];
  const name = textOf(child(child(manifest, 'metadata'), 'name'));
  if (name === AWS_AUTH.name || pairs.some(({ key }) => knownKey(key, SECTIONS))) {
    return [readAwsAuth(manifest, pairs, text, locate)];
  }
  // A server that runs in the cluster mounts its config file from a ConfigMap.
  return pairs.flatMap(({ value }) => {
    const inner = textOf(value) ?? '';
    if (!/^server:/im.test(inner) || !/\bmap(Roles|Users|Accounts):/i.test(inner)) return [];
    return finish(parseConfigMappings(inner, locateWithin(value, text, locate)));
  });
}

function readAwsAuth(
  manifest: Dict,
  pairs: readonly Pair[],
  text: string,
  locate: Locate,
): Mappings {
  const outer = new Reader('EKSConfigMap', locate);
  checkManifest(outer, manifest);
  const values = new Map<string, Pair>();
  for (const pair of pairs) {
    if (values.has(pair.key)) outer.repeatedKey(pair);
    values.set(pair.key, pair);
    if (pair.value.type === 'text' || pair.value.type === 'null') continue;
    const advice = `, so kubectl refuses the file; write ${quote(`${pair.key}: |`)}`;
    outer.section = SECTIONS.find((section) => section === pair.key);
    if (outer.section) outer.markBroken([outer.section], text);
    outer.wrongType(pair.value, quote(pair.key), 'text', advice);
    outer.section = undefined;
  }

  const data = Object.fromEntries(pairs.map(({ key, value }) => [key, textOf(value) ?? '']));
  const inner = finish(
    parseAwsAuth(data, (key) => {
      const { offset, value } = values.get(key) ?? { offset: 0, value: manifest };
      return { key: () => locate(offset), value: locateWithin(value, text, locate) };
    }),
  );
  const { findings, broken } = outer.mappings;
  return {
    ...inner,
    findings: findings.concat(inner.findings),
    broken: { ...broken, ...inner.broken },
  };
}

function checkManifest(reader: Reader, manifest: Dict): void {
  const known = ['apiVersion', 'kind', 'metadata', 'data', 'binaryData', 'immutable'];
  const seen = new Set<string>();
  for (const pair of manifest.pairs) {
    if (!known.includes(pair.key)) reader.unknownKey(pair, known);
    else if (seen.has(pair.key)) reader.repeatedKey(pair);
    seen.add(pair.key);
  }
  const data = child(manifest, 'data');
  if (data && data.type !== 'map' && data.type !== 'null')
    reader.wrongType(data, 'data', 'a map', '');

  // Either may be left to kubectl's flags or to kustomize.
  for (const [key, expected] of Object.entries(AWS_AUTH)) {
    const node = child(child(manifest, 'metadata'), key);
    if (!node || textOf(node) === expected) continue;
    const message = `the ${key} is not "${expected}", so no server reads this ConfigMap`;
    reader.error(node, 'mapping-wrong-object', message);
  }
}

function locateWithin(scalar: Node, text: string, locate: Locate): Locate {
  const inFile = scalarOffsets(text, scalar.offset, textOf(scalar) ?? '');
  return (offset) => locate(inFile(offset));
}
