import { expect, onTestFinished, test, vi } from 'vitest';
import { terminalOf } from './terminal.js';

const on = (isTTY, env = {}, err = undefined) =>
  terminalOf({ env, err, stream: () => ({ isTTY }) });
const draw = ({ paint, table }) =>
  table([
    [paint('red', 'a'), 'b'],
    ['long', 'c'],
  ]);

test('a terminal gets colour and columns', () => {
  expect(draw(on(true))).toBe('\x1b[31ma\x1b[39m     b\nlong  c\n');
});

test.each([
  [false, {}],
  [true, { NO_COLOR: '1' }],
  [true, { TERM: 'dumb' }],
])('isTTY %s with %j gets plain text', (isTTY, env) =>
  expect(draw(on(isTTY, env))).toBe('a b\nlong c\n'),
);

test.each([
  [true, 10, /^$/],
  [false, 1000, /^$/],
  [true, 1000, /Reading\r.\[K$/],
])('with isTTY %s, a step of %i ms shows %s', async (isTTY, ms, shown) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const err = vi.fn();
  const done = on(isTTY, {}, err).progress('Reading', new Promise((ok) => setTimeout(ok, ms, 7)));
  await vi.advanceTimersByTimeAsync(2000);
  expect(await done).toBe(7);
  expect(err.mock.calls.join('')).toMatch(shown);
});
