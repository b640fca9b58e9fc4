import { type Node, SyntaxFault } from './tree.js';

/** Aliases may add this many characters, so that a small file cannot fill memory. */
const MAX_ALIAS_EXPANSION = 16 * 1024 * 1024;

interface Anchor {
  readonly tree: Node;
  /** In characters, with its own aliases expanded. */
  readonly size: number;
}

/** The anchors met so far in one text. */
export class Anchors {
  /** What aliases have added so far. */
  expansion = 0;
  readonly #byName = new Map<string, Anchor>();

  define(name: string, tree: Node, size: number): void {
    this.#byName.set(name, { tree, size });
  }

  resolve(name: string, offset: number): Node {
    const anchor = this.#byName.get(name);
    if (!anchor) throw new SyntaxFault(offset, 'this alias has no anchor; quote a leading "*"');
    this.expansion += anchor.size;
    if (this.expansion > MAX_ALIAS_EXPANSION) {
      throw new SyntaxFault(offset, 'aliases expand to more than 16 MiB');
    }
    return anchor.tree;
  }

  /** An anchor ends with its document, as in kubectl. The limit is for the whole text. */
  forget(): void {
    this.#byName.clear();
  }
}
