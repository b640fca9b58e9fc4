import { Help } from 'commander';
import { printable } from '../../core/quote.js';
import { firstFailure, resultOf, type Step } from '../../tools/explain/step.js';
import type { Io } from '../io.js';
import { asJson, type Style, terminalOf } from '../terminal.js';

const MARKS: Readonly<Record<Step['status'], [string, Style]>> = {
  ok: ['ok', 'green'],
  warning: ['warn', 'yellow'],
  failed: ['FAIL', 'red'],
  unchecked: ['?', 'dim'],
};

/** The columns taken by the mark, the colon and the two gaps. */
const BESIDE_NAME = 9;

/** Prints a line for each step, or JSON, and sets the exit code to 1 unless the result is ok. */
export function printSteps(steps: readonly Step[], output: string, io: Io): void {
  const first = firstFailure(steps);
  const result = resultOf(steps);
  const gaps = steps.filter(({ status }) => status === 'unchecked');
  const unchecked = [...new Set(gaps.map(({ name }) => name))];
  if (result !== 'ok') io.setExitCode(1);
  if (output === 'json') {
    const report = { ok: result === 'ok', result, cause: first?.code ?? null, unchecked, steps };
    io.out(asJson(report));
    return;
  }

  const { paint } = terminalOf(io);
  let closing = paint('green', 'No fault found.');
  if (first) closing = paint('red', `First failure: ${printable(first.name)} [${first.code}].`);
  else if (result === 'unknown') closing = paint('yellow', 'The result is unknown.');
  else if (gaps.length > 0) closing = paint('yellow', 'Checked in part, and no step failed.');
  else if (steps.some(({ status }) => status === 'warning')) {
    closing = paint('yellow', 'No step failed, but read the warnings.');
  }
  const listed = gaps.length > 0 ? ` Not checked: ${printable(unchecked.join(', '))}.` : '';
  io.out(`${formatSteps(steps, io)}\n${closing}${listed}\n`);
}

export function formatSteps(steps: readonly Step[], io: Io): string {
  const { paint, table, styled } = terminalOf(io);
  const indent = steps.reduce((most, { name }) => Math.max(most, name.length), 5) + BESIDE_NAME;
  const room = styled ? (io.stream('stdout').columns ?? 0) - indent : 0;
  const rows = steps.flatMap((step) => {
    const [mark, style] = MARKS[step.status];
    const code = step.code ? ` ${paint('dim', `[${step.code}]`)}` : '';
    // Lines break at spaces only, so that ARNs and paths stay whole.
    const [first = '', ...rest] = new Help()
      .boxWrap(printable(step.summary) + code, room)
      .split('\n');
    return [
      [paint(style, mark), `${printable(step.name)}:`, first],
      ...rest.map((line) => ['', '', line]),
      // A fix is never folded, as it may hold a command to copy.
      ...(step.fix ? [['', paint('cyan', '  fix:'), printable(step.fix)]] : []),
    ];
  });
  return table(rows);
}
