import { firstFailure, type Step } from '../../explain/step.js';
import { printable } from '../../verdict/quote.js';
import type { Io } from '../io.js';
import { type Style, terminalOf } from '../terminal.js';

const MARKS: Readonly<Record<Step['status'], [string, Style]>> = {
  ok: ['ok', 'green'],
  warning: ['warn', 'yellow'],
  failed: ['FAIL', 'red'],
  unchecked: ['?', 'dim'],
};

/** Prints a line for each step, or JSON, and sets the exit code to 1 if any failed. */
export function printSteps(steps: readonly Step[], output: string, io: Io): void {
  const first = firstFailure(steps);
  if (first) io.setExitCode(1);
  if (output === 'json') {
    io.out(`${JSON.stringify({ ok: !first, cause: first?.code ?? null, steps }, null, 2)}\n`);
    return;
  }

  const { paint } = terminalOf(io);
  const unchecked = new Set(
    steps.filter(({ status }) => status === 'unchecked').map(({ name }) => name),
  );
  const closing = first
    ? paint('red', `First failure: ${printable(first.name)} [${first.code}].`)
    : paint('green', 'No fault found.');
  const gaps = unchecked.size > 0 ? ` Not checked: ${printable([...unchecked].join(', '))}.` : '';
  io.out(`${formatSteps(steps, io)}\n${closing}${gaps}\n`);
}

export function formatSteps(steps: readonly Step[], io: Io): string {
  const { paint, table } = terminalOf(io);
  const rows = steps.flatMap((step) => {
    const [mark, style] = MARKS[step.status];
    const code = step.code ? ` ${paint('dim', `[${step.code}]`)}` : '';
    const line = [paint(style, mark), `${printable(step.name)}:`, printable(step.summary) + code];
    return step.fix ? [line, ['', paint('cyan', '  fix:'), printable(step.fix)]] : [line];
  });
  return table(rows);
}
