import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratchDir } from '../../../test-support/scratch.js';
import { silentLogger } from '../../core/log.js';
import { createCertificate } from '../../pki/certificate.js';
import { clientsOf, eventually } from './clients.fixture.js';
import { readBody, sendText } from './http.js';
import { listen } from './listener.js';

const newPair = (commonName) =>
  createCertificate({ commonName, hosts: ['127.0.0.1'], lifetimeMs: 3_600_000 });
const keyPair = await newPair('first');

async function start(options) {
  const logger = { ...silentLogger, error: vi.fn() };
  const handler = (request, response) => sendText(response, 200, request.httpVersion);
  const listener = await listen({
    address: '127.0.0.1',
    port: 0,
    keyPair,
    handler,
    logger,
    ...options,
  });
  onTestFinished(() => listener.close(0));
  return { listener, logger, ...clientsOf(listener.url, keyPair.cert) };
}

const echoLength = (maxBytes) => (request, response) =>
  readBody(request, maxBytes).then(
    (body) => sendText(response, 200, `${body.length}`),
    (error) => sendText(response, 400, error.code),
  );

async function handshake({ port }, options) {
  const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  const result = { name: socket.getPeerCertificate().subject.CN, alpn: socket.alpnProtocol };
  socket.destroy();
  return result;
}

describe.each([
  ['HTTP/1.1', '1.1'],
  ['HTTP/2', '2.0'],
])('over %s', (protocol, version) => {
  test('serves a request', async () => {
    const { call } = await start();
    expect(await call(protocol, '/')).toMatchObject({ status: 200, body: version });
  });

  test('a handler that throws gives a bare 500, or a broken reply once it has begun', async () => {
    const handler = async ({ url }, response) => {
      if (url === '/late') await new Promise((resolve) => response.write('half', resolve));
      throw new Error('the cause');
    };
    const { call, logger } = await start({ handler });
    expect(await call(protocol, '/')).toMatchObject({ status: 500, body: 'internal error\n' });
    expect(logger.error.mock.calls[0][1]).toMatchObject({ error: 'the cause' });
    await expect(call(protocol, '/late')).rejects.toThrow();
  });

  test('reads a body up to its limit', async () => {
    const { call } = await start({ handler: echoLength(1000) });
    const post = async (size) =>
      (await call(protocol, '/', { method: 'POST', body: 'x'.repeat(size) })).body;
    expect([await post(1000), await post(1001)]).toEqual(['1000', 'request-too-large']);
  });

  test.each([
    ['while it is read', async () => {}],
    ['before it is asked for', (response) => once(response, 'close')],
  ])('does not take a body for whole that was broken off %s', async (_, wait) => {
    let outcome;
    const handler = (request, response) => {
      outcome = wait(response).then(() => readBody(request, 1000).catch(({ code }) => code));
    };
    const { begin } = await start({ handler });
    const request = begin(protocol, '/', { method: 'POST' }).on('error', () => {});
    request.write('half');
    await eventually(() => expect(outcome).toBeDefined());
    request.destroy();
    expect(await outcome).toBe('request-incomplete');
  });

  test('takes 60 KB of headers, and not 70', async () => {
    const { call } = await start();
    const statusWith = (size) =>
      call(protocol, '/', { headers: { big: 'x'.repeat(size) } }).then(
        ({ status }) => status,
        () => 431,
      );
    expect([await statusWith(60_000), await statusWith(70_000)]).toEqual([200, 431]);
  });

  test('on closing refuses newcomers, lets a reply finish, and cuts one that does not', async () => {
    const replies = [];
    const handler = (_, response) => {
      response.write('begun');
      replies.push(response);
    };
    const { listener, open } = await start({ handler });
    const quick = await open(protocol, '/');
    const closed = listener.close(60_000);
    await expect(handshake(listener)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    replies[0].end(', done');
    expect(await text(quick.stream)).toBe('begun, done');
    await closed;

    const other = await start({ handler });
    const { stream } = await other.open(protocol, '/');
    await other.listener.close(10);
    await eventually(() => expect(stream.resume().destroyed).toBe(true));
  });
});

test('refuses an HTTP/1.1 request or upgrade with over 1,024 fields, and drops none below', async () => {
  const handler = ({ headers }, response) => sendText(response, 200, `last=${headers.last}`);
  const onUpgrade = vi.fn();
  const { raw } = await start({ handler, onUpgrade });
  async function replyTo(fields, connection) {
    const head = `GET / HTTP/1.1\r\nHost: x\r\nConnection: ${connection}\r\nUpgrade: x\r\n`;
    const wire = raw(`${head}${'a:\r\n'.repeat(fields - 4)}Last: kept\r\n\r\n`);
    await wire.closed;
    return wire.received;
  }
  expect(await replyTo(1024, 'close')).toContain('last=kept');
  for (const fields of [1025, 50_000]) {
    expect(await replyTo(fields, 'close')).toContain('HTTP/1.1 431');
    await replyTo(fields, 'upgrade');
  }
  expect(onUpgrade).not.toHaveBeenCalled();
});

test('reads every chunk of a body that arrived at once, and then the next request', async () => {
  const { raw } = await start({ handler: echoLength(1000) });
  const head = 'POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n';
  const wire = raw(`${head}3\r\none\r\n4\r\nmore\r\n0\r\n\r\n`);
  await eventually(() => expect(wire.received).toMatch(/\r\n7$/));
  wire.socket.write(`${head}2\r\nab\r\n0\r\n\r\n`);
  await eventually(() => expect(wire.received).toMatch(/\r\n2$/));
});

test('drops a client that pipelines a second request', async () => {
  const handler = vi.fn();
  const { raw } = await start({ handler });
  await raw('GET / HTTP/1.1\r\nHost: x\r\n\r\n'.repeat(3)).closed;
  expect(handler).toHaveBeenCalledOnce();
});

test('offers HTTP/2 unless told not to, and no TLS before 1.2', async () => {
  const both = { ALPNProtocols: ['h2', 'http/1.1'] };
  const { listener } = await start();
  expect((await handshake(listener, both)).alpn).toBe('h2');
  expect((await handshake((await start({ http2: false })).listener, both)).alpn).toBe('http/1.1');
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' };
  await expect(handshake(listener, old)).rejects.toThrow(/protocol version/);
});

test('reloads its certificate, but only once the key matches, and keeps its settings', async () => {
  const dir = scratchDir(keyPair);
  const files = { certFile: join(dir, 'cert'), keyFile: join(dir, 'key') };
  const { listener, logger } = await start({ keyPair: files, tls: { minVersion: 'TLSv1.3' } });
  const next = await newPair('second');
  writeFileSync(files.certFile, next.cert);
  await eventually(() => expect(logger.error).toHaveBeenCalled());
  expect((await handshake(listener)).name).toBe('first');
  writeFileSync(files.keyFile, next.key);
  await eventually(async () => expect((await handshake(listener)).name).toBe('second'));
  await expect(handshake(listener, { maxVersion: 'TLSv1.2' })).rejects.toThrow();
});

test('names the cause when it cannot start', async () => {
  const { listener } = await start();
  await expect(start({ port: listener.port })).rejects.toMatchObject({ code: 'listen-failed' });
  const rsa = await createCertificate({ commonName: 'x', keyType: 'RSA-2048', lifetimeMs: 1000 });
  for (const key of ['junk', rsa.key]) {
    const dir = scratchDir({ cert: keyPair.cert, key });
    const files = { certFile: join(dir, 'cert'), keyFile: join(dir, 'key') };
    await expect(start({ keyPair: files })).rejects.toMatchObject({ code: 'tls-invalid' });
  }
});

test('outlives TCP probes that close or reset before they send anything, and lets them go', async () => {
  const { listener, call } = await start({ handler: echoLength(1000) });
  for (const leave of ['end', 'resetAndDestroy']) {
    const probe = connectTcp(listener.port, '127.0.0.1').resume();
    await once(probe, 'connect');
    await once(probe[leave](), 'close');
  }
  expect((await call('HTTP/1.1', '/')).status).toBe(200);
});

test('drops clients that stall in the handshake, the preface, the headers, the body or the reply', async () => {
  const { listener, raw } = await start({ handler: echoLength(1000) });
  const silent = connectTcp(listener.port, '127.0.0.1').resume();
  const halfHello = connectTcp(listener.port, '127.0.0.1').resume();
  halfHello.write(Buffer.of(0x16, 3, 1));
  const http2 = clientsOf(listener.url, keyPair.cert, { ALPNProtocols: ['h2'] }).raw('PRI * ');
  const body = raw('POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nhalf');
  const stalled = [http2, raw(''), raw('GET / HTTP/1.1\r\nHost')].map(({ closed }) => closed);
  const deaf = connectHttp2(listener.url, { ca: keyPair.cert, settings: { initialWindowSize: 0 } });
  onTestFinished(() => deaf.destroy());
  const unread = once(deaf.request({ ':path': '/' }), 'error');
  await Promise.all([once(silent, 'close'), once(halfHello, 'close'), unread, ...stalled]);
  await eventually(() => expect(body.received).toContain('request-incomplete'));
});
