import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from 'yaml';
import { yamlDocuments } from '../../files/yaml-documents.js';
import { type List, type Node, type Pair, plainScalar, SyntaxFault } from './tree.js';

/** Aliases may add this many characters, so that a small file cannot fill memory. */
const MAX_ALIAS_EXPANSION = 16 * 1024 * 1024;

/** What is parsed in one piece cannot be paused. Any ordinary list that fits in aws-auth is less. */
const MAX_TOKENS = 500_000;

const CLEARER: Readonly<Record<string, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'the next line is indented too far, or this value needs quotes',
  MULTILINE_IMPLICIT_KEY:
    'this is not "key: value"; look for a missing colon or space, a no-break space or a code fence',
};

export interface ComposeOptions {
  /** Where the text starts in its file. */
  base?: number;
  /** May supply the items of the list at an offset, in place of those in the text. */
  itemsAt?(offset: number): List['items'] | undefined;
}

/** Reads every document with the `yaml` package. Throws `SyntaxFault` rather than recover. */
export function composeDocuments(text: string, options: ComposeOptions = {}): Node[] {
  const { base = 0 } = options;
  const converter = new Converter(text, options);
  return Array.from(
    yamlDocuments(text, { schema: 'failsafe' }, MAX_TOKENS),
    ({ contents, errors }) => {
      // Converted even with errors, so that `itemsAt` hears of every list.
      const tree = converter.convert(contents, base);
      const [error] = errors;
      if (!error) return tree;
      const [from, to] = error.pos;
      throw new SyntaxFault(base + from, CLEARER[error.code] ?? error.message, base + to);
    },
  );
}

/** The `yaml` package lets an escaped quote at the end of a line close its string. */
function isUnclosed(written: string): boolean {
  const mark = written.charAt(0);
  if (mark !== '"' && mark !== "'") return false;
  return !written
    .slice(1)
    .replace(mark === '"' ? /\\./gs : /''/g, '')
    .endsWith(mark);
}

class Converter {
  readonly #text: string;
  readonly #options: ComposeOptions;
  readonly #anchors = new Map<string, { tree: Node; size: number }>();
  #expansion = 0;
  /** No one reads a list inside a key, so a fault in it would go unseen if it were cut out. */
  #keyDepth = 0;

  constructor(text: string, options: ComposeOptions) {
    this.#text = text;
    this.#options = options;
  }

  convert(node: ParsedNode | null, nearby: number): Node {
    if (!node) return plainScalar('', nearby);
    const offset = (this.#options.base ?? 0) + node.range[0];
    if (isAlias(node)) return this.#resolve(node.source, offset);

    const expansionBefore = this.#expansion;
    let tree: Node;
    if (isScalar(node)) {
      const written = this.#text.slice(node.range[0], node.range[1]);
      if (isUnclosed(written)) {
        throw new SyntaxFault(offset, 'this string has no closing quote', offset + written.length);
      }
      const isPlain = node.type === 'PLAIN' && node.tag !== 'tag:yaml.org,2002:str';
      tree = isPlain
        ? plainScalar(node.source, offset)
        : { type: 'text', text: node.source, offset };
    } else if (isMap(node)) {
      tree = { type: 'map', pairs: this.#pairs(node, offset), offset };
    } else {
      const items = node.items.map((item) => this.convert(item, offset));
      const supplied = this.#keyDepth === 0 ? this.#options.itemsAt?.(offset) : undefined;
      tree = { type: 'list', items: supplied ?? items, offset };
    }
    if (node.anchor) {
      const size = node.range[1] - node.range[0] + this.#expansion - expansionBefore;
      this.#anchors.set(node.anchor, { tree, size });
    }
    return tree;
  }

  #resolve(name: string, offset: number): Node {
    const anchor = this.#anchors.get(name);
    if (!anchor) throw new SyntaxFault(offset, 'this alias has no anchor; quote a leading "*"');
    this.#expansion += anchor.size;
    if (this.#expansion > MAX_ALIAS_EXPANSION) {
      throw new SyntaxFault(offset, 'aliases expand to more than 16 MiB');
    }
    return anchor.tree;
  }

  #pairs(map: YAMLMap.Parsed, nearby: number): Pair[] {
    const own: Pair[] = [];
    const merged: Node[] = [];
    for (const item of map.items) {
      this.#keyDepth++;
      const key = this.convert(item.key, nearby);
      this.#keyDepth--;
      const value = this.convert(item.value, key.offset);
      const name = 'text' in key ? key.text : `(${key.type})`;
      const isMerge = name === '<<' && isScalar(item.key) && item.key.type === 'PLAIN';
      if (!isMerge) own.push({ key: name, offset: key.offset, value });
      else for (const source of value.type === 'list' ? value.items : [value]) merged.push(source);
    }
    if (merged.length === 0) return own;

    // A map's own keys win over merged ones, and an earlier merge over a later one.
    const taken = new Set(own.map(({ key }) => key));
    for (const source of merged) {
      if (source.type !== 'map') throw new SyntaxFault(source.offset, '"<<" can only merge maps');
      for (const pair of source.pairs.toReversed()) {
        if (!taken.has(pair.key)) own.push(pair);
        taken.add(pair.key);
      }
    }
    return own;
  }
}
