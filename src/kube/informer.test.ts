import { expect, onTestFinished, test, vi } from 'vitest';
import { eventOf, listOf, startScriptedApi } from './api-server.fixture.js';
import { Informer } from './informer.js';

const object = (name, resourceVersion = '1', value = name) => ({
  metadata: { name, resourceVersion },
  value,
});
const GONE = { kind: 'Status', code: 410, message: 'too old resource version' };
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** Gives each call the next answer of the script, and leaves the one after the last open. */
const informerOf = (...script) => informerAt('/things', ...script);
async function informerAt(path, ...script) {
  const calls = [];
  const errors = [];
  const changes = [];
  const { client } = await startScriptedApi(({ searchParams: query }, response) => {
    calls.push(
      query.has('watch')
        ? `watch ${query.get('resourceVersion')}`
        : `list ${query.get('continue') ?? ''}`.trim(),
    );
    const answer = script.shift();
    if (typeof answer === 'string') response.end(answer);
    else answer?.(response);
  });
  const informer = new Informer(client, {
    path,
    select: ({ value }) => value,
    onChange: (key) => changes.push(key),
    onError: (error) => errors.push(error.message),
  });
  onTestFinished(() => informer.close());
  await eventually(() => expect(script).toEqual([]));
  return { informer, calls, errors, changes };
}

test('pages are joined, events applied, and the next watch resumes from the bookmark', async () => {
  const { informer, calls, changes } = await informerOf(
    listOf([object('a')], '5', 'more'),
    listOf([object('b')], '5'),
    eventOf('ADDED', object('c', '6')) +
      eventOf('MODIFIED', object('a', '7', 'new')) +
      eventOf('DELETED', object('b', '8')) +
      eventOf('BOOKMARK', { metadata: { resourceVersion: '9' } }),
    undefined,
  );
  expect(calls).toEqual(['list', 'list more', 'watch 5', 'watch 9']);
  expect(Object.fromEntries(informer.items)).toEqual({ a: 'new', c: 'c' });
  expect(changes).toEqual([undefined, 'c', 'a', 'b']);
});

test.each([
  ['an event', eventOf('ERROR', GONE)],
  ['a status', (response) => response.writeHead(410).end(JSON.stringify(GONE))],
])('410 Gone as %s lists again, quietly, and drops what was deleted', async (_, gone) => {
  const { informer, calls, errors } = await informerOf(
    listOf([object('a'), object('b')], '1'),
    gone,
    listOf([object('b')], '50'),
    undefined,
  );
  expect(calls).toEqual(['list', 'watch 1', 'list', 'watch 50']);
  expect([...informer.items.keys()]).toEqual(['b']);
  expect(errors).toEqual([]);
});

test('a list that fails half way leaves the last whole one in place', async () => {
  const { informer, errors } = await informerOf(
    listOf([object('a')]),
    'not JSON: s3cret\n',
    listOf([object('b')], '2', 'more'),
    (response) => response.writeHead(500).end('{"message":"etcd is down"}'),
    undefined,
  );
  expect([...informer.items.keys()]).toEqual(['a']);
  expect(informer).toMatchObject({ synced: true, live: false });
  expect(errors).toEqual([
    'the watch of /things sent something that is not JSON',
    'GET /things: 500 etcd is down',
  ]);
});

test('an event may be split anywhere, even inside a character', async () => {
  const bytes = Buffer.from(eventOf('ADDED', object('a', '2', 'é')));
  const cut = bytes.indexOf('é') + 1;
  const { informer } = await informerOf(
    listOf(null),
    (response) => response.write(bytes.subarray(0, cut), () => response.end(bytes.subarray(cut))),
    undefined,
  );
  expect(informer.items.get('a')).toBe('é');
});

const MIB = 1024 * 1024;

test.each([200, 500])('an endless line with status %i ends in a new list', async (status) => {
  const { informer, calls, errors } = await informerOf(
    listOf([object('a')]),
    (response) => response.writeHead(status).write(Buffer.alloc(17 * MIB, 'x')),
    listOf([object('b')], '2'),
    undefined,
  );
  expect(calls).toEqual(['list', 'watch 1', 'list', 'watch 2']);
  expect(errors).toEqual(['/things sent a line of over 16 MiB']);
  expect([...informer.items.keys()]).toEqual(['b']);
});

test('a page that is too large is asked for in parts, down to one object', async () => {
  const huge = Buffer.alloc(33 * MIB, ' ');
  const asked = [];
  const { client } = await startScriptedApi(({ pathname, searchParams: query }, response) => {
    asked.push(`${query.get('continue')} ${query.get('limit')}`);
    if (pathname === '/huge') response.end(huge);
    else if (!query.has('continue')) response.end(listOf([object('a')], '1', 'more'));
    else response.end(query.get('limit') === '500' ? huge : listOf([object('b')]));
  });
  expect(await client.list('/things')).toEqual([object('a'), object('b')]);
  expect(asked.splice(0)).toEqual(['null 500', 'more 500', 'more 50']);

  await expect(client.list('/huge')).rejects.toThrow(/reply over 33554432 bytes/);
  expect(asked).toEqual(['null 500', 'null 50', 'null 5', 'null 1']);
}, 60_000);

test.each([
  ['/apis/example.com/v1/things', []],
  ['/api/v1/configmaps', ['a']],
])('a 404 for %s is a fault, and leaves %j', async (path, left) => {
  const notFound = (response) => response.writeHead(404).end('404 page not found');
  const script = [listOf([object('a')]), notFound, notFound, undefined];
  const { informer, errors, changes } = await informerAt(path, ...script);
  expect([...informer.items.keys()]).toEqual(left);
  expect(changes).toHaveLength(2 - left.length);
  expect([informer.live, errors.length]).toEqual([false, 2]);
});

const BUSY = { kind: 'Status', code: 429, message: 'busy', details: { retryAfterSeconds: 2 } };

test.each([
  ['a status', (response) => response.writeHead(429, { 'retry-after': '2' }).end(), 'watch 1'],
  ['an event', eventOf('ADDED', object('b', '2')) + eventOf('ERROR', BUSY), 'watch 2'],
])('a 429 as %s is waited out, and the watch resumes with no list', async (_, busy, resumed) => {
  let meanwhile;
  const started = performance.now();
  const { informer, calls, errors, changes } = await informerOf(
    listOf([object('a')]),
    busy,
    (response) => {
      meanwhile = performance.now() - started;
      response.end(eventOf('BOOKMARK', { metadata: { resourceVersion: '9' } }));
    },
    undefined,
  );
  expect(calls).toEqual(['list', 'watch 1', resumed, 'watch 9']);
  expect(meanwhile).toBeGreaterThan(1990);
  expect(errors).toEqual([expect.stringContaining('429')]);
  expect([informer.live, changes.filter((key) => !key).length]).toEqual([true, 2]);
});
