import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { yamlDocuments } from '../../files/yaml-documents.js';
import { Anchors } from './anchors.js';
import { type List, type Node, type Pair, plainScalar, SyntaxFault } from './tree.js';

/** What is parsed in one piece cannot be paused. Any ordinary list that fits in aws-auth is less. */
const MAX_TOKENS = 500_000;

const CLEARER: Readonly<Record<string, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'the next line is indented too far, or this value needs quotes',
  MULTILINE_IMPLICIT_KEY:
    'this is not "key: value"; look for a missing colon or space, a no-break space or a code fence',
};

/** Every scalar stays text, and no tag turns a list into something else. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false } as const;

/** Parses the text of one item of a block list, which is at `base` in its file. */
export type ComposeItem = (text: string, base: number) => Iterable<Node>;

/** List items that were taken out of the text. They define no anchors. */
export interface Cut {
  readonly start: number;
  readonly end: number;
  items(compose: ComposeItem): Iterable<Node>;
}

interface Context {
  /** Where the text starts in its file. */
  readonly base: number;
  readonly anchors: Anchors;
  /** How many of the anchors come before the text. */
  readonly visible: number;
  /** The cut that the list item at this offset stands for, if any. */
  cutAt?(offset: number): Cut | undefined;
}

/** Reads every document with the `yaml` package. Throws `SyntaxFault` rather than recover. */
export function composeDocuments(text: string, cutAt?: Context['cutAt']): Node[] {
  const visible = Number.POSITIVE_INFINITY;
  return compose(text, { base: 0, anchors: new Anchors(), visible, cutAt });
}

function compose(text: string, context: Context): Node[] {
  const { base } = context;
  const converter = new Converter(text, context);
  return Array.from(yamlDocuments(text, OPTIONS, MAX_TOKENS), ({ contents, errors }) => {
    // Converted even with errors, so that `cutAt` hears of every item.
    const tree = converter.convert(contents, base);
    const [error] = errors;
    if (!error) return tree;
    const [from, to] = error.pos;
    throw new SyntaxFault(base + from, CLEARER[error.code] ?? error.message, base + to);
  });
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
  readonly #context: Context;
  /** The length of the cuts so far, which count towards the size of an anchor around them. */
  #cutLength = 0;
  /** No one reads a list inside a key, so a fault in it would go unseen if it were cut out. */
  #keyDepth = 0;

  constructor(text: string, context: Context) {
    this.#text = text;
    this.#context = context;
  }

  convert(node: ParsedNode | null, nearby: number): Node {
    if (!node) return plainScalar('', nearby);
    const { base, anchors, visible } = this.#context;
    const offset = base + node.range[0];
    if (isAlias(node)) return anchors.resolve(node.source, visible, offset);

    const unseenBefore = anchors.expansion + this.#cutLength;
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
      tree = { type: 'list', items: this.#items(node, offset), offset };
    }
    if (node.anchor) {
      const unseen = anchors.expansion + this.#cutLength - unseenBefore;
      anchors.define(node.anchor, tree, node.range[1] - node.range[0] + unseen);
    }
    return tree;
  }

  #items(list: YAMLSeq.Parsed, nearby: number): List['items'] {
    const parts = list.items.map((item) => this.#cutItems(item) ?? this.convert(item, nearby));
    if (parts.every((part): part is Node => typeof part !== 'function')) return parts;
    return {
      *[Symbol.iterator](): Generator<Node> {
        for (const part of parts) yield* typeof part === 'function' ? part() : [part];
      },
    };
  }

  #cutItems(item: ParsedNode): (() => Iterable<Node>) | undefined {
    const { anchors, cutAt } = this.#context;
    const cut = this.#keyDepth === 0 && isScalar(item) ? cutAt?.(item.range[0]) : undefined;
    if (!cut) return undefined;
    this.#cutLength += cut.end - cut.start;
    const visible = anchors.count;
    return () =>
      cut.items((text, base) => {
        const [list] = compose(text, { base, anchors, visible });
        if (list?.type !== 'list') throw new SyntaxFault(base, 'expected a list item');
        return list.items;
      });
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
