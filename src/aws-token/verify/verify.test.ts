import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  afterAll,
  beforeAll,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from 'vitest';
import { tokenFor, urlOf } from '../../../test-support/aws-token.js';
import { scratchFile } from '../../../test-support/scratch.js';
import { createCertificate } from '../../pki/certificate.js';
import { startSts } from '../../sandbox/sts/server.js';
import { createTokenVerifier } from './verify.js';

const SESSION = 'arn:aws:sts::111122223333:assumed-role/Admin/kai@example.com';
const MINUTE = 60_000;

let sts;
let session;
beforeAll(async () => {
  sts = await startSts();
  session = sts.credentialsFor(SESSION);
});
beforeEach(() => {
  Object.assign(sts, { fault: undefined, delayMs: 0, clockOffsetMs: 0 });
  sts.calls.length = 0;
});
afterAll(() => sts.close());

function verifierWith(options = {}) {
  const verifier = createTokenVerifier({
    clusterId: 'demo',
    stsEndpoint: sts.url,
    env: {},
    ...options,
  });
  onTestFinished(() => verifier.close());
  return verifier;
}
const outcome = (result) =>
  result.kind === 'verified' ? 'verified' : `${result.kind} ${result.reason.code}`;
const distinctTokens = (count) =>
  Array.from({ length: count }, (_, index) =>
    tokenFor(session, { nowMs: Date.now() - index * 2000 }),
  );

describe('identities', () => {
  test.each([
    [SESSION, 'arn:aws:iam::111122223333:role/Admin', /^AROA\w+$/, 'kai@example.com'],
    ['arn:aws:iam::111122223333:user/staff/dana', undefined, /^AIDA\w+$/, ''],
    ['arn:aws:sts::111122223333:federated-user/Bob', undefined, /^111122223333:Bob$/, ''],
    ['arn:aws:iam::111122223333:root', undefined, /^111122223333$/, ''],
  ])('%s', async (arn, canonicalArn, userId, sessionName) => {
    const credentials = sts.credentialsFor(arn);
    const { identity } = await verifierWith().verify(tokenFor(credentials));
    expect(identity).toEqual({
      arn,
      canonicalArn: canonicalArn ?? arn,
      accountId: '111122223333',
      userId: expect.stringMatching(userId),
      sessionName,
      accessKeyId: credentials.accessKeyId,
      stsHost: 'sts.us-east-1.amazonaws.com',
    });
  });

  test.each([
    ['aws', 'us-east-1', 'sts.amazonaws.com'],
    ['aws', 'us-west-2', 'sts-fips.us-west-2.api.aws'],
    ['aws-cn', 'cn-north-1', 'sts.cn-north-1.amazonaws.com.cn'],
    ['aws-us-gov', 'us-gov-west-1', 'sts.us-gov-west-1.amazonaws.com'],
  ])('%s: the signed Host %s %s reaches STS', async (partition, region, host) => {
    const credentials = sts.credentialsFor(`arn:${partition}:iam::111122223333:user/dana`);
    const result = await verifierWith({ partition }).verify(
      tokenFor(credentials, { region, host }),
    );
    expect(outcome(result)).toBe('verified');
    expect(sts.calls).toMatchObject([{ host }]);
  });
});

describe('refusals', () => {
  test.each([
    ['another cluster', () => tokenFor(session, { clusterId: 'other' }), 'sts-signature-mismatch'],
    [
      'a wrong secret',
      () => tokenFor({ ...session, secretAccessKey: 'x' }),
      'sts-signature-mismatch',
    ],
    ['an unknown key', () => tokenFor(), 'sts-key-unknown'],
    [
      'a lost session token',
      () => tokenFor({ ...session, sessionToken: undefined }),
      'sts-key-unknown',
    ],
    [
      'an expired session',
      () => tokenFor(sts.credentialsFor(SESSION, { lifetimeMs: 0 })),
      'sts-credentials-expired',
    ],
  ])('STS refuses %s', async (_, make, code) => {
    const token = make();
    const result = await verifierWith().verify(token);
    expect(outcome(result)).toBe(`denied ${code}`);
    expect(JSON.stringify(result)).not.toContain(urlOf(token).slice(-64));
    expect(JSON.stringify(result)).not.toContain(session.sessionToken);
  });

  test("STS's clock disagrees with ours", async () => {
    sts.clockOffsetMs = 16 * MINUTE;
    expect(outcome(await verifierWith().verify(tokenFor(session)))).toBe('denied sts-clock-skew');
  });

  test.each([
    ['token-expired', { nowMs: Date.now() - 15 * MINUTE }],
    ['token-not-yet-valid', { nowMs: Date.now() + 30 * MINUTE }],
    ['token-partition-mismatch', { region: 'us-gov-west-1' }],
    ['token-host-invalid', { host: 'sts.s3.amazonaws.com' }],
  ])('%s needs no call', async (code, options) => {
    expect(outcome(await verifierWith().verify(tokenFor(session, options)))).toBe(`denied ${code}`);
    expect(sts.calls).toEqual([]);
  });

  test.each([
    [{ clusterId: '' }, 'cluster ID'],
    [{ clusterId: 'a\r\nb: c' }, 'cluster ID'],
    [{ partition: 'aws-moon' }, 'unknown partition'],
    [{ cacheTtlMs: Number.NaN }, 'cacheTtlMs'],
    [{ maxInFlight: 0 }, 'maxInFlight'],
    [{ maxQueued: -1 }, 'maxQueued'],
    [{ stsEndpoint: 'http://sts.example.com' }, 'must use https'],
    [{ stsEndpoint: 'https://sts.example.com/path' }, 'must be https://HOST'],
    [{ stsEndpoint: '' }, 'must be https://HOST'],
    [{ env: { AWS_CA_BUNDLE: '/no/such/file' } }, 'no such file'],
  ])('the options %j are refused at once', (options, message) => {
    expect(() => verifierWith(options)).toThrow(message);
  });
});

describe('the cache', () => {
  test('concurrent and repeated uses share one call, until the time is up', async () => {
    let nowMs = Date.now();
    const verifier = verifierWith({ now: () => nowMs });
    const token = tokenFor(session);
    await Promise.all([verifier.verify(token), verifier.verify(token)]);
    nowMs += 29_999;
    expect(outcome(await verifier.verify(token))).toBe('verified');
    expect(sts.calls).toHaveLength(1);
    nowMs += 1;
    await verifier.verify(token);
    expect(sts.calls).toHaveLength(2);
  });

  test('never outlives the token', async () => {
    let nowMs = Date.now();
    const verifier = verifierWith({ now: () => nowMs, cacheTtlMs: 60 * MINUTE });
    const token = tokenFor(session, { nowMs });
    expect(outcome(await verifier.verify(token))).toBe('verified');
    nowMs += 15 * MINUTE;
    expect(outcome(await verifier.verify(token))).toBe('denied token-expired');
  });

  test('a token that differs only in its signature is not a hit', async () => {
    const verifier = verifierWith();
    const nowMs = Date.now();
    await verifier.verify(tokenFor(session, { nowMs }));
    const forged = tokenFor({ ...session, secretAccessKey: 'guess' }, { nowMs });
    expect(outcome(await verifier.verify(forged))).toBe('denied sts-signature-mismatch');
  });

  test('with a time of 0, a deactivated key stops at once', async () => {
    const credentials = sts.credentialsFor(SESSION);
    const verifier = verifierWith({ cacheTtlMs: 0 });
    const token = tokenFor(credentials);
    expect(outcome(await verifier.verify(token))).toBe('verified');
    sts.deactivate(credentials.accessKeyId);
    expect(outcome(await verifier.verify(token))).toBe('denied sts-key-unknown');
  });

  test('a refusal is kept only briefly', async () => {
    let nowMs = Date.now();
    const verifier = verifierWith({ now: () => nowMs });
    const token = tokenFor();
    await verifier.verify(token);
    await verifier.verify(token);
    expect(sts.calls).toHaveLength(1);
    nowMs += 3000;
    await verifier.verify(token);
    expect(sts.calls).toHaveLength(2);
  });
});

describe('trouble with STS', () => {
  test.each([
    ['throttle', 'sts-throttled', 3],
    ['error', 'sts-failed', 3],
    ['reset', 'sts-unreachable', 3],
    ['junk', 'sts-reply-invalid', 1],
    ['oversized', 'sts-reply-invalid', 1],
  ])('%s is unavailable, and is not remembered', async (fault, code, attempts) => {
    const seen = [];
    const verifier = verifierWith({ onStsCall: (call) => seen.push(call) });
    const token = tokenFor(session);
    sts.fault = fault;
    expect(outcome(await verifier.verify(token))).toBe(`unavailable ${code}`);
    expect(seen).toHaveLength(attempts);
    expect(seen[0]).toMatchObject({ region: 'us-east-1', throttled: fault === 'throttle' });
    sts.fault = undefined;
    expect(outcome(await verifier.verify(token))).toBe('verified');
  });

  test('one failure is retried away', async () => {
    sts.fault = 'error';
    const verifier = verifierWith({ onStsCall: () => Object.assign(sts, { fault: undefined }) });
    expect(outcome(await verifier.verify(tokenFor(session)))).toBe('verified');
  });

  test('a hang times out, in the queue too, and the overflow is refused', async () => {
    const verifier = verifierWith({ timeoutMs: 600, maxInFlight: 2, maxQueued: 1 });
    sts.fault = 'hang';
    const results = await Promise.all(distinctTokens(4).map((token) => verifier.verify(token)));
    expect(results.map(outcome)).toEqual([
      ...Array(3).fill('unavailable sts-timeout'),
      'unavailable sts-overloaded',
    ]);
  });

  test('calls to a slow STS run side by side, far past the limit of a silent host', async () => {
    const held = [];
    let isOpen = true;
    const slow = createServer((_, response) => {
      held.push(() => response.writeHead(403).end('<Code>InvalidClientTokenId</Code>'));
      if (isOpen || held.length === 300) for (const answer of held.splice(0)) answer();
    });
    await once(slow.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void slow.close());
    const stsEndpoint = `http://127.0.0.1:${slow.address().port}`;
    const verifier = verifierWith({ stsEndpoint, timeoutMs: 60_000 });
    await verifier.verify(tokenFor());
    isOpen = false;
    const results = await Promise.all(distinctTokens(300).map((token) => verifier.verify(token)));
    expect(new Set(results.map(outcome))).toEqual(new Set(['denied sts-key-unknown']));
  });

  test.each([
    [true, 'verified'],
    [false, 'unavailable sts-overloaded'],
  ])(
    'with a full queue, a recent caller for whom isExpected is %s is %s',
    async (isExpected, expected) => {
      const verifier = verifierWith({ maxInFlight: 1, maxQueued: 2, isExpected: () => isExpected });
      const [earlier, renewed] = distinctTokens(2);
      await verifier.verify(earlier);
      const junk = ['A', 'B', 'C'].map((accessKeyId) =>
        tokenFor({ accessKeyId, secretAccessKey: 'x' }),
      );
      const results = await Promise.all([...junk, renewed].map((token) => verifier.verify(token)));
      expect(outcome(results[3])).toBe(expected);
    },
  );

  test('queued calls get their turn', async () => {
    const verifier = verifierWith({ maxInFlight: 2 });
    const results = await Promise.all(distinctTokens(20).map((token) => verifier.verify(token)));
    expect(new Set(results.map(outcome))).toEqual(new Set(['verified']));
  });
});

describe('reaching STS', () => {
  let secure;
  let caFile;
  let token;
  beforeAll(async () => {
    const hosts = ['127.0.0.1', 'sts.us-east-1.amazonaws.com'];
    const keyPair = await createCertificate({
      commonName: 'sts',
      hosts,
      isCa: true,
      lifetimeMs: 60 * MINUTE,
    });
    secure = await startSts({ keyPair });
    caFile = scratchFile('ca.pem', keyPair.cert);
    token = tokenFor(secure.credentialsFor(SESSION));
  });
  afterAll(() => secure.close());

  /** A proxy that sends every tunnel to the sandbox, whichever host was asked for. */
  async function startProxy(to = secure.url) {
    const asked = [];
    const proxy = createServer().on('connect', (request, near) => {
      asked.push(request.url);
      const far = connect(new URL(to).port, '127.0.0.1');
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      near
        .on('error', () => {})
        .pipe(far.on('error', () => {}))
        .pipe(near);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    return { asked, url: `http://127.0.0.1:${proxy.address().port}` };
  }

  test('an endpoint needs a trusted certificate', async () => {
    const stsEndpoint = secure.url;
    expect(outcome(await verifierWith({ stsEndpoint }).verify(token))).toBe(
      'unavailable sts-untrusted',
    );
    const trusting = verifierWith({ stsEndpoint, env: { AWS_CA_BUNDLE: caFile } });
    expect(outcome(await trusting.verify(token))).toBe('verified');
  });

  test('HTTPS_PROXY is used, and endpoint variables are not', async () => {
    const proxy = await startProxy();
    const env = { HTTPS_PROXY: proxy.url, AWS_CA_BUNDLE: caFile, AWS_ENDPOINT_URL_STS: sts.url };
    expect(outcome(await verifierWith({ stsEndpoint: undefined, env }).verify(token))).toBe(
      'verified',
    );
    expect(proxy.asked).toEqual(['sts.us-east-1.amazonaws.com:443']);
    expect(sts.calls).toEqual([]);
  });

  /** Passes its first connection on to the sandbox, and leaves later ones in their handshake. */
  async function startStallingRelay() {
    const sockets = [];
    const relay = createTcpServer((near) => {
      if (sockets.push(near.on('error', () => {})) > 1) return;
      const far = connect(new URL(secure.url).port, '127.0.0.1').on('error', () => {});
      near.pipe(far).pipe(near);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      relay.close();
      for (const socket of sockets) socket.destroy();
    });
    return { sockets, url: `https://127.0.0.1:${relay.address().port}` };
  }

  test.each(['directly', 'through a proxy'])(
    'a burst opens 32 connections at once %s, and its other calls share the open ones',
    async (route) => {
      const relay = await startStallingRelay();
      const HTTPS_PROXY = route === 'directly' ? undefined : (await startProxy(relay.url)).url;
      const verifier = verifierWith({
        stsEndpoint: HTTPS_PROXY ? undefined : relay.url,
        env: { HTTPS_PROXY, AWS_CA_BUNDLE: caFile },
        timeoutMs: 90_000,
      });
      expect(outcome(await verifier.verify(token))).toBe('verified');
      await sleep(0);
      const outcomes = [];
      for (let n = 0; n < 100; n++) {
        const credentials = secure.credentialsFor(`${SESSION}${n}`);
        void verifier.verify(tokenFor(credentials)).then((it) => outcomes.push(outcome(it)));
      }
      await vi.waitFor(() => {
        expect(outcomes).toEqual(Array(100 - 32).fill('verified'));
        expect(relay.sockets).toHaveLength(1 + 32);
      }, 20_000);
    },
  );

  test("a certificate for another host than the token's is refused", async () => {
    const env = { HTTPS_PROXY: (await startProxy()).url, AWS_CA_BUNDLE: caFile };
    const elsewhere = tokenFor(secure.credentialsFor(SESSION), { region: 'eu-west-1' });
    const result = await verifierWith({ stsEndpoint: undefined, env }).verify(elsewhere);
    expect(outcome(result)).toBe('unavailable sts-untrusted');
  });

  test.each([
    '{"Error":{"Code":"SignatureDoesNotMatch","Message":"Credential should be scoped to a valid region. "}}',
    "<Code>SignatureDoesNotMatch</Code><Message>Credential should be scoped to a valid region, not 'eu-west-1'. </Message>",
  ])("an endpoint of another region is not the key's fault (%#)", async (body) => {
    const regional = createServer((_, response) => response.writeHead(403).end(body));
    await once(regional.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void regional.close());
    const verifier = verifierWith({ stsEndpoint: `http://127.0.0.1:${regional.address().port}` });
    const result = await verifier.verify(tokenFor(session, { region: 'eu-west-1' }));
    expect(outcome(result)).toBe('denied sts-region-mismatch');
    expect(result.reason.message).toContain('signed for eu-west-1');
  });

  test('a redirect is not followed', async () => {
    const redirector = createServer((request, response) =>
      response.writeHead(307, { location: sts.url + request.url }).end(),
    );
    await once(redirector.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void redirector.close());
    const verifier = verifierWith({ stsEndpoint: `http://127.0.0.1:${redirector.address().port}` });
    expect(outcome(await verifier.verify(tokenFor(session)))).toBe('unavailable sts-reply-invalid');
    expect(sts.calls).toEqual([]);
  });
});
