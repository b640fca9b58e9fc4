import { expect, test } from 'vitest';
import { CallLog } from './call-log.js';

const MIB = 1024 * 1024;

test.each([
  [10_001, 100, 10_000],
  [70, MIB, 64],
])('of %i calls of %i bytes, the latest %i are kept', (count, bytes, kept) => {
  const log = new CallLog();
  for (let n = 1; n <= count; n++) log.add(n, bytes);
  expect(log.calls).toHaveLength(kept);
  expect(log.calls.at(-1)).toBe(count);
});

test('a log that a test has emptied has all its room again', () => {
  const log = new CallLog();
  log.add('old', 60 * MIB);
  log.calls.length = 0;
  log.add('a', 30 * MIB);
  log.add('b', 30 * MIB);
  expect(log.calls).toEqual(['a', 'b']);
});
