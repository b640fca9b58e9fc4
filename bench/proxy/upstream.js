// An API server and OIDC issuer that cost next to nothing, so that the proxy in front is what is
// measured. `node upstream.js PORT DIR`, where DIR holds tls.crt, tls.key and jwks.json.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'node:tls';

const [port, dir] = process.argv.slice(2);
const read = (name) => readFileSync(join(dir, name), 'utf8');
const issuer = `https://127.0.0.1:${port}`;

const head = (framing) =>
  'HTTP/1.1 200 OK\r\nAudit-Id: 6c1b1f0e-53b5-4a52-9d0a-0d5a3c7e9f11\r\n' +
  'Cache-Control: no-cache, private\r\nContent-Type: application/json\r\n' +
  `Date: ${new Date().toUTCString()}\r\n${framing}\r\n\r\n`;
const whole = (body) => Buffer.from(head(`Content-Length: ${body.length}`) + body);
const chunk = (body) => Buffer.from(`${body.length.toString(16)}\r\n${body}\r\n`);
const STREAM = head('Transfer-Encoding: chunked');
const OBJECT = JSON.stringify({ kind: 'ConfigMap', data: { value: 'x'.repeat(1000) } });
const SMALL = whole(OBJECT);
const EVENT = chunk(`{"type":"MODIFIED","object":${OBJECT}}\n`);
const MEGABYTE = chunk('x'.repeat(1_000_000));
const watches = new Set();

async function answer(socket, request) {
  const path = request.split(' ', 2)[1];
  if (path.endsWith('/small')) socket.write(SMALL);
  else if (path.endsWith('?watch=true')) {
    watches.add(socket.once('close', () => watches.delete(socket)));
    socket.write(STREAM);
  } else if (path.endsWith('/notify')) {
    for (const watch of watches) watch.write(EVENT);
    socket.write(SMALL);
  } else if (path.endsWith('/large')) {
    socket.write(STREAM);
    for (let sent = 0; sent < 200; sent++) if (!socket.write(MEGABYTE)) await once(socket, 'drain');
    socket.write(chunk(''));
  } else if (path.endsWith('/selfsubjectreviews')) {
    socket.write(whole(/^impersonate-user: (.*)/im.exec(request)[1]));
  } else if (path === '/jwks') socket.write(whole(read('jwks.json')));
  else socket.write(whole(JSON.stringify({ issuer, jwks_uri: `${issuer}/jwks` })));
}

createServer({ cert: read('tls.crt'), key: read('tls.key'), noDelay: true }, (socket) => {
  socket.on('error', () => {});
  socket.on('data', (bytes) => {
    const request = bytes.latin1Slice();
    // Each request head arrives in one piece. Anything else is a body, which nothing here needs.
    if (/^(GET|POST) /.test(request)) answer(socket, request).catch(() => {});
  });
}).listen({ port, host: '127.0.0.1', backlog: 4096 });
