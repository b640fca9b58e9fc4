// The `yaml` package holds a whole document in memory several times over, and cannot be paused.
// So the items of long lists are cut out of the text, and parsed a few at a time. A cut is only a
// guess until the package finds its placeholder as an item of a list.
import type { Node } from './tree.js';

/** Gives the items of `text`, which is one whole list and is at `base` in its file. */
export type ComposeList = (text: string, base: number) => Iterable<Node>;

export interface Cut {
  readonly start: number;
  readonly end: number;
  /** Stands in the text, with a blank between its two parts. Its one item is `""`. */
  readonly placeholder: readonly [string, string];
  /** Such items must be parsed in their turn. Any others wait until they are read. */
  readonly mayUseAnchors: boolean;
  items(compose: ComposeList): Iterable<Node>;
}

/** Any `&` or `*` that is not inside a word may be an anchor or an alias. */
export function mayUseAnchors(text: string): boolean {
  return /[&*](?<!\w.)/.test(text);
}

export function isLonger({ start, end, placeholder }: Cut, length: number): boolean {
  return end - start > Math.max(length, placeholder.join('').length);
}

/** Where the parser should find the item that stands for the cut. */
export function placeholderAt({ start, placeholder }: Cut): number {
  return start + placeholder[0].indexOf('""');
}

/** The text from `base` on, with one item in place of each cut. Nothing else moves. */
export function withoutCuts(text: string, base: number, cuts: readonly Cut[]): string {
  let result = '';
  for (const { start, end, placeholder } of cuts) {
    const [open, close] = placeholder;
    result += text.slice(base + result.length, start);
    result += open + blank(end - start - open.length - close.length) + close;
  }
  return result + text.slice(base + result.length);
}

/** The package passes over a comment much faster than over spaces. */
function blank(length: number): string {
  const indent = ' '.repeat(Math.min(length, 1000));
  return length < 2000 ? indent.padEnd(length) : `${' #'.padEnd(length - 1001)}\n${indent}`;
}
