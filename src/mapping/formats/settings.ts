// The keys of a server config that are not mappings, as plain data with every scalar as text.
import { ConfigValue } from '../../config/go-config.js';
import { readText } from '../../config/read.js';
import { dataOf, failIn, readDocument, type YamlData } from '../../config/yaml/data.js';
import { type Node, plainScalar } from '../../config/yaml/tree.js';
import { checkTextFits, MAX_MAPPING_FILE_BYTES, maxEntries, tooLarge } from '../limits.js';
import { SECTIONS } from '../model.js';
import { knownKey } from './reader.js';

/** The one document of a server config, read as viper does. Throws `file-invalid`, with the line. */
export function readConfigDocument(text: string, source: string): Node {
  checkTextFits(text, source);
  return readDocument(text, failIn(text, source), { dialect: 'yaml.v3' });
}

/** The three lists of mappings come out as null. Throws `file-invalid`, with the line. */
export function readSettings(root: Node, text: string, source: string): YamlData {
  const settings = withoutMappings(root);
  if (countValues(settings) > maxEntries()) throw tooLarge(source, `${maxEntries()} settings`);
  return dataOf(settings, failIn(text, source), { scalarsAsText: true });
}

function countValues(node: Node): number {
  if (node.type === 'list') return node.items.reduce((sum, it) => sum + countValues(it), 1);
  return node.type === 'map' ? node.pairs.reduce((sum, it) => sum + countValues(it.value), 1) : 1;
}

/** The settings last as long as the server, and must not hold the tree of its first mappings. */
function withoutMappings(node: Node, depth = 0): Node {
  if (node.type !== 'map' || depth > 1) return node;
  const pairs = node.pairs.map(({ key, offset, value }) => {
    const kept = knownKey(key, SECTIONS)
      ? plainScalar('', offset)
      : withoutMappings(value, depth + 1);
    return { key, offset, value: kept };
  });
  return { ...node, pairs };
}

/** Reads the YAML or JSON file of `--config`, but not its mappings. With no path, every key is absent. */
export function readGoConfig(path = ''): ConfigValue {
  const text = path ? readText(path, MAX_MAPPING_FILE_BYTES) : '';
  return new ConfigValue(readSettings(readConfigDocument(text, path), text, path));
}
