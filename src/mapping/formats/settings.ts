// The keys of a server config that are not mappings, as plain data with every scalar as text.
import { type Fail, failIn, type KeyPath, type YamlData } from '../../files/yaml.js';
import { MAX_DEPTH, TOO_DEEP } from '../../files/yaml-documents.js';
import { SECTIONS } from '../model.js';
import { type Node, SyntaxFault } from '../syntax/tree.js';
import { knownKey } from './reader.js';

/** The three lists of mappings come out as null. Throws `file-invalid`, with the line. */
export function readSettings(documents: readonly Node[], text: string, source: string): YamlData {
  const fail = failIn(text, source);
  const [root, ...others] = documents;
  const second = others.find(({ type }) => type !== 'null');
  if (second) throw fail(second.offset, 'expected one YAML document');
  try {
    return {
      value: root ? dataOf(root, 0, fail) : null,
      errorAt: (path, message) => fail(root ? offsetOf(root, path, root.offset) : 0, message),
    };
  } catch (fault) {
    throw fault instanceof SyntaxFault ? fail(fault.offset, fault.message) : fault;
  }
}

function dataOf(node: Node, depth: number, fail: Fail): unknown {
  if (depth > MAX_DEPTH) throw fail(node.offset, TOO_DEEP);
  if (node.type === 'list') return Array.from(node.items, (item) => dataOf(item, depth + 1, fail));
  if (node.type !== 'map') return node.type === 'null' ? null : node.text;

  const data = new Map<string, unknown>();
  for (const { key, offset, value } of node.pairs) {
    if (data.has(key)) throw fail(offset, 'Map keys must be unique');
    data.set(key, knownKey(key, SECTIONS) ? null : dataOf(value, depth + 1, fail));
  }
  return Object.fromEntries(data);
}

/** Of the key or item at `path`, or else of its nearest parent. */
function offsetOf(node: Node, [step, ...rest]: KeyPath, nearest: number): number {
  const pair = node.type === 'map' ? node.pairs.find(({ key }) => key === step) : undefined;
  if (pair) return offsetOf(pair.value, rest, pair.offset);
  const item = node.type === 'list' && typeof step === 'number' && [...node.items][step];
  return item ? offsetOf(item, rest, item.offset) : nearest;
}
