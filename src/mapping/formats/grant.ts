// Reads what an entry grants. A value of the wrong type grants nothing. The config file alone has
// looser types, because the Go server converts them there: it grants what it does there, no more.
import { quote } from '../../verdict/quote.js';
import type { Node } from '../syntax/tree.js';
import type { Reader } from './reader.js';

export const NO_GROUPS: readonly string[] = Object.freeze([]);

/** What that conversion leaves as written. It would make `007` into "7", and `true` into "1". */
const SAME_AS_TEXT = /^(?:0|[1-9]\d{0,17}|y|n|yes|no|on|off)$/i;

/** Null for a username that refuses its caller. */
export function readUsername(reader: Reader, node: Node | undefined): string | null {
  if (!node) return '';
  return readName(reader, node, 'username', 'the caller is refused') ?? null;
}

export function readGroups(reader: Reader, node: Node | undefined): readonly string[] {
  if (!node) return NO_GROUPS;
  if (node.type === 'list') {
    const groups: string[] = [];
    for (const item of node.items) {
      const group = readName(reader, item, 'this group', 'it is not granted');
      if (group !== undefined) groups.push(group);
    }
    return reader.shared(groups);
  }
  const text = looseText(reader, node);
  if (text === undefined) {
    reader.wrongType(node, 'groups', 'a list', ', so the entry grants no groups');
    return NO_GROUPS;
  }
  const message = `write groups as a list: only a config file splits ${quote(text)} at its commas`;
  reader.warn(node, 'mapping-type-converted', message);
  return reader.shared(text.split(','));
}

function readName(reader: Reader, node: Node, name: string, effect: string): string | undefined {
  if (node.type === 'text') return node.text;
  const text = looseText(reader, node);
  if (text !== undefined) {
    const message = `write ${quote(text)} in quotes: only a config file takes it for text`;
    reader.warn(node, 'mapping-type-converted', message);
    return text;
  }
  // YAML reads a bare `{{SessionName}}` as a map, and `123` or `no` as what they look like.
  const hint = node.type === 'list' || node.type === 'null' ? '' : '; put it in quotes';
  reader.wrongType(node, name, 'text', `, so ${effect}${hint}`);
  return undefined;
}

function looseText(reader: Reader, node: Node): string | undefined {
  if (reader.mode !== 'MountedFile' || !('text' in node)) return undefined;
  return node.type === 'text' || SAME_AS_TEXT.test(node.text) ? node.text : undefined;
}
