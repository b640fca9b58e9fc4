// The `yaml` package holds a whole document in memory several times over, and cannot be paused.
// So long runs of list items are cut out of the text, and parsed one by one on demand. A cut is
// only a guess until the package finds its placeholder as an item of a list.
import type { Work } from '../work.js';
import type { ComposeItem, Cut } from './compose.js';
import { JsonReader } from './json.js';
import { readSimpleItem } from './simple-item.js';
import { type Node, SyntaxFault } from './tree.js';

export interface LongList extends Cut {
  /** Stands in the text, with spaces between its two parts. Its one item is `""`. */
  readonly placeholder: readonly [string, string];
}

interface Scan {
  readonly lists: readonly LongList[];
  /** Where to search on. */
  readonly end: number;
}

/** The dash of a block list's first item, or the bracket of what may be a JSON list. */
const LIST_START = /(?:^|\n)( *)-(?=\s)|(?:^|:)\s*\[(?=\s*[{"])/g;
/** Any `&` that is not inside a word. */
const MAY_BE_ANCHOR = /&(?<!\w&)/;

/** Finds what look like runs of over `minLength` characters. One may be inside a string. */
export function* findLongLists(text: string, minLength: number): Work<LongList[]> {
  const long: LongList[] = [];
  const starts = new RegExp(LIST_START);
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    const start = starts.lastIndex - 1;
    const indent = found[1]?.length;
    const scan = indent === undefined ? jsonList(text, start) : blockList(text, start, indent);
    const { lists, end } = yield* scan;
    for (const list of lists) {
      const room = list.placeholder.join('').length;
      if (list.end - list.start > Math.max(minLength, room)) long.push(list);
    }
    starts.lastIndex = end;
    yield;
  }
  return long;
}

/** Where the parser should find the item that stands for the run. */
export function placeholderAt({ start, placeholder }: LongList): number {
  return start + placeholder[0].indexOf('""');
}

/** The text with one item in place of each run. Every offset stays as it was. */
export function withoutLists(text: string, lists: readonly LongList[]): string {
  let result = '';
  for (const { start, end, placeholder } of lists) {
    const [open, close] = placeholder;
    result += text.slice(result.length, start) + open.padEnd(end - start - close.length) + close;
  }
  return result + text.slice(result.length);
}

/** Unlike the package, but as Go does, this takes valid JSON however its lines are indented. */
function* jsonList(text: string, start: number): Work<Scan> {
  const reader = new JsonReader(text, start);
  try {
    for (const _item of reader.items()) yield;
  } catch (error) {
    if (error instanceof SyntaxFault) return { lists: [], end: start + 1 };
    throw error;
  }
  const end = reader.offset;
  const items = (): Iterable<Node> => new JsonReader(text, start).items();
  return { lists: [{ start, end, placeholder: ['[""', ']'], items }], end };
}

/** An item that may define an anchor stays in the text, where all that follows can see it. */
function* blockList(text: string, start: number, indent: number): Work<Scan> {
  // Only a comment or a closing bracket can be indented this little and still be in an item.
  const boundary = new RegExp(`\\n( {0,${indent}})(?:(-(?!\\S))|[^\\s#\\]}])`, 'g');
  boundary.lastIndex = start;
  const lists: LongList[] = [];
  let run: number[] = [];
  for (let from = start - indent; ; ) {
    const next = boundary.exec(text);
    const end = next?.index ?? text.length;
    const isLast = !next?.[2] || next[1]?.length !== indent;
    const stays = MAY_BE_ANCHOR.test(text.slice(from, end));
    if (!stays) run.push(from);
    if (stays || isLast) {
      if (run.length > 0) lists.push(blockRun(text, run, indent, stays ? from - 1 : end));
      run = [];
    }
    if (isLast) return { lists, end };
    from = end + 1;
    yield;
  }
}

/** `lineStarts` has the start of each item's first line. */
function blockRun(text: string, lineStarts: number[], indent: number, end: number): LongList {
  function* items(compose: ComposeItem): Generator<Node> {
    for (const [index, from] of lineStarts.entries()) {
      const item = text.slice(from, lineStarts[index + 1] ?? end + 1);
      const node = readSimpleItem(item, from);
      if (node) yield node;
      else yield* compose(item, from);
    }
  }
  // The package passes over a comment much faster than over spaces.
  return { start: (lineStarts[0] ?? 0) + indent, end, placeholder: ['- "" #', ''], items };
}
