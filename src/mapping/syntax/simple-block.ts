// A short cut past the `yaml` package for the items and documents of long texts, which nearly all
// look alike. It decides who gets in, so it reads only this, and leaves all else to the package,
// errors too:
//
//   list  = lines of "- " value | "- " map, with their dashes in one column
//   map   = lines of key ": " value | key ":" with a list or map below, with their keys in one column
//   value = word | [word, …] | {key: word or [word, …], …}, on one line
//
// yaml.property.test.ts holds the two to the same tree.
import { type Node, type Pair, plainScalar, type Scalar } from './tree.js';

/** Keeps the work on one item or document small. A longer one goes to the package. */
const MAX_LINES = 1000;

const several = (part: string): string => `(?:${part})(?:, ?(?:${part})){0,99}`;

/** Printable ASCII with no escape. */
const QUOTED = `"[ !#-[\\]-~]*"|'[ -&(-~]*'`;
/** Unquoted words hold no space, and neither start nor end with a mark that YAML gives meaning. */
const WORD = `${QUOTED}|\\w(?:[\\w:@./=+,{}-]*[\\w}])?`;
const FLOW_WORD = `${QUOTED}|\\w(?:[\\w:@./=+-]*\\w)?`;
const KEY = '[A-Za-z][\\w./-]{0,63}|"[A-Za-z]{1,32}"';
const FLOW_LIST = `\\[ ?(?:${several(FLOW_WORD)} ?)?\\]`;
/** As in JSON, a quoted key needs no space after its colon. */
const FLOW_KEY = `(?:${KEY}):(?: |(?<=":))`;
const FLOW_MAP = `\\{ ?${several(`${FLOW_KEY}(?:${FLOW_WORD}|${FLOW_LIST})`)} ?\\}`;
const LINE_END = ' {0,32}(?:(?<!\\S)#.*)?(?:\\r?\\n|$)';

const LINE = new RegExp(
  `( {0,32})(- )?(?:(${KEY}):(?!\\S) ?)?(${WORD}|${FLOW_LIST}|${FLOW_MAP})?${LINE_END}`,
  'y',
);
const FLOW_WORDS = new RegExp(FLOW_WORD, 'g');
const FLOW_PAIRS = new RegExp(`(${KEY}): ?(${FLOW_WORD}|${FLOW_LIST})`, 'g');

interface Line {
  readonly hasDash: boolean;
  readonly key: string | undefined;
  readonly value: Node | undefined;
  /** Both are of what follows the dash. */
  readonly column: number;
  readonly offset: number;
}

/** `text` is one item of a block list, from the start of its first line, and is at `base`. */
export function readSimpleItem(text: string, base: number): Node | undefined {
  const lines = readLines(text, base);
  const node = lines?.[0]?.hasDash ? takeItem(lines) : undefined;
  return lines?.length === 0 ? node : undefined;
}

/** `text` is one document, from its `---` if it has one, and is at `base`. */
export function readSimpleDocument(text: string, base: number): Node | undefined {
  const start = /^---\r?\n/.exec(text)?.[0].length ?? 0;
  const lines = readLines(text.slice(start), base + start);
  const node = lines && !lines[0]?.hasDash ? takeMap(lines) : undefined;
  return lines?.length === 0 ? node : undefined;
}

/** Leaves out blank lines and comments. */
function readLines(text: string, base: number): Line[] | undefined {
  const lines: Line[] = [];
  for (let at = 0; at < text.length; at = LINE.lastIndex) {
    LINE.lastIndex = at;
    const found = LINE.exec(text);
    if (!found || lines.length > MAX_LINES) return undefined;
    const [, indent = '', dash = '', key, value] = found;
    if (!dash && !key && !value) continue;
    const column = indent.length + dash.length;
    const offset = base + at + column;
    lines.push({
      hasDash: dash !== '',
      key: key && readWord(key, offset).text,
      value: value ? readValue(value, key ? offset + `${key}: `.length : offset) : undefined,
      column,
      offset,
    });
  }
  return lines;
}

// Each of these takes its own lines from the front. One that is out of column is left over.

function takeItem(lines: Line[]): Node | undefined {
  return lines[0]?.key ? takeMap(lines) : lines.shift()?.value;
}

function takeMap(lines: Line[]): Node | undefined {
  const [first] = lines;
  if (!first) return undefined;
  const pairs: Pair[] = [];
  do {
    const line = lines.shift();
    const value = line?.value ?? takeBelowKey(lines, first.column);
    if (!line?.key || !value) return undefined;
    pairs.push({ key: line.key, offset: line.offset, value });
  } while (lines[0]?.column === first.column && !lines[0].hasDash);
  return { type: 'map', pairs, offset: first.offset };
}

/** The dashes of a list may be in the key's own column. */
function takeBelowKey(lines: Line[], keyColumn: number): Node | undefined {
  const [first] = lines;
  if (!first?.hasDash) return first && first.column > keyColumn ? takeMap(lines) : undefined;
  if (first.column - '- '.length < keyColumn) return undefined;
  const items: Node[] = [];
  while (lines[0]?.hasDash && lines[0].column === first.column) {
    const item = takeItem(lines);
    if (!item) return undefined;
    items.push(item);
  }
  return { type: 'list', items, offset: first.offset - '- '.length };
}

/** `text` has matched one of the patterns above as a whole. */
function readValue(text: string, offset: number): Node {
  if (text.startsWith('[')) {
    const items = [...text.matchAll(FLOW_WORDS)].map((it) => readWord(it[0], offset + it.index));
    return { type: 'list', items, offset };
  }
  if (!text.startsWith('{')) return readWord(text, offset);
  const pairs = [...text.matchAll(FLOW_PAIRS)].map((found): Pair => {
    const [pair, key = '', value = ''] = found;
    const at = offset + found.index;
    const valueAt = at + pair.length - value.length;
    return { key: readWord(key, at).text, offset: at, value: readValue(value, valueAt) };
  });
  return { type: 'map', pairs, offset };
}

function readWord(text: string, offset: number): Scalar {
  const isQuoted = text.startsWith('"') || text.startsWith("'");
  return isQuoted ? { type: 'text', text: text.slice(1, -1), offset } : plainScalar(text, offset);
}
