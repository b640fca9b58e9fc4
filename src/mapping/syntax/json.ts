import { MAX_DEPTH, TOO_DEEP } from '../../files/yaml-documents.js';
import { type Node, type Pair, type Scalar, SyntaxFault } from './tree.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in a string
const STRING_STOP = /["\\\x00-\x1f]/g;
const WORD = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
const WORD_TYPES: Readonly<Record<string, Scalar['type']>> = {
  true: 'boolean',
  false: 'boolean',
  null: 'null',
};

/** Reads JSON a piece at a time, with positions. `JSON.parse` can do neither. */
export class JsonReader {
  readonly #text: string;
  offset: number;

  constructor(text: string, offset = 0) {
    this.#text = text;
    this.offset = offset;
  }

  /** Skips white space, and returns the next character; empty at the end. */
  peek(): string {
    for (;;) {
      const next = this.#text.charAt(this.offset);
      if (next !== ' ' && next !== '\n' && next !== '\t' && next !== '\r') return next;
      this.offset++;
    }
  }

  value(depth = 0): Node {
    const first = this.peek();
    const { offset } = this;
    if (depth > MAX_DEPTH) throw new SyntaxFault(offset, TOO_DEEP);
    if (first === '"') return { type: 'text', text: this.#string(), offset };
    if (first === '[') return { type: 'list', items: [...this.items(depth)], offset };
    if (first === '{') {
      const pairs: Pair[] = [];
      for (const key of this.keys()) {
        pairs.push({ key: key.text, offset: key.offset, value: this.value(depth + 1) });
      }
      return { type: 'map', pairs, offset };
    }
    WORD.lastIndex = offset;
    const [text] = WORD.exec(this.#text) ?? this.#fail('a value');
    this.offset += text.length;
    return { type: WORD_TYPES[text] ?? 'number', text, offset };
  }

  *items(depth = 0): Generator<Node> {
    this.#expect('[');
    if (this.#take(']')) return;
    do yield this.value(depth + 1);
    while (this.#take(','));
    this.#expect(']', '"," or "]"');
  }

  /** The keys of an object. The caller reads each value before it asks for the next key. */
  *keys(): Generator<{ text: string; offset: number }> {
    this.#expect('{');
    if (this.#take('}')) return;
    do {
      if (this.peek() !== '"') this.#fail('a quoted key');
      const key = { offset: this.offset, text: this.#string() };
      this.#expect(':');
      yield key;
    } while (this.#take(','));
    this.#expect('}', '"," or "}"');
  }

  end(): void {
    if (this.peek() !== '') this.#fail('the end of the text');
  }

  #string(): string {
    const start = this.offset;
    let escaped = false;
    STRING_STOP.lastIndex = start + 1;
    while (STRING_STOP.test(this.#text)) {
      const end = STRING_STOP.lastIndex;
      const stop = this.#text[end - 1];
      if (stop === '"') {
        this.offset = end;
        return escaped ? this.#unescape(start, end) : this.#text.slice(start + 1, end - 1);
      }
      if (stop !== '\\') break;
      escaped = true;
      STRING_STOP.lastIndex++;
    }
    throw new SyntaxFault(start, 'this string has no closing quote on its line');
  }

  #unescape(start: number, end: number): string {
    try {
      return JSON.parse(this.#text.slice(start, end));
    } catch {
      throw new SyntaxFault(start, 'this string has a bad escape');
    }
  }

  #take(mark: string): boolean {
    if (this.peek() !== mark) return false;
    this.offset++;
    return true;
  }

  #expect(mark: string, expected?: string): void {
    if (!this.#take(mark)) this.#fail(expected ?? `"${mark}"`);
  }

  #fail(expected: string): never {
    throw new SyntaxFault(this.offset, `expected ${expected}`);
  }
}
