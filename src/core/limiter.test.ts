import { expect, onTestFinished, test, vi } from 'vitest';
import { Limiter } from './limiter.js';

const overloaded = { code: 'checks-overloaded', message: 'no room', details: { status: 503 } };
const settle = () => new Promise(setImmediate);

/** Calls that run until the test ends them. */
function callsOf(options) {
  const limiter = new Limiter({ overloaded, ...options });
  const running = new Map();
  const begin = (name, weight, more) =>
    limiter.run(() => new Promise((end, fail) => running.set(name, { end, fail })), {
      weight,
      ...more,
    });
  return { limiter, running, begin };
}

test('refuses past the limit, and frees the place of a call that ends or fails', async () => {
  const { limiter, running, begin } = callsOf({ maxInFlight: 2 });
  const [first, second] = [begin('a'), begin('b')];
  await expect(begin('c')).rejects.toMatchObject(overloaded);
  expect(limiter.hasRoom()).toBe(false);
  running.get('a').end('done');
  running.get('b').fail(new Error('failed'));
  await expect(first).resolves.toBe('done');
  await expect(second).rejects.toThrow('failed');
  expect(limiter.hasRoom(2)).toBe(true);
  expect([...running.keys()]).toEqual(['a', 'b']);
});

test('serves a bounded queue in order, ahead of newcomers', async () => {
  const { running, begin } = callsOf({ maxInFlight: 1, maxQueued: 2 });
  for (const name of 'abc') void begin(name);
  await expect(begin('refused')).rejects.toMatchObject(overloaded);
  running.get('a').end();
  await settle();
  void begin('d');
  expect([...running.keys()]).toEqual(['a', 'b']);
  for (const name of 'bc') {
    running.get(name).end();
    await settle();
  }
  expect([...running.keys()]).toEqual([...'abcd']);
});

test('a raised limit starts waiters at once, and a lowered one lets running calls end', async () => {
  const { limiter, running, begin } = callsOf({ maxInFlight: 1, maxQueued: 3 });
  for (const name of 'abcd') void begin(name);
  limiter.adjust(1);
  await settle();
  expect([...running.keys()]).toEqual([...'ab']);
  limiter.adjust(-1);
  running.get('a').end();
  await settle();
  expect([...running.keys()]).toEqual([...'ab']);
  running.get('b').end();
  await settle();
  expect([...running.keys()]).toEqual([...'abc']);
});

test('counts weights, and refuses a call that could never fit', async () => {
  const { running, begin } = callsOf({ maxInFlight: 10, maxQueued: 6 });
  await expect(begin('huge', 11)).rejects.toMatchObject(overloaded);
  void begin('large', 8);
  void begin('waits', 5);
  void begin('behind', 1);
  await expect(begin('no room to wait', 1)).rejects.toMatchObject(overloaded);
  expect([...running.keys()]).toEqual(['large']);
  running.get('large').end();
  await settle();
  expect([...running.keys()]).toEqual(['large', 'waits', 'behind']);
});

test('starts a burst at once, and later calls at the steady rate', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { running, begin } = callsOf({ rate: { perSecond: 10, burst: 3 } });
  for (const name of 'abcde') void begin(name);
  const counts = [];
  for (const ms of [0, 99, 1, 100]) {
    await vi.advanceTimersByTimeAsync(ms);
    counts.push(running.size);
  }
  expect(counts).toEqual([3, 3, 4, 5]);
});

test('a higher priority waits ahead, and takes the place of the last in a full queue', async () => {
  const { running, begin } = callsOf({ maxInFlight: 1, maxQueued: 3 });
  for (const name of ['first', 'low']) void begin(name);
  const dropped = begin('dropped');
  for (const name of ['high', 'high too']) void begin(name, 1, { priority: 1 });
  await expect(dropped).rejects.toMatchObject(overloaded);
  await expect(begin('refused')).rejects.toMatchObject(overloaded);
  for (const { end } of running.values()) {
    end();
    await settle();
  }
  expect([...running.keys()]).toEqual(['first', 'high', 'high too', 'low']);
});

test('a call that has waited too long leaves the queue, and one that has started is left alone', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { running, begin } = callsOf({ maxInFlight: 1, maxQueued: 3 });
  const timeout = { ms: 100, reason: { code: 'reply-timeout', message: 'late' } };
  void begin('first');
  void begin('starts', 1, { timeout });
  const late = begin('late', 1, { timeout }).catch(({ code }) => code);
  void begin('patient');
  running.get('first').end();
  await vi.advanceTimersByTimeAsync(100);
  expect(await late).toBe('reply-timeout');
  running.get('starts').end();
  await vi.advanceTimersByTimeAsync(0);
  expect([...running.keys()]).toEqual(['first', 'starts', 'patient']);
});
