import { once } from 'node:events';
import { connect } from 'node:net';
import { connect as connectTls } from 'node:tls';

/** The bytes of an HTTP/1.1 request. */
export function rawRequest(method, path, headers = {}, body = '') {
  const all = { host: '127.0.0.1', ...headers, 'content-length': Buffer.byteLength(body) };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n${body}`);
}

/**
 * Loads a loopback port for a bounded time and count, one request at a time on each connection.
 * It is written on bare sockets, since it shares its cores with the server that it measures.
 * `next(n)` gives the bytes of request n, and `isGood(reply)` judges the text of each whole reply.
 */
export async function load({ port, tls, connections = 64, seconds, max = 5e6, next, isGood }) {
  const result = { good: 0, bad: 0, slowestMs: 0 };
  const buffer = Buffer.alloc(65_536);
  let started;
  let sent = 0;

  async function open() {
    let reply = '';
    let sentAt;
    const send = (now) => {
      sentAt = now;
      if (sent < max && now - started < seconds * 1000) socket.write(next(sent++));
      else socket.destroy();
    };
    const callback = (length) => {
      reply += buffer.latin1Slice(0, length);
      if (!isWhole(reply)) return;
      const now = performance.now();
      result[isGood(reply) ? 'good' : 'bad']++;
      result.slowestMs = Math.max(result.slowestMs, now - sentAt);
      reply = '';
      send(now);
    };
    const target = { host: '127.0.0.1', port, onread: { buffer, callback } };
    const socket = (tls ? connectTls({ ...target, ...tls }) : connect(target)).setNoDelay();
    await once(socket, tls ? 'secureConnect' : 'connect');
    const closed = new Promise((resolve) =>
      socket.on('error', () => result.bad++).on('close', resolve),
    );
    return { socket, send, closed };
  }

  const clients = await Promise.all(Array.from({ length: connections }, open));
  const giveUp = () => {
    for (const { socket } of clients) socket.destroy(new Error('timed out'));
  };
  const deadline = setTimeout(giveUp, (seconds + 30) * 1000);
  started = performance.now();
  for (const { send } of clients) send(started);
  await Promise.all(clients.map(({ closed }) => closed));
  clearTimeout(deadline);
  return { ...result, perSecond: (result.good * 1000) / (performance.now() - started) };
}

function isWhole(reply) {
  const end = reply.indexOf('\r\n\r\n');
  if (end < 0) return false;
  const length = /^content-length: (\d+)/im.exec(reply.slice(0, end))?.[1];
  return length ? reply.length >= end + 4 + Number(length) : reply.endsWith('\r\n0\r\n\r\n');
}
