import { lowerBound } from '../core/lower-bound.js';

/** Turns offsets into lines and columns, from 1. It reads only as far as it is asked about. */
export function lineFinder(written: string): (offset: number) => { line: number; column: number } {
  // A lone CR ends a line too.
  const text = written.replace(/\r(?!\n)/g, '\n');
  const starts = [0];
  let nextBreak = text.indexOf('\n');
  return (offset) => {
    while (nextBreak >= 0 && nextBreak < offset) {
      starts.push(nextBreak + 1);
      nextBreak = text.indexOf('\n', nextBreak + 1);
    }
    const line = Math.max(lowerBound(starts, offset + 1), 1);
    return { line, column: offset - (starts[line - 1] ?? 0) + 1 };
  };
}
