import { once } from 'node:events';
import http2 from 'node:http2';
import { connect } from 'node:net';
import { totalmem } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { createCertificate } from '../../pki/certificate.js';
import { CONNECTION_BYTES, markAuthenticated, shareOfMemory } from './allowance.js';
import { clientsOf, eventually } from './clients.fixture.js';
import { sendText } from './http.js';
import { listen } from './listener.js';

const KIB = 1024;
const keyPair = await createCertificate({
  commonName: 'a',
  hosts: ['127.0.0.1'],
  lifetimeMs: 36e5,
});

/** Answers at once, except at /hold, which counts as a sign-in, and at /stall, which does not. */
async function start(allowanceBytes) {
  const logger = { ...silentLogger, warn: vi.fn() };
  function handler(request, response) {
    if (request.url === '/hold') markAuthenticated(request);
    if (request.url === '/') sendText(response, 200, 'ok');
    else response.write('held');
  }
  const options = { address: '127.0.0.1', port: 0, keyPair, handler, logger, allowanceBytes };
  const listener = await listen(options);
  onTestFinished(() => listener.close(0));
  return {
    url: listener.url,
    port: listener.port,
    logger,
    ...clientsOf(listener.url, keyPair.cert),
  };
}

function sessionTo(url, settings) {
  const session = http2.connect(url, { ca: keyPair.cert, settings }).on('error', () => {});
  onTestFinished(() => session.destroy());
  return session;
}

/** The status of the reply, or the error of the stream. */
function outcomeOf(stream) {
  return once(stream, 'response').then(
    ([headers]) => headers[':status'],
    (error) => error.message,
  );
}

test("the allowance follows the container's limit, or else the machine's memory", () => {
  const limit = vi.spyOn(process, 'constrainedMemory');
  onTestFinished(() => limit.mockRestore());
  limit.mockReturnValue(512 * KIB ** 2);
  expect(shareOfMemory(1 / 2)).toBe(256 * KIB ** 2);
  for (const none of [0, undefined, 2 ** 64]) {
    limit.mockReturnValue(none);
    expect(shareOfMemory(1 / KIB)).toBe(totalmem() / KIB);
  }
});

test('a connection without room is closed, with one warning, until another leaves', async () => {
  const { open, call, logger } = await start(2 * CONNECTION_BYTES);
  const [first, second] = [await open('HTTP/1.1', '/hold'), await open('HTTP/1.1', '/hold')];
  for (const protocol of ['HTTP/1.1', 'HTTP/2'])
    await expect(call(protocol, '/')).rejects.toThrow();
  expect(logger.warn.mock.calls).toEqual([
    ['callers turned away', expect.objectContaining({ reason: 'listener-full' })],
  ]);

  first.stream.destroy();
  await eventually(async () => expect((await call('HTTP/1.1', '/')).body).toBe('ok'));
  expect(second.stream.destroyed).toBe(false);
});

test.each([
  ['declared', { 'content-length': 60_000 }],
  ['chunked', { 'transfer-encoding': 'chunked' }],
])('a large %s HTTP/1.1 body needs room of its own', async (_, headers) => {
  const post = { method: 'POST', headers, body: 'x'.repeat(60_000) };
  const tight = await start(CONNECTION_BYTES + 100 * KIB);
  await expect(tight.call('HTTP/1.1', '/', post)).rejects.toThrow();

  const { call } = await start(CONNECTION_BYTES + 128 * KIB);
  for (let round = 0; round < 3; round++) {
    await eventually(async () => expect((await call('HTTP/1.1', '/', post)).body).toBe('ok'));
  }
});

test('a pipelined request needs room while it waits, and gives it back however it ends', async () => {
  const get = (path) => `GET ${path} HTTP/1.1\r\nHost: x\r\n\r\n`;
  await (await start(CONNECTION_BYTES)).raw(get('/hold') + get('/')).closed;

  const { raw } = await start(CONNECTION_BYTES + 40 * KIB);
  await raw(get('/hold') + get('/').repeat(2)).closed;
  const answered = (wire) => wire.received.split('200 OK').length - 1;
  let wire;
  // The server may see the next connection before it has seen the last one close.
  await eventually(async () => {
    wire = raw(get('/').repeat(2));
    await Promise.race([once(wire.socket, 'data'), wire.closed]);
    expect(answered(wire)).toBeGreaterThan(0);
  });
  await eventually(() => expect(answered(wire)).toBe(2));
  wire.socket.write(get('/').repeat(2));
  await eventually(() => expect(answered(wire)).toBe(4));
});

test.each([
  ['plain', {}, 7],
  ['large headers', { big: 'x'.repeat(30_000) }, 2],
  ['a body', { ':method': 'POST' }, 1],
])('HTTP/2 streams are charged by what they hold: %s', async (_, headers, room) => {
  const session = sessionTo((await start(CONNECTION_BYTES + 256 * KIB)).url);
  const begin = () => session.request({ ':path': '/hold', ...headers });
  const held = Array.from({ length: room }, begin);
  expect(await Promise.all(held.map(outcomeOf))).toEqual(Array(room).fill(200));
  expect(await outcomeOf(begin())).toContain('REFUSED_STREAM');
  expect(held.filter(({ closed }) => closed)).toEqual([]);
});

test('a finished HTTP/2 stream gives its room back', async () => {
  const session = sessionTo((await start(CONNECTION_BYTES + 128 * KIB)).url);
  for (let round = 0; round < 20; round++) {
    const stream = session.request({ ':path': '/' }).resume();
    const [status] = await Promise.all([outcomeOf(stream), once(stream, 'close')]);
    expect(status).toBe(200);
  }
});

/** A TCP connection that says nothing. */
async function idle(port) {
  const socket = connect(port, '127.0.0.1')
    .on('error', () => {})
    .resume();
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  return socket;
}

test.each(['HTTP/1.1', 'HTTP/2'])(
  'idle connections give way, oldest first, but not one that signed in over %s',
  async (protocol) => {
    const { open, call, port } = await start(4 * CONNECTION_BYTES + 80 * KIB);
    const member = await open(protocol, '/hold');
    const flood = [];
    for (let count = 0; count < 6; count++) flood.push(await idle(port));
    expect((await call(protocol, '/')).body).toBe('ok');
    await eventually(() =>
      expect(flood.map(({ destroyed }) => destroyed)).toEqual([
        true,
        true,
        true,
        true,
        false,
        false,
      ]),
    );
    expect(member.stream.destroyed).toBe(false);
  },
);

test('a connection in use outlasts later ones that are idle, though it has no credential', async () => {
  const { url, port } = await start(3 * CONNECTION_BYTES + 40 * KIB);
  const session = sessionTo(url);
  await once(session, 'connect');
  for (let count = 0; count < 6; count++) {
    await idle(port);
    const stream = session.request({ ':path': '/' }).resume();
    expect(await Promise.all([outcomeOf(stream), once(stream, 'close')])).toEqual([200, []]);
  }
});

test('stalled HTTP/2 POSTs give way to a newcomer, and cannot push it out', async () => {
  const { url, call } = await start(2 * CONNECTION_BYTES + 350 * KIB);
  const stall = (session) =>
    outcomeOf(session.request({ ':path': '/stall', ':method': 'POST' }).on('error', () => {}));
  const first = sessionTo(url);
  expect([await stall(first), await stall(first)]).toEqual([200, 200]);
  const newcomer = sessionTo(url);
  await once(newcomer, 'remoteSettings');
  expect(await stall(first)).toContain('REFUSED_STREAM');
  expect(await outcomeOf(newcomer.request({ ':path': '/hold' }))).toBe(200);
  await eventually(() => expect(first.destroyed).toBe(true));

  const second = sessionTo(url);
  expect(await stall(second)).toBe(200);
  expect((await call('HTTP/2', '/')).body).toBe('ok');
  expect(newcomer.destroyed).toBe(false);
});

test('stalled requests push out each other, and not a caller who has only just connected', async () => {
  const { url, port } = await start(3 * CONNECTION_BYTES + 2048 * KIB);
  const newcomer = await idle(port);
  const stall = (session) =>
    Array.from({ length: 10 }, () =>
      outcomeOf(session.request({ ':path': '/stall', ':method': 'POST' }).on('error', () => {})),
    );
  const first = sessionTo(url);
  expect(await Promise.all(stall(first))).toEqual(Array(10).fill(200));
  expect(await Promise.all(stall(sessionTo(url)))).toEqual(Array(10).fill(200));
  await eventually(() => expect(first.destroyed).toBe(true));
  expect(newcomer.destroyed).toBe(false);
});
