import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { eventOf, listOf, startScriptedApi } from '../../kube/api-server.fixture.js';
import { DEFAULT_SETTINGS } from '../../workload/irsa/settings.js';
import { Accounts } from './accounts.js';
import { prefixed, ROLE } from './webhook.fixture.js';

const patiently = { timeout: 10_000, interval: 5 };
const account = (annotations) => ({ metadata: { namespace: 'team', name: 'a', annotations } });
const annotated = account(prefixed({ 'role-arn': ROLE }));

/** Each lookup stays open in `gets` until the test answers it. */
async function start(options) {
  const gets = [];
  const watches = [];
  const { client } = await startScriptedApi((url, response) => {
    if (url.pathname.includes('/namespaces/')) gets.push(response);
    else if (url.searchParams.has('watch')) watches.push(response);
    else response.end(listOf([]));
  });
  const fixed = { settings: DEFAULT_SETTINGS, onLookup() {}, logger: silentLogger };
  const accounts = new Accounts({ client, ...fixed, ...options });
  onTestFinished(() => accounts.informer.close());
  const get = async (index) => {
    await vi.waitFor(() => expect(gets[index]).toBeDefined(), patiently);
    return gets[index];
  };
  return { accounts, gets, get, watches };
}

test('pods that wait for one account share a call', async () => {
  const { accounts, gets, get } = await start();
  const waiting = Array.from({ length: 50 }, () => accounts.lookUp('team', 'a'));
  (await get(0)).end(JSON.stringify(annotated));
  expect((await Promise.all(waiting)).map(({ roleArn }) => roleArn)).toEqual(Array(50).fill(ROLE));
  expect(gets).toHaveLength(1);
});

test('a pod does not take "no role" from a call that began before it', async () => {
  const { accounts, gets, get } = await start();
  const early = accounts.lookUp('team', 'a');
  const first = await get(0);
  const late = Array.from({ length: 50 }, () => accounts.lookUp('team', 'a'));
  first.end(JSON.stringify(account()));
  (await get(1)).end(JSON.stringify(annotated));
  expect((await early).roleArn).toBe('');
  expect((await Promise.all(late)).map(({ roleArn }) => roleArn)).toEqual(Array(50).fill(ROLE));
  expect(gets).toHaveLength(2);
});

test('a failed call is made again for the next pod', async () => {
  const { accounts, get } = await start();
  const failing = accounts.lookUp('team', 'a');
  (await get(0)).writeHead(500).end();
  await expect(failing).rejects.toMatchObject({ status: 500 });
  const next = accounts.lookUp('team', 'a');
  (await get(1)).writeHead(404).end();
  expect(await next).toBeUndefined();
});

test('waits out the grace period for an account to appear', async () => {
  const { accounts, get, watches } = await start({ graceMs: 20_000 });
  const waiting = accounts.lookUp('team', 'a');
  (await get(0)).writeHead(404).end();
  await vi.waitFor(() => expect(watches).not.toEqual([]), patiently);
  watches.at(-1).write(eventOf('ADDED', annotated));
  expect((await waiting).roleArn).toBe(ROLE);
});

test('fails at once past 500 running lookups, and times the others out', async () => {
  const { accounts } = await start();
  const running = Array.from({ length: 500 }, (_, n) =>
    accounts.lookUp('team', `a${n}`).catch(({ message }) => message),
  );
  await expect(accounts.lookUp('team', 'more')).rejects.toThrow('500 other lookups');
  expect((await Promise.all(running)).at(-1)).toContain('no answer within 3000 ms');
});
