// Guesses where long block lists and JSON lists are, which is much faster than the `yaml` package.
import type { Work } from '../work.js';
import { type ComposeList, type Cut, isLonger, mayUseAnchors } from './cut.js';
import { JsonReader } from './json.js';
import { readSimpleItem } from './simple-block.js';
import { type Node, SyntaxFault } from './tree.js';

/** A comment, the dash of a block list's first item, or the bracket of what may be a JSON list. */
const LIST_START = /(?<!\S)(#).*|(?:^|\n)( *)-(?=[ \t\r\n])|(?:^|:)\s*\[(?=\s*[{"])/g;

/** Finds what look like lists of over `long` characters after `base`. One may be inside a string. */
export function* findLongLists(text: string, base: number, long: number): Work<Cut[]> {
  const cuts: Cut[] = [];
  const starts = new RegExp(LIST_START);
  starts.lastIndex = base;
  for (let found = starts.exec(text); found; found = starts.exec(text)) {
    const [, comment, indent] = found;
    // A cut may hold a line break, which would end the comment and let the rest of it out.
    if (comment) continue;
    const start = starts.lastIndex - 1;
    const cut = yield* indent === undefined
      ? jsonList(text, start)
      : blockList(text, start, indent.length);
    if (cut && isLonger(cut, long)) cuts.push(cut);
    if (cut) starts.lastIndex = cut.end;
    yield;
  }
  return cuts;
}

/** Unlike the package, but as Go does, this takes valid JSON however its lines are indented. */
function* jsonList(text: string, start: number): Work<Cut | undefined> {
  const reader = new JsonReader(text, start);
  try {
    for (const _item of reader.items()) yield;
  } catch (error) {
    if (error instanceof SyntaxFault) return undefined;
    throw error;
  }
  const items = (): Iterable<Node> => new JsonReader(text, start).items();
  return { start, end: reader.offset, placeholder: ['[""', ']'], mayUseAnchors: false, items };
}

function* blockList(text: string, start: number, indent: number): Work<Cut> {
  // Only a comment or a closing bracket can be indented this little and still be in an item.
  const boundary = new RegExp(`\\n( {0,${indent}})(?:(-(?!\\S))|[^\\s#\\]}])`, 'g');
  boundary.lastIndex = start;
  const lineStarts = [start - indent];
  let next = boundary.exec(text);
  for (; next?.[2] && next[1]?.length === indent; next = boundary.exec(text)) {
    lineStarts.push(next.index + 1);
    yield;
  }
  const end = next?.index ?? text.length;

  function* items(compose: ComposeList): Generator<Node> {
    for (const [index, from] of lineStarts.entries()) {
      const item = text.slice(from, lineStarts[index + 1] ?? end + 1);
      const node = readSimpleItem(item, from);
      if (node) yield node;
      else yield* compose(item, from);
    }
  }
  const placeholder = ['- ""', ''] as const;
  return { start, end, placeholder, mayUseAnchors: mayUseAnchors(text.slice(start, end)), items };
}
