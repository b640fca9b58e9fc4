// Makes a YAML document hold new data by changing only the nodes that differ, so that comments,
// quoting, order and anchors stay as their author left them.
import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isMap,
  isNode,
  isSeq,
  type Node,
  parseDocument,
  stringify,
  type YAMLMap,
} from 'yaml';

type Fields = Record<string, unknown>;

/** `document` was parsed from `text` with scalars as text, and is changed in place. */
export function rewriteYaml(text: string, document: Document, data: unknown): string {
  document.contents = reconcile(document, document.contents, data);
  const rewritten = document.toString({
    lineWidth: 0,
    flowCollectionPadding: false,
    // kubectl and the AWS CLI do not indent lists; people often do.
    indentSeq: /^(?:clusters|contexts|users):.*\r?\n(?: *(?:#.*)?\r?\n)* +- /m.test(text),
  });
  return text.includes('\r\n') ? rewritten.replace(/\r?\n/g, '\r\n') : rewritten;
}

function reconcile(document: Document, node: unknown, wanted: unknown): Node {
  if (!isNode(node)) return nodeFor(wanted);
  // Read afresh, so that an alias of a node just changed is seen to differ and is written out.
  const current: unknown = node.toJS(document, { maxAliasCount: -1 });
  if (isDeepStrictEqual(current, wanted)) return node;

  if (isSeq(node) && node.items.length > 0 && Array.isArray(wanted)) {
    node.items.length = wanted.length;
    for (const [index, item] of wanted.entries()) {
      node.items[index] = reconcile(document, node.items[index], item);
    }
    return node;
  }
  if (isMap(node) && isFields(wanted) && reconcileMap(document, node, current as Fields, wanted)) {
    return node;
  }
  const { comment, commentBefore, spaceBefore, anchor } = node;
  return Object.assign(nodeFor(wanted), { comment, commentBefore, spaceBefore, anchor });
}

/** False if the map is better replaced: it is `{}`, or a key to remove comes from a `<<` merge. */
function reconcileMap(document: Document, map: YAMLMap, current: Fields, wanted: Fields): boolean {
  const removed = Object.keys(current).filter((key) => !Object.hasOwn(wanted, key));
  if (map.items.length === 0 || !removed.every((key) => map.delete(key))) return false;
  for (const [key, value] of Object.entries(wanted)) {
    if (!map.has(key) && isDeepStrictEqual(current[key], value)) continue;
    map.set(key, reconcile(document, map.get(key, true), value));
  }
  return true;
}

/** kubectl reads YAML 1.1, where a bare `no` or `007` is not text, so such names need quotes. */
function nodeFor(value: unknown): Node {
  const text = stringify(value, {
    compat: 'yaml-1.1',
    lineWidth: 0,
    blockQuote: false,
    aliasDuplicateObjects: false,
  });
  return parseDocument(text, { schema: 'failsafe', customTags: ['null'] }).contents as Node;
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
