import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { runCli } from '../../../test-support/cli.js';
import { Sources } from '../../config/sources.js';
import { createLogger } from '../../core/log.js';
import { Origin } from '../../http/client/origin.js';
import { createCertificate } from '../../pki/certificate.js';
import { ADMIN, reviewOf } from './guard.fixture.js';
import { startGuard } from './server.js';

const GOOD = { data: { mapRoles: ADMIN } };
let log = '';
let guard;
let origin;

beforeAll(async () => {
  const address = '127.0.0.1';
  const keyPair = await createCertificate({
    commonName: 'guard',
    hosts: [address],
    lifetimeMs: 1e6,
  });
  const logger = createLogger({
    write: (lines) => {
      log += lines;
    },
  });
  guard = await startGuard({
    rules: {},
    serving: { address, port: 0, keyPair },
    operations: { address, port: 0 },
    sources: new Sources(logger),
    logger,
  });
  origin = new Origin(new URL(guard.url), { env: {}, tls: { ca: keyPair.cert } });
});
afterAll(() => origin.close());

async function post(body, options) {
  const reply = await origin.exchange({
    method: 'POST',
    path: '/validate?timeout=5s',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    timeoutMs: 30_000,
    maxReplyBytes: 65_536,
    ...options,
  });
  return { status: reply.status, text: reply.body.toString() };
}
const get = (path) => fetch(guard.operationsUrl + path);

test('a refusal is logged with its writer, and counted unless it is a dry run', async () => {
  for (const dryRun of [false, true]) {
    const { text } = await post(reviewOf(GOOD, null, { dryRun }));
    expect(JSON.parse(text).response).toMatchObject({
      uid: 'uid-1',
      allowed: false,
      status: { code: 400 },
    });
  }
  const metrics = await (await get('/metrics')).text();
  expect(metrics).toContain('iamkube_guard_changes_total{outcome="refused"} 1\n');
  expect(metrics).toContain('iamkube_guard_request_seconds_count{code="200"} 2\n');
  await vi.waitFor(() => expect(log).toMatch(/user=alice .*outcome=refused .*guard-deletion/));
});

test('another kind of object is admitted', async () => {
  const { text } = await post(reviewOf(GOOD, null, { kind: { kind: 'Secret' } }));
  expect(JSON.parse(text).response).toEqual({ uid: 'uid-1', allowed: true });
});

test('brackets in the text do not keep a review from being read', async () => {
  const { text } = await post(reviewOf(GOOD, { data: { mapRoles: `"\\"${'['.repeat(300_000)}` } }));
  expect(JSON.parse(text).response.status.message).toContain('mapping-syntax');
});

// An HTTP error leaves the write to the failure policy, where a refusal could not be overridden.
test.each([
  [400, 'guard-review-invalid: the body is not an AdmissionReview', {}],
  [400, '"request.object.data.mapRoles" is malformed', reviewOf(GOOD, { data: { mapRoles: 1 } })],
  [400, 'neither object nor oldObject', reviewOf(null, null)],
  [400, 'over 250000 lists', ['\\', Array(300_000).fill([]), '"']],
  [405, 'expected POST', {}, { method: 'PUT' }],
  [413, 'request-too-large', 'a'.repeat(8 * 1024 * 1024)],
  [404, 'not found', {}, { path: '/metrics' }],
])('answers %i with %s', async (status, text, body, options) => {
  expect(await post(body, options)).toEqual({ status, text: expect.stringContaining(text) });
});

test.each([
  ['', 'give both --tls-cert-file'],
  ['--tls-secret a/b --tls-host h', 'together'],
  ['--tls-secret a/b --tls-host h --webhook-config c --cert-dir d', 'no certificate files'],
  ['--revocation-configmap revoked', 'Expected namespace/name'],
])('iamkube guard %s is wrong usage', async (flags, message) => {
  const result = await runCli(['guard', ...flags.split(' ').filter(Boolean)]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('it serves on, unready, while it stops', async () => {
  expect((await get('/readyz')).status).toBe(200);
  const closed = guard.close({ delayMs: 2000, drainMs: 0 });
  expect((await get('/readyz')).status).toBe(503);
  expect((await post(reviewOf(null, GOOD))).status).toBe(200);
  await closed;
});
