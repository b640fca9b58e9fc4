import { execFileSync, spawn } from 'node:child_process';
import { openSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { scratchDir, scratchFile } from '../../test-support/scratch.js';
import { Metrics } from '../http/server/metrics.js';
import { KubeStatusError } from '../kube/client.js';
import { Sources } from './sources.js';

vi.mock('node:fs', async (original) => {
  const fs = await original();
  return { ...fs, openSync: vi.fn(fs.openSync) };
});

beforeEach(() => vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] }));
afterEach(() => vi.useRealTimers());
const wait = (ms) => vi.advanceTimersByTime(ms);

const wordsOf = (files) => files?.flatMap(({ bytes }) => String(bytes).match(/\S+/g) ?? []) ?? [];
/** A list of names that grant access. The word "!" breaks it. */
const grants = {
  parse(files) {
    if (wordsOf(files).includes('!')) throw new Error('a typo');
    return wordsOf(files);
  },
  whileBroken: (current, files) => current.filter((name) => wordsOf(files).includes(name)),
};

function follow(paths, rules = {}) {
  const logger = { info: vi.fn(), error: vi.fn() };
  const sources = new Sources(logger);
  onTestFinished(() => sources.close());
  const source = sources.followFiles('names', [paths].flat(), { ...grants, ...rules });
  return { source, sources, logger };
}

test('a swapped link is followed, as Kubernetes mounts files', () => {
  const dir = scratchDir({ one: 'ada', two: 'bob' });
  const path = join(dir, 'current');
  symlinkSync('one', path);
  const onChange = vi.fn();
  const { source } = follow(path, { onChange });
  symlinkSync('two', join(dir, 'next'));
  renameSync(join(dir, 'next'), path);
  wait(200);
  expect(source.current).toEqual(['bob']);
  expect(onChange.mock.calls).toEqual([[['bob']]]);
});

test('a broken edit takes away and never adds, and the gauge shows it until it is mended', async () => {
  const path = scratchFile('f', 'ada bob');
  const { source, sources, logger } = follow(path);
  const { registry } = new Metrics(sources);
  const series = `iamkube_source_broken{kind="names",source="${path}"}`;

  writeFileSync(path, 'bob eve !');
  wait(200);
  expect(source).toMatchObject({ current: ['bob'], fault: 'a typo' });
  expect(logger.error).toHaveBeenCalledOnce();
  expect(await registry.metrics()).toContain(`${series} 1`);

  writeFileSync(path, 'bob eve');
  wait(200);
  expect(source).toMatchObject({ current: ['bob', 'eve'], fault: undefined });
  expect(await registry.metrics()).toContain(`${series} 0`);
  sources.stop(source);
  expect(await registry.metrics()).not.toContain(series);
});

test.each([
  ['deleted', (path) => rmSync(path), /no such file/],
  ['emptied', (path) => writeFileSync(path, ''), undefined],
  ['too large', (path) => writeFileSync(path, 'ada '.repeat(300)), /over the limit/],
])('a file that is %s grants for a second, and then nothing', (_, spoil, fault) => {
  const path = scratchFile('f', 'ada');
  const { source } = follow(path, { maxBytes: 1024 });
  wait(200);
  spoil(path);
  wait(900);
  expect(source.current).toEqual(['ada']);
  wait(200);
  expect(source.current).toEqual([]);
  expect(source.fault).toEqual(fault && expect.stringMatching(fault));
  writeFileSync(path, 'ada');
  wait(200);
  expect(source).toMatchObject({ current: ['ada'], fault: undefined });
});

test('an editor that removes the file and writes it again locks nobody out', () => {
  const path = scratchFile('f', 'ada');
  const onChange = vi.fn();
  follow(path, { onChange });
  rmSync(path);
  wait(500);
  writeFileSync(path, 'ada');
  wait(2000);
  expect(onChange).not.toHaveBeenCalled();
});

test('one file of several that goes takes only its own grants', () => {
  const paths = [scratchFile('a', 'ada'), scratchFile('b', 'bob')];
  const { source } = follow(paths);
  rmSync(paths[0]);
  wait(1100);
  expect(source.current).toEqual(['bob']);
});

test('a file that never stops changing can take away, and cannot add', () => {
  const path = scratchFile('f', 'ada bob');
  const { source } = follow(path);
  for (let count = 1; count <= 24; count++) {
    writeFileSync(path, `bob eve${' '.repeat(count)}`);
    wait(50);
  }
  expect(source.current).toEqual(['bob']);
  expect(source.fault).toMatch(/still being written/);
  wait(200);
  expect(source).toMatchObject({ current: ['bob', 'eve'], fault: undefined });
});

test('a read that fails for a passing cause is tried again', () => {
  const path = scratchFile('f', 'ada');
  const { source, logger } = follow(path);
  writeFileSync(path, 'bob');
  vi.mocked(openSync).mockImplementation(() => {
    throw Object.assign(new Error('too many open files'), { code: 'EMFILE' });
  });
  wait(2000);
  expect(source.current).toEqual([]);
  vi.mocked(openSync).mockReset();
  wait(100);
  expect(source.current).toEqual(['bob']);
  expect(logger.error).toHaveBeenCalledOnce();
});

test('text that whileBroken cannot search names nothing', () => {
  const path = scratchFile('f', 'ada');
  const whileBroken = (_, files) => (files ? JSON.parse('{') : []);
  const { source } = follow(path, { whileBroken });
  writeFileSync(path, 'ada !');
  wait(200);
  expect(source.current).toEqual([]);
});

test('a fault at the start throws, unless there is an initial value', () => {
  const missing = join(scratchDir(), 'none');
  expect(() => follow(missing)).toThrow(/no such file/);
  expect(() => follow(scratchFile('f', '!'))).toThrow('a typo');
  expect(follow(scratchFile('f', 'ada !'), { initial: [] }).source).toMatchObject({
    current: [],
    fault: 'a typo',
  });
  expect(follow(missing, { mayBeMissing: true }).source.fault).toBeUndefined();
});

test('a pipe is read once', () => {
  const path = join(scratchDir(), 'pipe');
  execFileSync('mkfifo', [path]);
  spawn('sh', ['-c', 'echo ada > "$0"', path]);
  const { source } = follow(path);
  wait(2000);
  expect(source.current).toEqual(['ada']);
});

test('an outage of the API server keeps the value, and does not hide a broken version', () => {
  const logger = { info: vi.fn(), error: vi.fn() };
  const source = new Sources(logger).follow({ kind: 'names', name: 'a/b' }, ['ada'], grants);
  source.update([{ bytes: 'ada !' }]);
  source.unreachable(new Error('down'));
  source.unreachable(new Error('down'));
  expect(source).toMatchObject({ current: ['ada'], fault: 'down' });
  expect(logger.error).toHaveBeenCalledTimes(2);
  source.reachable();
  expect(source.fault).toBe('a typo');
});

test.each([
  [401, []],
  [403, []],
  [503, ['ada']],
])('after a minute of %i from the API server, the source grants %j', (status, granted) => {
  const logger = { info: vi.fn(), error: vi.fn() };
  const source = new Sources(logger).follow({ kind: 'names', name: 'a/b' }, ['ada'], grants);
  const failFor = (seconds) => {
    for (let second = 0; second < seconds; second++, wait(1000)) {
      source.unreachable(new KubeStatusError('GET /a/b', status, 'no'));
    }
  };
  failFor(59);
  source.reachable();
  failFor(59);
  expect(source.current).toEqual(['ada']);
  failFor(5);
  expect(source).toMatchObject({ current: granted, fault: expect.stringContaining(`${status}`) });
  source.reachable();
  expect(source).toMatchObject({ current: ['ada'], fault: undefined });
});
