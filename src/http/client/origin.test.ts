import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { SingleFlight } from '../../core/single-flight.js';
import { createCertificate } from '../../pki/certificate.js';
import { listen } from '../server/listener.js';
import { Origin } from './origin.js';

const pairFor = (host) =>
  createCertificate({ commonName: 'x', hosts: [host], lifetimeMs: 60_000_000 });
const [byAddress, byName] = [await pairFor('127.0.0.1'), await pairFor('api.test')];

async function start(
  handler,
  { keyPair = byAddress, tls = { ca: keyPair.cert }, ...options } = {},
) {
  const logger = silentLogger;
  const listener = await listen({ address: '127.0.0.1', port: 0, keyPair, handler, logger });
  const origin = new Origin(new URL(listener.url), { env: {}, tls, ...options });
  onTestFinished(() => Promise.all([origin.close(), listener.close(0)]));
  const get = (options) =>
    origin.exchange({ path: '/', timeoutMs: 20_000, maxReplyBytes: 10, ...options });
  return { get, origin, listener };
}
const ok = (_, response) => response.end('ok');

test('bounds the size of a reply', async () => {
  const { get } = await start(({ url }, response) => response.end('x'.repeat(url.slice(1))));
  expect((await get({ path: '/10' })).body).toHaveLength(10);
  await expect(get({ path: '/11' })).rejects.toMatchObject({ code: 'reply-too-large' });
});

test('bounds the time of a reply that has begun, and hangs up', async () => {
  let reply;
  const { get } = await start((_, response) => {
    reply = response;
    response.write('x');
  });
  await expect(get({ timeoutMs: 500 })).rejects.toMatchObject({ code: 'reply-timeout' });
  await vi.waitFor(() => expect(reply?.destroyed).not.toBe(false), 20_000);
});

test('closes an unused connection, even if the server offers to keep it longer', async () => {
  let closed;
  const handler = ({ socket }, response) => {
    closed = once(socket, 'close');
    response.end();
  };
  const { get } = await start(handler, { idleMs: 50 });
  expect((await get()).headers['keep-alive']).toBe('timeout=120');
  await closed;
});

test('counts each connection once as it opens, and once as it closes', async () => {
  const changes = [];
  const onConnectionsChanged = (change) => changes.push(change);
  const { get } = await start(ok, { idleMs: 500, onConnectionsChanged });
  await Promise.all([get(), get()]);
  await vi.waitFor(() => expect(changes.toSorted()).toEqual([-1, -1, 1, 1]), 20_000);
});

test('does not follow a redirect', async () => {
  const handler = vi.fn((_, response) => response.writeHead(302, { location: '/other' }).end());
  expect((await (await start(handler)).get()).status).toBe(302);
  expect(handler).toHaveBeenCalledOnce();
});

test('checks a certificate against the URL or the server name, never the Host header', async () => {
  const headers = { host: 'api.test' };
  expect((await (await start(ok)).get({ headers })).status).toBe(200);
  const wrong = await start(ok, { keyPair: byName });
  await expect(wrong.get({ headers })).rejects.toThrow('does not match');
  await expect(wrong.origin.multiplexer.get('/', {})).rejects.toThrow('does not match');
  const named = await start(ok, {
    keyPair: byName,
    tls: { ca: byName.cert, servername: 'api.test' },
  });
  expect((await named.get()).status).toBe(200);
});

test('refuses an unknown CA, whatever NODE_TLS_REJECT_UNAUTHORIZED says', async () => {
  vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  onTestFinished(() => vi.unstubAllEnvs());
  const { get, origin, listener } = await start(ok, { tls: {} });
  await expect(get()).rejects.toThrow('self-signed');
  await expect(origin.multiplexer.get('/', {})).rejects.toThrow('self-signed');
  const throughProxy = await start(ok, { proxy: new URL(listener.url) });
  await expect(throughProxy.get()).rejects.toThrow('self-signed');
});

test('names a client key that is not PEM', async () => {
  const tls = { cert: byName.cert, key: 'junk' };
  expect(() => new Origin(new URL('https://127.0.0.1'), { env: {}, tls })).toThrow(
    'not a PEM pair',
  );
});

test('tunnels through a proxy, with repeated headers kept apart', async () => {
  const targets = [];
  const relay = createServer().on('connect', ({ url }, near) => {
    targets.push(url);
    const far = connect(url.split(':')[1], '127.0.0.1').on('error', () => {});
    near.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  const proxy = new URL(`http://127.0.0.1:${relay.address().port}`);
  const handler = (request, response) => response.end(request.headersDistinct.group.join('|'));
  const { get, origin, listener } = await start(handler, { proxy });
  expect(`${(await get({ headers: { group: ['a', 'b'] } })).body}`).toBe('a|b');
  expect(targets).toEqual([`127.0.0.1:${listener.port}`]);
  expect(origin.multiplexer).toBeUndefined();
});

test('concurrent callers share one call, and a failure is not kept', async () => {
  const flights = new SingleFlight();
  const call = vi.fn().mockRejectedValueOnce(new Error('down')).mockResolvedValue('up');
  const outcomes = await Promise.allSettled([flights.run('k', call), flights.run('k', call)]);
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  expect(await flights.run('k', call)).toBe('up');
  expect(call).toHaveBeenCalledTimes(2);
});
