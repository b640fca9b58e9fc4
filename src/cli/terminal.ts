// How commands look: colour, alignment and progress on a terminal, and plain text anywhere else.
import { stripVTControlCharacters, styleText } from 'node:util';
import { printable } from '../core/quote.js';
import type { Io } from './io.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** A step that ends sooner shows nothing. */
const PROGRESS_AFTER_MS = 300;
const FRAME_MS = 80;
const ERASE_LINE = '\r\x1b[K';
/** One long cell is left to stick out, rather than push every row across the screen. */
const MAX_COLUMN_WIDTH = 72;

export interface Terminal {
  /** False in a pipe, under NO_COLOR, and when TERM is `dumb`. */
  readonly styled: boolean;
  /** Pass anyone else's text through `printable` or `quote` first. */
  paint(style: Style, text: string): string;
  /** A line for each row: in columns when styled, and otherwise with one space between cells. */
  table(rows: readonly (readonly string[])[]): string;
  /** Shows `label` with a spinner on stderr for as long as a slow step lasts. */
  progress<T>(label: string | (() => string), step: Promise<T>): Promise<T>;
}

export function terminalOf(io: Io): Terminal {
  const isStyled = (name: 'stdout' | 'stderr'): boolean =>
    !io.env.NO_COLOR && io.env.TERM !== 'dumb' && io.stream(name).isTTY === true;
  const styled = isStyled('stdout');
  return {
    styled,
    paint: (style, text) =>
      styled && text ? styleText(style, text, { validateStream: false }) : text,
    table: (rows) => (styled ? aligned(rows) : rows.map(spaced)).map((row) => `${row}\n`).join(''),
    progress: (label, step) => (isStyled('stderr') ? withSpinner(io, label, step) : step),
  };
}

/** Each text on a line of its own, made safe for a terminal. */
export function asLines(texts: string | readonly string[]): string {
  return [texts]
    .flat()
    .map((text) => `${printable(text)}\n`)
    .join('');
}

/** A report, for `-o json`. */
export function asJson(report: object): string {
  return `${JSON.stringify(report, null, 2)}\n`;
}

/** "1 error", "2 errors". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

function spaced(row: readonly string[]): string {
  return row.filter(Boolean).join(' ');
}

function aligned(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, width] of row.slice(0, -1).map(widthOf).entries()) {
      if (width <= MAX_COLUMN_WIDTH) widths[column] = Math.max(widths[column] ?? 0, width);
    }
  }
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

async function withSpinner<T>(
  io: Io,
  label: string | (() => string),
  step: Promise<T>,
): Promise<T> {
  // A line that wraps could not be erased.
  const width = (io.stream('stderr').columns || 80) - 3;
  let frames = 0;
  let timer = setTimeout(function draw(): void {
    const shown = (typeof label === 'string' ? label : label()).slice(0, width);
    io.err(`${ERASE_LINE}${SPINNER[frames++ % SPINNER.length]} ${shown}`);
    timer = setTimeout(draw, FRAME_MS);
  }, PROGRESS_AFTER_MS);
  try {
    return await step;
  } finally {
    clearTimeout(timer);
    if (frames > 0) io.err(ERASE_LINE);
  }
}
