import { expect, onTestFinished, test, vi } from 'vitest';
import { Limiter } from '../../core/limiter.js';
import { StsQueue } from './sts-queue.js';

const settle = () => new Promise(setImmediate).then(() => new Promise(setImmediate));
let serial = 0;
const tokenOf = (accessKeyId, sessionToken = '') => ({
  accessKeyId,
  sessionToken,
  signature: `${serial++}`,
  search: 'a query',
});
const junk = (count, make = () => tokenOf(`JUNK${serial}`)) => Array.from({ length: count }, make);

/** A queue whose calls run until the test ends them. */
function queueWith(limits = {}) {
  const queue = new StsQueue(limits);
  const newHost = (isAnswering, connections = Infinity) => ({
    limiter: queue.newHostLimiter(),
    connections: Limiter.queueing(connections),
    isAnswering,
  });
  const answering = newHost(true);
  const started = [];
  const ends = [];
  const refused = new Map();
  const endAll = async () => {
    while (ends.length > 0) {
      for (const end of ends.splice(0)) end({});
      await settle();
    }
  };
  onTestFinished(endAll);
  async function send(tokens, host = answering, waitMs = 60_000) {
    for (const token of tokens) {
      const call = () => new Promise((end) => started.push(token) && ends.push(end));
      queue
        .run(host, token, performance.now() + waitMs, call)
        .catch(({ code }) => refused.set(token, code));
    }
    await settle();
  }
  return { queue, newHost, send, started, refused, ends, endAll };
}

test('by default 1,024 calls run and 2,048 wait', async () => {
  const { send, started, refused } = queueWith();
  await send(junk(4000));
  expect([started.length, refused.size]).toEqual([1024, 4000 - 1024 - 2048]);
  expect(new Set(refused.values())).toEqual(new Set(['sts-overloaded']));
});

test('the largest tokens count fourfold, so that they hold no more memory', async () => {
  const { send, started, refused } = queueWith();
  await send(junk(1000, () => ({ ...tokenOf(`JUNK${serial}`), search: 'x'.repeat(12_000) })));
  expect([started.length, refused.size]).toEqual([256, 1000 - 256 - 512]);
});

test('in a full queue, a token that has signed in goes first, then its key, then strangers', async () => {
  const { queue, send, started, endAll } = queueWith({ maxInFlight: 1, maxQueued: 50 });
  const [same, renewed] = [tokenOf('ADA', 'session'), tokenOf('ADA', 'session')];
  queue.priorities.signedIn(same);
  const flood = junk(100);
  await send([...flood, renewed, same]);
  await endAll();
  expect(started).toEqual([flood[0], same, renewed, ...flood.slice(1, 49)]);
});

test.each([
  ['the same session token', () => tokenOf('GREEDY', 'session')],
  ['a new session token each time', () => tokenOf('GREEDY', `${serial}`)],
])('one key with %s leaves room for a stranger, even if it has signed in', async (_, make) => {
  const { queue, send, started, endAll } = queueWith({ maxInFlight: 1, maxQueued: 50 });
  queue.priorities.signedIn(make());
  for (let round = 0; round < 2; round++) {
    const stranger = tokenOf('NEW');
    started.length = 0;
    await send([...junk(100, make), stranger]);
    await endAll();
    expect(started.indexOf(stranger)).toBe(1 + 16);
  }
});

test("junk that names a session's key delays none of that session's tokens", async () => {
  const { queue, send, started, endAll } = queueWith({ maxInFlight: 1, maxQueued: 50 });
  queue.priorities.signedIn(tokenOf('ADA', 'session'));
  const renewed = tokenOf('ADA', 'session');
  await send([...junk(100, () => tokenOf('ADA', 'guess')), ...junk(100), renewed]);
  await endAll();
  expect(started[1]).toBe(renewed);
});

test("junk that names an IAM user's key delays neither the token in use nor other users", async () => {
  const { queue, send, started, endAll } = queueWith({ maxInFlight: 1, maxQueued: 50 });
  const [inUse, other] = [tokenOf('ADA'), tokenOf('BOB')];
  for (const token of [inUse, tokenOf('BOB')]) queue.priorities.signedIn(token);
  await send([...junk(100, () => tokenOf('ADA')), ...junk(100), other, inUse]);
  await endAll();
  expect([started.indexOf(inUse), started.indexOf(other)]).toEqual([1, 2 + 16]);
});

test('a call that others keep overtaking is refused at its deadline', async () => {
  const { send, refused, newHost } = queueWith({ maxInFlight: 1 });
  const [first, late] = junk(2);
  await send([first, late], newHost(true), 20);
  await vi.waitFor(() => expect([...refused]).toEqual([[late, 'reply-timeout']]));
});

test('calls wait for a connection by priority, and within the same limits', async () => {
  const { queue, send, started, refused, newHost, endAll } = queueWith();
  const host = newHost(true, 1);
  const returning = tokenOf('ADA', 'session');
  queue.priorities.signedIn(returning);
  const flood = junk(4000);
  await send([...flood.slice(0, 500), returning, ...flood.slice(500)], host);
  expect([started.length, refused.size]).toEqual([1, 4001 - 1024 - 2048]);
  host.connections.adjust(2);
  await settle();
  expect(started).toEqual([flood[0], returning, flood[1]]);
  host.connections.adjust(1024);
  await endAll();
  expect(started).toHaveLength(1024 + 2048);
});

test('a call that gets no connection is refused at its deadline, and frees its place', async () => {
  const { send, started, refused, newHost } = queueWith({ maxInFlight: 2 });
  const [first, late, elsewhere] = junk(3);
  await send([first, late], newHost(true, 1), 20);
  await vi.waitFor(() => expect([...refused]).toEqual([[late, 'reply-timeout']]));
  await send([elsewhere]);
  expect(started).toEqual([first, elsewhere]);
});

test('hosts that hang hold a bounded number of calls, and no place of any other host', async () => {
  const { send, started, refused, newHost } = queueWith();
  for (let n = 0; n < 10; n++) await send(junk(1000), newHost(false));
  expect(started).toHaveLength(10 * 16);
  expect(10_000 - refused.size).toBe(3072 + 6 * 16);
  await send(junk(1024));
  expect(started).toHaveLength(10 * 16 + 1024);
});

test("a host's first reply starts all the calls that were waiting for it", async () => {
  const { send, started, ends, newHost } = queueWith();
  const host = newHost(false);
  await send(junk(500), host);
  host.isAnswering = true;
  ends.shift()({});
  await settle();
  expect(started).toHaveLength(500);
});
