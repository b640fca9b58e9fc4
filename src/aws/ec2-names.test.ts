import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Ec2Names } from './ec2-names.js';

beforeEach(() => {
  vi.useFakeTimers();
  // The cache holds on to the real `performance`, and takes a start time of 0 for none.
  vi.spyOn(realPerformance, 'now').mockImplementation(() => performance.now());
  vi.advanceTimersByTime(1000);
});
afterEach(() => vi.useRealTimers());
const realPerformance = performance;

function setUp(limits = { qps: 15, burst: 5 }) {
  const ec2 = { calls: [], suffix: 'internal', down: false };
  const names = new Ec2Names({
    ...limits,
    async describe(ids) {
      ec2.calls.push(ids);
      if (ec2.down) throw new Error('RequestLimitExceeded');
      const known = ids.filter((id) => id !== 'i-unknown');
      return new Map(known.map((id) => [id, `${id}.${ec2.suffix}`]));
    },
  });
  const ask = (id) => names.privateDnsName(id).then((name) => name.reason?.code ?? name);
  const lookUp = async (...ids) => {
    const results = Promise.all(ids.map(ask));
    await vi.advanceTimersByTimeAsync(500);
    return results;
  };
  return { ec2, ask, lookUp };
}

test('lookups share a call, an unknown instance fails only itself, and names are kept', async () => {
  const { ec2, lookUp } = setUp();
  expect(await lookUp('i-1', 'i-unknown', 'i-2', 'i-1')).toEqual([
    'i-1.internal',
    'ec2-instance-unknown',
    'i-2.internal',
    'i-1.internal',
  ]);
  expect(await lookUp('i-2', 'i-unknown')).toEqual(['i-2.internal', 'ec2-instance-unknown']);
  expect(ec2.calls).toEqual([['i-1', 'i-unknown', 'i-2']]);

  await vi.advanceTimersByTimeAsync(2000);
  await lookUp('i-2', 'i-unknown');
  expect(ec2.calls.slice(1)).toEqual([['i-unknown']]);
});

test('a failed call is not kept', async () => {
  const { ec2, lookUp } = setUp();
  ec2.down = true;
  expect(await lookUp('i-1')).toEqual(['ec2-unavailable']);
  ec2.down = false;
  expect(await lookUp('i-1')).toEqual(['i-1.internal']);
});

test('an old name is used while EC2 is down, and replaced once it is back', async () => {
  const { ec2, lookUp } = setUp();
  await lookUp('i-1');
  await vi.advanceTimersByTimeAsync(3_600_000);
  Object.assign(ec2, { down: true, suffix: 'renamed' });
  expect(await lookUp('i-1')).toEqual(['i-1.internal']);
  expect(await lookUp('i-1')).toEqual(['i-1.internal']);
  ec2.down = false;
  await lookUp('i-1');
  expect(await lookUp('i-1')).toEqual(['i-1.renamed']);
});

test('calls keep to the burst, the rate and the batch size, and the queue is bounded', async () => {
  const { ec2, ask } = setUp({ qps: 2, burst: 3 });
  const results = Array.from({ length: 10_001 }, (_, n) => ask(`i-${n}`));
  expect(await results.at(-1)).toBe('ec2-unavailable');
  await vi.advanceTimersByTimeAsync(400);
  expect(ec2.calls.map((ids) => ids.length)).toEqual([200, 200, 200]);
  await vi.advanceTimersByTimeAsync(5000);
  expect(ec2.calls).toHaveLength(13);
});
