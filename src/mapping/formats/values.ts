// Trust: a value of the wrong type grants nothing. The Go server reads its config file with viper,
// which converts a few types, and only those conversions are made here, in that file alone.
import type { Node } from '../../config/yaml/tree.js';
import type { Reader } from './reader.js';

/** What viper takes for text: a whole number that it writes back alike, and `yes`, `on` and so on. */
const TEXT_TO_VIPER = /^(?:0|[1-9]\d{0,17}|y|n|yes|no|on|off)$/i;

const isText = (value: string | undefined): value is string => value !== undefined;

/** Null for a username that refuses its caller. */
export function readUsername(reader: Reader, node: Node | undefined): string | null {
  if (!node) return '';
  return readName(reader, node, 'username', 'the caller is refused') ?? null;
}

export function readGroups(reader: Reader, node: Node | undefined): readonly string[] {
  if (!node) return [];
  const items = itemsOf(reader, node, 'scalar');
  if (!items) reader.wrongType(node, 'groups', 'a list', ', so the entry grants no groups');
  const groups = (items ?? []).map((it) => readName(reader, it, 'this group', 'it is not granted'));
  // `filter` leaves room to grow in its result, which 100,000 entries cannot afford.
  return groups.every(isText) ? groups : groups.filter(isText);
}

/** The items of a list. For viper, one item is a list too, and so is text with commas. */
export function itemsOf(
  { mode }: Reader,
  node: Node,
  item: 'scalar' | 'map',
): readonly Node[] | undefined {
  if (node.type === 'list') return node.items;
  if (mode !== 'MountedFile' || (node.type === 'map') !== (item === 'map')) return undefined;
  return node.type === 'text' ? node.text.split(',').map((text) => ({ ...node, text })) : [node];
}

/** The value as text, if the Go server reads it so. */
export function asText({ mode }: Reader, node: Node | undefined): string | undefined {
  if (!node || !('text' in node)) return undefined;
  const isConverted = mode === 'MountedFile' && TEXT_TO_VIPER.test(node.text);
  return node.type === 'text' || isConverted ? node.text : undefined;
}

function readName(reader: Reader, node: Node, name: string, effect: string): string | undefined {
  const text = asText(reader, node);
  if (text !== undefined) return text;
  const hint = node.type === 'list' || node.type === 'null' ? '' : '; put it in quotes';
  reader.wrongType(node, name, 'text', `, so ${effect}${hint}`);
  return undefined;
}
