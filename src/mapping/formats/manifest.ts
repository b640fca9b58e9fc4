// Reports what kubectl or the API server would refuse in the parts that every manifest has.
import { child, type Dict, type Node, pairsOf, textOf } from '../../config/yaml/tree.js';
import { quote } from '../../core/quote.js';
import type { Reader } from './reader.js';

// biome-ignore format: a list of words
const METADATA_KEYS = [
  'name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion', 'generation',
  'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds', 'labels', 'annotations',
  'ownerReferences', 'finalizers', 'managedFields',
];

/** `ownKeys` are the top-level keys of this kind of object. */
export function checkManifest(
  reader: Reader,
  manifest: Dict,
  apiVersion: string,
  ownKeys: readonly string[],
): void {
  const fields = reader.fields(manifest, ['apiVersion', 'kind', 'metadata', ...ownKeys], 'exact');
  if (textOf(fields.apiVersion?.value) !== apiVersion) {
    const message = `apiVersion must be "${apiVersion}"`;
    reader.error(fields.apiVersion ?? manifest, 'mapping-manifest-invalid', message);
  }
  const metadata = mapAt(reader, manifest, 'metadata');
  if (!metadata) return;
  const { name, resourceVersion } = reader.fields(metadata, METADATA_KEYS, 'exact');
  const labels = ['labels', 'annotations'].flatMap((key) => pairsOf(mapAt(reader, metadata, key)));
  for (const pair of [name, resourceVersion, ...labels]) {
    if (!pair || pair.value.type === 'text' || pair.value.type === 'null') continue;
    reader.wrongType(pair.value, quote(pair.key), 'text', ', so kubectl refuses the file');
  }
}

/** The map under a key. Any other value but null is reported. */
export function mapAt(reader: Reader, parent: Node, key: string): Dict | undefined {
  const node = child(parent, key);
  if (node?.type === 'map') return node;
  if (node && node.type !== 'null') reader.wrongType(node, key, 'a map', '');
  return undefined;
}
