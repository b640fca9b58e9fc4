import { type Node, SyntaxFault } from './tree.js';

/** Aliases may add this many characters, so that a small file cannot fill memory. */
const MAX_ALIAS_EXPANSION = 16 * 1024 * 1024;

interface Anchor {
  readonly tree: Node;
  /** In characters, with its own aliases expanded. */
  readonly size: number;
  /** How many anchors were defined before it. */
  readonly serial: number;
}

/** The anchors of one text. Items that are parsed later see only those defined before them. */
export class Anchors {
  count = 0;
  /** What aliases have added so far. */
  expansion = 0;
  readonly #byName = new Map<string, Anchor[]>();

  define(name: string, tree: Node, size: number): void {
    const all = this.#byName.get(name) ?? [];
    all.push({ tree, size, serial: this.count++ });
    this.#byName.set(name, all);
  }

  /** Looks among the first `visible` anchors. */
  resolve(name: string, visible: number, offset: number): Node {
    const anchor = this.#byName.get(name)?.findLast(({ serial }) => serial < visible);
    if (!anchor) throw new SyntaxFault(offset, 'this alias has no anchor; quote a leading "*"');
    this.expansion += anchor.size;
    if (this.expansion > MAX_ALIAS_EXPANSION) {
      throw new SyntaxFault(offset, 'aliases expand to more than 16 MiB');
    }
    return anchor.tree;
  }
}
