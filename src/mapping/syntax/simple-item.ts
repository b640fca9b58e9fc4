// A short cut for the items of long lists, which nearly all look alike: one-line keys whose values
// are a word or a list of words. It gives up on anything else, errors included, and the `yaml`
// package takes over. yaml.property.test.ts holds the two to the same result.
import { type Node, type Pair, plainScalar, type Scalar } from './tree.js';

const QUOTED = `"[ !#-[\\]-~]*"|'[ -&(-~]*'`;
const FLOW_WORD = `${QUOTED}|\\w(?:[\\w:@./=+-]*\\w)?`;
const WORD = `${QUOTED}|\\w(?:[\\w:@./=+,{}-]*[\\w}])?`;
const FLOW_LIST = `\\[(?:(?:${FLOW_WORD})(?:, ?(?:${FLOW_WORD})){0,99})?\\]`;
const KEY = '[A-Za-z]{1,32}|"[A-Za-z]{1,32}"';
const LINE = new RegExp(
  `( {0,32})(- )?(?:(${KEY}):(?!\\S) ?)?(${WORD}|${FLOW_LIST})? {0,32}(?:(?<!\\S)#.*)?(?:\\r?\\n|$)`,
  'y',
);
const FLOW_WORDS = new RegExp(FLOW_WORD, 'g');

/** `text` is one item of a block list, from the start of its first line, and is at `base`. */
export function readSimpleItem(text: string, base: number): Node | undefined {
  const pairs: Pair[] = [];
  let word: Node | undefined;
  let keyColumn = -1;
  /** The list under the last key, while that key has no value on its own line. */
  let open: { items: Node[]; column: number } | undefined;

  for (let at = 0; at < text.length; at = LINE.lastIndex) {
    LINE.lastIndex = at;
    const line = LINE.exec(text);
    if (!line) return undefined;
    const [, indent = '', dash = '', key, value] = line;
    if (!dash && !key && !value) continue;
    if (word) return undefined;

    const column = indent.length + dash.length;
    const offset = base + at + column;
    if (key) {
      if (at === 0) keyColumn = column;
      else if (dash || column !== keyColumn || open?.items.length === 0) return undefined;
      const node = value ? readValue(value, offset + key.length + ': '.length) : undefined;
      open = node ? undefined : { items: [], column: -1 };
      // The list's own offset is known at its first dash.
      pairs.push({ key: readWord(key, 0).text, offset, value: node ?? plainScalar('', offset) });
    } else if (value && at === 0) {
      word = readValue(value, offset);
    } else if (value && dash && open && indent.length >= keyColumn) {
      const last = open.items.length === 0 ? pairs.pop() : undefined;
      if (last) {
        open.column = column;
        pairs.push({ ...last, value: { type: 'list', items: open.items, offset: offset - 2 } });
      }
      if (column !== open.column) return undefined;
      open.items.push(readValue(value, offset));
    } else {
      return undefined;
    }
  }
  if (open?.items.length === 0) return undefined;
  return word ?? { type: 'map', pairs, offset: base + keyColumn };
}

function readValue(text: string, offset: number): Node {
  if (!text.startsWith('[')) return readWord(text, offset);
  const items = [...text.matchAll(FLOW_WORDS)].map((it) => readWord(it[0], offset + it.index));
  return { type: 'list', items, offset };
}

function readWord(text: string, offset: number): Scalar {
  const isQuoted = text.startsWith('"') || text.startsWith("'");
  return isQuoted ? { type: 'text', text: text.slice(1, -1), offset } : plainScalar(text, offset);
}
