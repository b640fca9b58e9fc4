import { on, once } from 'node:events';
import http2 from 'node:http2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { createCertificate } from '../../pki/certificate.js';
import { clientsOf, eventually } from './clients.fixture.js';
import { listen } from './listener.js';

vi.mock('./limits.js', async (original) => ({ ...(await original()), IDLE_MS: 1000 }));

const keyPair = await createCertificate({
  commonName: 'a',
  hosts: ['127.0.0.1'],
  lifetimeMs: 36e5,
});

const [DATA, HEADERS, SETTINGS] = [0, 1, 4];
const frame = (type, flags, stream, payload = '') =>
  String.fromCharCode(0, 0, payload.length, type, flags, 0, 0, 0, stream) + payload;
/** The preface, both halves of the exchange of settings, and `GET https://x/` on stream 1. */
const GET = [
  'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n',
  frame(SETTINGS, 0, 0),
  frame(SETTINGS, 1, 0),
  frame(HEADERS, 5, 1, '\x82\x87\x84\x01\x01x'),
].join('');

async function start(reply) {
  const seen = { closed: false };
  function handler(_, response) {
    response.on('close', () => {
      seen.closed = true;
    });
    reply(response);
  }
  const options = { address: '127.0.0.1', port: 0, keyPair, handler, logger: silentLogger };
  const { url, close } = await listen(options);
  onTestFinished(() => close(0));
  return { url, seen, ...clientsOf(url, keyPair.cert, { ALPNProtocols: ['h2'] }) };
}

test('a client that broke the protocol and left does not hold its reply open', async () => {
  const { raw, seen } = await start((response) => response.write('begun'));
  const wire = raw(GET);
  await eventually(() => expect(wire.received).toContain('begun'));
  wire.socket.end(frame(DATA, 0, 0, 'for no stream'), 'latin1');
  await eventually(() => expect(seen.closed).toBe(true));
});

test('a client may send 1 MiB on a connection before the server has read any of it', async () => {
  const { url } = await start((response) => response.end());
  const session = http2.connect(url, { ca: keyPair.cert });
  onTestFinished(() => session.destroy());
  await once(session.request({ ':path': '/' }).resume(), 'end');
  expect(session.state.remoteWindowSize).toBe(1024 * 1024);
});

test('a quiet watch outlasts the idle limit for as long as its client answers', async () => {
  const { url, seen } = await start((response) => response.write('begun'));
  const session = http2.connect(url, { ca: keyPair.cert });
  onTestFinished(() => session.destroy());
  session.request({ ':path': '/' }).resume();
  const questions = on(session, 'remoteSettings');
  for (let count = 0; count < 4; count++) await questions.next();
  expect(seen.closed).toBe(false);
});

test.each(['write', 'end'])(
  'a stream that is reset without an error closes, while its %s still waits',
  async (method) => {
    const { url, seen } = await start((response) => response[method]('x'.repeat(1_000_000)));
    const session = http2.connect(url, { ca: keyPair.cert });
    onTestFinished(() => session.destroy());
    const stream = session.request({ ':path': '/' });
    await once(stream, 'readable');
    stream.close();
    await eventually(() => expect(seen.closed).toBe(true));
  },
);
