import { lowerBound } from './lower-bound.js';

/** Finds the texts that start with a prefix, without reading the others. */
export class PrefixIndex {
  readonly #sorted: readonly string[];

  constructor(texts: Iterable<string>) {
    this.#sorted = [...texts].sort();
  }

  /** In sorted order. */
  startingWith(prefix: string): string[] {
    const start = lowerBound(this.#sorted, prefix);
    let end = start;
    while (this.#sorted[end]?.startsWith(prefix)) end++;
    return this.#sorted.slice(start, end);
  }
}
