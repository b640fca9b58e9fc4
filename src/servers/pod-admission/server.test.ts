import { writeFileSync } from 'node:fs';
import { Agent, fetch } from 'undici';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFile } from '../../../test-support/scratch.js';
import { createLogger } from '../../core/log.js';
import { listOf, startScriptedApi } from '../../kube/api-server.fixture.js';
import { createCertificate } from '../../pki/certificate.js';
import { startIrsaWebhook } from './server.js';
import { podWith, prefixed, ROLE, reviewOf } from './webhook.fixture.js';

const certificate = await createCertificate({
  commonName: 'webhook',
  hosts: ['127.0.0.1'],
  isCa: true,
  lifetimeMs: 3_600_000,
});
const dispatcher = new Agent({ connect: { ca: certificate.cert } });
const account = (name, annotations) => ({ metadata: { namespace: 'team', name, annotations } });
const known = [account('reports', prefixed({ 'role-arn': ROLE })), account('plain')];
const podOf = (serviceAccountName) => podWith({ serviceAccountName });

/** Lists wait for `gate`. Lookups get what `lookup` returns, or else a 500. */
async function start({ gate, lookup, configMaps = [], ...options } = {}) {
  const { client } = await startScriptedApi(async (url, response) => {
    if (url.searchParams.has('watch')) return;
    if (url.pathname.includes('/serviceaccounts/')) {
      const found = await lookup?.();
      response
        .writeHead(found ? 200 : 500)
        .end(JSON.stringify(found ?? { message: 'etcd is down' }));
      return;
    }
    await gate;
    response.end(listOf(url.pathname.endsWith('/serviceaccounts') ? known : configMaps));
  });
  const lines = [];
  const logger = createLogger({ write: (text) => lines.push(text), level: 'debug' });
  const place = { address: '127.0.0.1', port: 0, metricsPort: 0, namespace: 'eks' };
  const webhook = await startIrsaWebhook({ client, certificate, logger, ...place, ...options });
  onTestFinished(webhook.close);
  if (!gate) await webhook.whenReady();

  const post = (body, init) =>
    fetch(`${webhook.url}/mutate?timeout=10s`, {
      dispatcher,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      ...init,
    });
  const review = async (...args) => (await (await post(reviewOf(...args))).json()).response;
  const get = (path) => fetch(webhook.metricsUrl + path);
  return { webhook, post, review, get, lines };
}

test.each(['v1', 'v1beta1'])('answers a review of %s in that version', async (version) => {
  const { post } = await start();
  const apiVersion = `admission.k8s.io/${version}`;
  const reply = await (await post({ ...reviewOf(podWith()), apiVersion })).json();
  expect(reply).toEqual({
    apiVersion,
    kind: 'AdmissionReview',
    response: { uid: 'uid-1', allowed: true, patchType: 'JSONPatch', patch: expect.any(String) },
  });
  expect(atob(reply.response.patch)).toContain(ROLE);
});

test('until it is synced it is alive, not ready, and gives no pod a guess', async () => {
  let open;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  let found = known[0];
  const { webhook, review, get } = await start({ gate, lookup: () => found, watchConfigMap: true });
  expect([(await get('/healthz')).status, (await get('/readyz')).status]).toEqual([200, 503]);
  expect(atob((await review(podWith())).patch)).toContain(ROLE);
  found = known[1];
  expect((await review(podOf('plain'))).status.message).toMatch(/^irsa-not-ready: /);

  open();
  expect(await webhook.whenReady()).toBe(true);
  expect((await get('/readyz')).status).toBe(200);
  expect(await review(podOf('plain'))).toEqual({ uid: 'uid-1', allowed: true });
});

test('a replica that has never parsed its ConfigMap is not ready, and says why', async () => {
  const metadata = { namespace: 'eks', name: 'pod-identity-webhook' };
  const { review, get } = await start({
    gate: Promise.resolve(),
    lookup: () => known[1],
    watchConfigMap: true,
    configMaps: [{ metadata, data: { config: '{"*/plain": {' } }],
  });
  await vi.waitFor(async () => {
    const metrics = await (await get('/metrics')).text();
    expect(metrics).toMatch(/_service_accounts 2\n.*_config_map_valid 0\n/s);
  }, 10_000);
  expect((await get('/readyz')).status).toBe(503);
  expect((await review(podOf('plain'))).status.message).toMatch(/^irsa-not-ready: .*config:1:/);
});

test("logs the first of a ConfigMap's faulty entries, and counts the rest", async () => {
  const metadata = { namespace: 'eks', name: 'pod-identity-webhook' };
  const config = Array.from({ length: 150 }, (_, n) => `team/a${n}:\n`).join('');
  const { lines } = await start({
    watchConfigMap: true,
    configMaps: [{ metadata, data: { config } }],
  });
  await vi.waitFor(() => expect(lines.join('')).toMatch(/problems\W+150/), 10_000);
  expect(lines.join('').match(/entry is faulty/g)).toHaveLength(100);
});

test('holds only so many large reviews, and serves usual ones meanwhile', async () => {
  let answer;
  const held = new Promise((resolve) => {
    answer = resolve;
  });
  const lookup = vi.fn(() => held);
  const { post, review } = await start({ lookup });
  const large = JSON.stringify(reviewOf(podOf('plain'))).padEnd(3 * 1024 * 1024);
  const first = post(large);
  await vi.waitFor(() => expect(lookup).toHaveBeenCalled(), { timeout: 20_000, interval: 5 });
  const second = await post(large);
  expect([second.status, await second.text()]).toEqual([
    503,
    expect.stringMatching(/^irsa-overloaded: /),
  ]);
  expect((await review(podWith())).allowed).toBe(true);

  answer(known[1]);
  expect([(await first).status, (await post(large)).status]).toEqual([200, 200]);
});

test('when lookups fail it refuses an unknown account, and warns of a plain one', async () => {
  const { review, get } = await start();
  expect(await review(podOf('new'))).toMatchObject({
    allowed: false,
    status: { code: 503, message: expect.stringMatching(/^irsa-lookup-failed: .*etcd is down/) },
  });
  expect(await review(podOf('plain'))).toMatchObject({
    allowed: true,
    warnings: [expect.stringMatching(/^irsa-account-stale: .*team\/plain/)],
  });
  expect((await (await get('/metrics')).text()).split('\n')).toEqual(
    expect.arrayContaining([
      'iamkube_irsa_refusals_total{reason="irsa-lookup-failed"} 1',
      'iamkube_irsa_warnings_total{reason="irsa-account-stale"} 1',
      'iamkube_irsa_lookups_total{result="failed"} 2',
      'iamkube_irsa_service_accounts 2',
      'pod_identity_webhook_used 1',
      'http_request_count{verb="POST",path="/mutate",code="200"} 2',
      'http_request_latencies_count{verb="POST",path="/mutate"} 2',
      '# TYPE http_request_duration_microseconds summary',
      expect.stringMatching(/^http_request_duration_microseconds_sum{verb="POST",.*} [1-9]/),
      'http_request_duration_microseconds_count{verb="POST",path="/mutate"} 2',
    ]),
  );
});

test('admits other operations and kinds unchanged', async () => {
  const { review } = await start();
  for (const request of [{ operation: 'UPDATE' }, { kind: { kind: 'Eviction' } }]) {
    expect(await review(podWith(), request)).toEqual({ uid: 'uid-1', allowed: true });
  }
});

const good = reviewOf(podWith());
// biome-ignore format: a table
test.each([
  ['the body is not a JSON object', 400, '{"a'],
  ['the body is not a JSON object', 400, '['.repeat(250_000)],
  ['over 250000 lists and objects', 400, '['.repeat(250_001)],
  ['the body is not an AdmissionReview', 400, {}],
  ['apiVersion is not', 400, { ...good, apiVersion: 'v2' }],
  ['request.uid is missing', 400, { ...good, request: null }],
  ['request-too-large', 413, ' '.repeat(4 * 1024 * 1024 + 1)],
  ['expected POST', 405, good, { method: 'PUT' }],
  ['expected the Content-Type', 415, good, { headers: { 'content-type': 'text/plain' } }],
])('%s: %i, and it serves on', async (cause, status, body, init = {}) => {
  const { post, review } = await start();
  const reply = await post(body, init);
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(cause)]);
  expect((await review(podWith())).allowed).toBe(true);
});

test.each([
  ['request.object is not a pod', null],
  ['request.namespace is not a namespace', podWith(), { namespace: '..' }],
  ['is not the name of a ServiceAccount', podOf('../secrets/a')],
  ['containers is not a list of objects', podWith({ containers: [null] })],
  ['env is not a list of objects', podWith({ containers: [{ env: {} }] })],
  ['more than 1000 containers', podWith({ containers: Array(1001).fill({}) })],
  ['metadata.labels is not an object', podWith({}, { labels: [] })],
  ['annotations are not all strings', podWith({}, { annotations: { a: 1 } })],
])('refuses a pod: %s', async (cause, pod, request = {}) => {
  const { review } = await start();
  const { allowed, status } = await review(pod, request);
  expect(allowed).toBe(false);
  expect(status.message).toMatch(new RegExp(`^irsa-review-invalid: .*${cause}`));
});

test("logs none of a pod's variables, and no line that a pod wrote", async () => {
  const { post, review, get, lines } = await start();
  const containers = [{ name: 'app', env: [{ name: 'PASSWORD', value: 'hunter2' }] }];
  await post(JSON.stringify(reviewOf(podWith({ containers }))).replace('"hunter2"', 'hunter2'));
  await review(podWith({ containers }, { name: 'a\nforged' }));
  await review(podWith({ containers, serviceAccountName: 'new' }));
  await get('/healthz');
  const log = lines.join('');
  expect(log).toMatch(/review not read.*pod admitted.*pod refused/s);
  expect(log).not.toMatch(/hunter2|^forged/m);
});

test('has no debug handler unless asked', async () => {
  const { get } = await start();
  expect((await get('/debug/alpha/cache')).status).toBe(404);
});

test('serves a mounted certificate once it is replaced, and reports its expiry', async () => {
  const old = await createCertificate({ commonName: 'old', lifetimeMs: 60_000 });
  const files = { certFile: scratchFile('crt', old.cert), keyFile: scratchFile('key', old.key) };
  const { review, get } = await start({ certificate: files });
  const expiry = async () =>
    Number(/^\w+_expiry_timestamp_seconds (\d+)/m.exec(await (await get('/metrics')).text())[1]);
  const before = await expiry();
  await expect(review(podWith())).rejects.toThrow('fetch failed');

  writeFileSync(files.certFile, certificate.cert);
  writeFileSync(files.keyFile, certificate.key);
  await vi.waitFor(async () => expect((await review(podWith())).allowed).toBe(true), 10_000);
  expect(await expiry()).toBeGreaterThan(before);
  expect(await (await get('/metrics')).text()).toMatch(/_broken{kind="serving-certificate".* 0\n/);
});
