// Trust: the upstream connection carries the proxy's own credential, so the caller's bytes reach it
// only after it has agreed to the very protocol that was asked for (CVE-2018-1002105).
import { type IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Exchange } from './exchange.js';
import { type HeaderFields, responseHeaders } from './headers.js';
import { unreachable } from './probe.js';

/**
 * Makes a response for a request to upgrade, since Node gives none. Unless a tunnel is joined, the
 * connection closes after that response, and any further bytes from the caller are never read.
 */
export function responseToUpgrade(
  request: IncomingMessage,
  head: Buffer,
): ServerResponse | undefined {
  const { socket } = request;
  socket.on('error', () => {}).unshift(head);
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  try {
    response.assignSocket(socket);
  } catch {
    // The request was pipelined behind one that is still being answered.
    socket.destroy();
    return undefined;
  }
  socket.on('drain', () => response.emit('drain'));
  return response.once('finish', () => socket.destroySoon());
}

/** Joins the two sockets. Neither WebSocket nor SPDY needs to be understood for that. */
export function joinTunnel(
  exchange: Exchange,
  status: number,
  received: Partial<HeaderFields>,
  far: Duplex,
): void {
  const { request } = exchange;
  const protocol = `${received.upgrade}`;
  far.on('error', () => {});
  if (status !== 101 || protocol.toLowerCase() !== request.headers.upgrade?.toLowerCase()) {
    exchange.refuse(unreachable('the upstream switched to a protocol that was not asked for'));
  }
  if (exchange.over) {
    far.destroy();
    return;
  }

  const near = request.socket as Socket;
  const headers = { ...responseHeaders(received), connection: 'Upgrade', upgrade: protocol };
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value) => `${name}: ${value}\r\n`),
  );
  near.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`, 'latin1');
  exchange.answered(101);

  // Buffered bytes are flushed when the client half-closes, and dropped when it is reset or revoked.
  exchange.onOver = () => (near.readableEnded ? (far as Socket).destroySoon() : far.destroy());
  far.once('close', () => near.destroySoon());
  near.pipe(far).pipe(near);
}
