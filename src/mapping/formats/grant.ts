// Reads what an entry grants. A value of the wrong type grants nothing, in every format.
import type { Node } from '../syntax/tree.js';
import type { Reader } from './reader.js';

export const NO_GROUPS: readonly string[] = Object.freeze([]);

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
  reader.wrongType(node, 'groups', 'a list', ', so the entry grants no groups');
  return NO_GROUPS;
}

function readName(reader: Reader, node: Node, name: string, effect: string): string | undefined {
  if (node.type === 'text') return node.text;
  // YAML reads a bare `{{SessionName}}` as a map, and `123` or `no` as what they look like.
  const hint = node.type === 'list' || node.type === 'null' ? '' : '; put it in quotes';
  reader.wrongType(node, name, 'text', `, so ${effect}${hint}`);
  return undefined;
}
