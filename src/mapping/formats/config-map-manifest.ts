// Reads a ConfigMap as it is written in a file: YAML inside YAML, with the places of both.

import { child, type Dict, type Node, type Pair, pairsOf, textOf } from '../../config/yaml/tree.js';
import { quote } from '../../core/quote.js';
import { type Locate, type Mappings, SECTIONS } from '../model.js';
import { AWS_AUTH, parseAwsAuth } from './aws-auth.js';
import { checkManifest, mapAt } from './manifest.js';
import { knownKey, Reader } from './reader.js';
import { scalarOffsets } from './scalar-offsets.js';
import { parseConfigMappings } from './server-config.js';

export function readConfigMap(manifest: Dict, text: string, locate: Locate): Mappings[] {
  const pairs = pairsOf(child(manifest, 'data'));
  const name = textOf(child(child(manifest, 'metadata'), 'name'));
  if (name === AWS_AUTH.name || pairs.some(({ key }) => knownKey(key, SECTIONS))) {
    return [readAwsAuth(manifest, pairs, text, locate)];
  }
  // A server that runs in the cluster mounts its config file from a ConfigMap.
  return pairs.flatMap(({ value }) => {
    const inner = textOf(value) ?? '';
    if (!/^server:/im.test(inner) || !/\bmap(Roles|Users|Accounts):/i.test(inner)) return [];
    return parseConfigMappings(inner, locateWithin(value, text, locate));
  });
}

function readAwsAuth(
  manifest: Dict,
  pairs: readonly Pair[],
  text: string,
  locate: Locate,
): Mappings {
  const outer = new Reader('EKSConfigMap', locate);
  checkConfigMap(outer, manifest);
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
  const inner = parseAwsAuth(data, (key) => {
    const { offset, value } = values.get(key) ?? { offset: 0, value: manifest };
    return { key: () => locate(offset), value: locateWithin(value, text, locate) };
  });
  const { findings, broken } = outer.mappings;
  return {
    ...inner,
    findings: findings.concat(inner.findings),
    broken: { ...broken, ...inner.broken },
  };
}

function checkConfigMap(reader: Reader, manifest: Dict): void {
  checkManifest(reader, manifest, 'v1', ['data', 'binaryData', 'immutable']);
  mapAt(reader, manifest, 'data');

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
