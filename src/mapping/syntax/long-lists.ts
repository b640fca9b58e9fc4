// The `yaml` package holds a whole document in memory several times over, and cannot be paused.
// So long lists are cut out of the text, and their items are parsed one by one on demand.
import type { Work } from '../work.js';
import { composeDocuments } from './compose.js';
import { JsonReader } from './json.js';
import { readSimpleItem } from './simple-item.js';
import { type Node, SyntaxFault } from './tree.js';

export interface LongList {
  readonly start: number;
  readonly end: number;
  /** A short list of the same style, to stand in the text, with spaces between its two parts. */
  readonly placeholder: readonly [string, string];
  readonly items: Iterable<Node>;
}

/** The dash of a block list's first item, or the bracket of what may be a JSON list. */
const LIST_START = /(?:^|\n)( *)-(?=\s)|(?:^|:)\s*\[(?=\s*[{"])/g;

/** Finds what look like lists of over `minLength` characters. One may be inside a string. */
export function* findLongLists(text: string, minLength: number): Work<LongList[]> {
  const lists: LongList[] = [];
  const starts = new RegExp(LIST_START);
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    const start = starts.lastIndex - 1;
    const indent = found[1]?.length;
    const list = yield* indent === undefined
      ? jsonList(text, start)
      : blockList(text, start, indent);
    yield;
    if (!list) continue;
    if (list.end - start > Math.max(minLength, list.placeholder.join('').length)) lists.push(list);
    starts.lastIndex = list.end;
  }
  return lists;
}

/** The text with a placeholder for each list. Every offset stays as it was. */
export function withoutLists(text: string, lists: readonly LongList[]): string {
  let result = '';
  for (const { start, end, placeholder } of lists) {
    const [open, close] = placeholder;
    result += text.slice(result.length, start) + open.padEnd(end - start - close.length) + close;
  }
  return result + text.slice(result.length);
}

function* jsonList(text: string, start: number): Work<LongList | undefined> {
  const reader = new JsonReader(text, start);
  try {
    for (const _item of reader.items()) yield;
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
  const items = { [Symbol.iterator]: () => new JsonReader(text, start).items() };
  return { start, end: reader.offset, placeholder: ['[', ']'], items };
}

function* blockList(text: string, start: number, indent: number): Work<LongList> {
  // Only a comment or a closing bracket can be indented this little and still be in an item.
  const boundary = new RegExp(`\\n( {0,${indent}})(?:(-(?!\\S))|[^\\s#\\]}])`, 'g');
  boundary.lastIndex = start;
  const cuts = [start - indent];
  let found = boundary.exec(text);
  for (; found?.[2] && found[1]?.length === indent; found = boundary.exec(text)) {
    cuts.push(found.index + 1);
    yield;
  }
  const end = found?.index ?? text.length;

  function* items(): Generator<Node> {
    for (const [index, from] of cuts.entries()) {
      yield* blockItem(text.slice(from, cuts[index + 1] ?? end + 1), from);
    }
  }
  return { start, end, placeholder: ['- ""', ''], items: { [Symbol.iterator]: items } };
}

function blockItem(text: string, base: number): Iterable<Node> {
  const simple = readSimpleItem(text, base);
  if (simple) return [simple];
  const [list] = composeDocuments(text, { base });
  if (list?.type !== 'list') throw new SyntaxFault(base, 'expected a list item');
  return list.items;
}
