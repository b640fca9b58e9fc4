import { lowerBound } from '../../core/lower-bound.js';
import { columnOf } from './go-rules.js';
import { SyntaxFault } from './tree.js';

/** Go refuses a tab among the blanks and dashes that start a line, unless it is inside a value. */
export class TabCheck {
  readonly #text: string;
  /** The offsets of the first such tab of each line, in order, and which of them are allowed. */
  readonly #tabs: number[] = [];
  readonly #allowed = new Set<number>();

  constructor(text: string) {
    this.#text = text;
    for (const { 0: lead, index } of text.matchAll(/^[ ?:-]*\t/gm)) {
      if (!/^---|[?:-]{2}/.test(lead)) this.#tabs.push(index + lead.length - 1);
    }
  }

  allow(start: number, end: number, isAllowed = (_tab: number): boolean => true): void {
    for (let at = lowerBound(this.#tabs, start); (this.#tabs[at] ?? end) < end; at++) {
      const tab = this.#tabs[at] as number;
      if (!isAllowed(tab)) throw tabFault(tab);
      this.#allowed.add(tab);
    }
  }

  /** Until a line of text has set the indentation, a tab counts as a part of it. */
  allowInBlockScalar(start: number, end: number): void {
    const header = /[|>][+-]?(\d)?.*[\r\n ]*/y;
    header.lastIndex = start;
    const hasIndicator = header.exec(this.#text)?.[1] !== undefined;
    this.allow(start, end, (tab) => hasIndicator || tab > header.lastIndex);
  }

  /** Unquoted text takes the blanks after it, and there a tab must be right of its parent. */
  allowAroundPlain(start: number, end: number, parent: number | undefined): void {
    const blanks = /[ \t\r\n]*/y;
    blanks.lastIndex = end;
    blanks.test(this.#text);
    this.allow(start, blanks.lastIndex, (tab) => {
      return parent === undefined || columnOf(this.#text, tab) > columnOf(this.#text, parent);
    });
  }

  finish(): void {
    const tab = this.#tabs.find((it) => !this.#allowed.has(it));
    if (tab !== undefined) throw tabFault(tab);
  }
}

function tabFault(offset: number): SyntaxFault {
  return new SyntaxFault(offset, 'a tab may not indent a line, even an empty one; use spaces');
}
