import { expect, test, vi } from 'vitest';
import { TokenCache } from './token-cache.js';

function setUp(result = {}) {
  const clock = { ms: 1000 };
  const cache = new TokenCache(() => clock.ms);
  const check = vi.fn(async () => ({ verdict: { kind: 'authenticated' }, ttlMs: 100, ...result }));
  /** How many checks have run once the token has been presented at each of these times. */
  async function checksAt(...times) {
    const counts = [];
    for (const ms of times) {
      clock.ms = ms;
      await cache.get([], 't', check);
      counts.push(check.mock.calls.length);
    }
    return counts;
  }
  return { cache, check, checksAt, clock };
}

test('a verdict is kept for its TTL, unless the clock goes back', async () => {
  expect(await setUp().checksAt(1000, 1099, 1100, 900)).toEqual([1, 1, 2, 3]);
});

test('a verdict never outlives its token', async () => {
  expect(await setUp({ expiresAtMs: 1010 }).checksAt(1000, 1009, 1010)).toEqual([1, 1, 2]);
});

test.each([
  [1099, 2],
  [1100, 3],
])('a new verdict at %i ms clears away only those that have expired', async (ms, checks) => {
  const { cache, check, checksAt, clock } = setUp();
  await checksAt(1000);
  clock.ms = ms;
  await cache.get([], 'another', check);
  // Only a clock that is set back can show whether the first entry is still held.
  expect(await checksAt(1050)).toEqual([checks]);
});

test('an outage is never kept', async () => {
  expect(await setUp({ verdict: { kind: 'unavailable' } }).checksAt(1000, 1000)).toEqual([1, 2]);
});

test('a verdict holds for one scope, and no token can pose as part of another', async () => {
  const { cache, check } = setUp();
  await cache.get(['a', 'b'], 't', check);
  await cache.get(['a'], 'bt', check);
  await cache.get(['a,b'], 't', check);
  expect(check).toHaveBeenCalledTimes(3);
});

test('callers share a check, which is repeated if the cache is cleared meanwhile', async () => {
  const { cache, check } = setUp();
  const running = [cache.get([], 't', check), cache.get([], 't', check)];
  cache.clear();
  check.mockResolvedValue({ verdict: { kind: 'denied' }, ttlMs: 0 });
  expect(await Promise.all(running)).toEqual([{ kind: 'denied' }, { kind: 'denied' }]);
  expect(check).toHaveBeenCalledTimes(2);
});

test('a flood of denials pushes no acceptance out', async () => {
  const { cache, checksAt } = setUp();
  await checksAt(1000);
  const deny = async () => ({ verdict: { kind: 'denied' }, ttlMs: 100 });
  for (let n = 0; n < 40; n++) await cache.get([], `${n}`.padEnd(2 ** 20), deny);
  expect(await checksAt(1000)).toEqual([1]);
});
