import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { TLSSocket, TlsOptions } from 'node:tls';
import type { KeyPair } from '../pki/certificate.js';
import { IamKubeError, messageOf } from '../verdict/error.js';
import { type Handler, type Request, type Response, sendText } from './http.js';
import { type KeyPairFiles, watchKeyPair } from './key-pair.js';
import type { Logger } from './log.js';

const MAX_CONNECTIONS = 20_000;
const MAX_PIPELINED = 100;
/** Room for the largest token that we accept, twice over. */
const MAX_HEADER_BYTES = 64 * 1024;
/** For the TLS handshake, and again for the headers of a request. */
const SLOW_CLIENT_MS = 10_000;
/** Longer than Go's 90 s, so that the client closes first and never writes to a closing socket. */
const IDLE_MS = 120_000;
const DEFAULT_DRAIN_MS = 15_000;

export interface ListenerOptions {
  address: string;
  /** 0 picks a free port. */
  port: number;
  /** Files are reloaded when they change. Without this, the listener speaks plain HTTP/1.1. */
  keyPair?: KeyPair | KeyPairFiles;
  /** Further settings, such as `requestCert` or `ciphers`. */
  tls?: TlsOptions;
  /** Whether to offer HTTP/2 beside HTTP/1.1. Default: true. */
  http2?: boolean;
  /** Requests at once on one HTTP/2 connection. Default: 1000. */
  maxStreams?: number;
  handler: Handler;
  onUpgrade?(request: http.IncomingMessage, socket: Duplex, head: Buffer): void;
  logger: Logger;
}

export interface Listener {
  readonly port: number;
  readonly url: string;
  /** Changes the certificate, or other TLS settings, for new connections. */
  updateTls(options: TlsOptions): void;
  /** Stops accepting, lets requests finish, and cuts what is left after `drainMs`. */
  close(drainMs?: number): Promise<void>;
}

export async function listen(options: ListenerOptions): Promise<Listener> {
  const { address, keyPair, logger } = options;
  const watched =
    keyPair && 'certFile' in keyPair ? watchKeyPair(keyPair, logger, updateTls) : undefined;
  let tls: TlsOptions = { minVersion: 'TLSv1.2', ...options.tls, ...(watched?.current ?? keyPair) };

  const limits: http.ServerOptions = {
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: SLOW_CLIENT_MS,
    keepAliveTimeout: IDLE_MS,
    connectionsCheckingInterval: 1000,
    noDelay: true,
    // Finds a client that has vanished in the middle of a quiet watch.
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  };
  const ALPNProtocols = options.http2 === false ? ['http/1.1'] : ['h2', 'http/1.1'];
  const secure = keyPair
    ? https.createServer({ ...limits, ...tls, ALPNProtocols, handshakeTimeout: SLOW_CLIENT_MS })
    : undefined;
  const server = secure ?? http.createServer(limits);
  const handler = guarded(options.handler, logger);
  const sessions = secure ? serveHttp2(secure, handler, options.maxStreams) : [];
  const sockets = new Set<Duplex>();

  server.maxConnections = MAX_CONNECTIONS;
  // Past its default count, Node would drop further headers without a word.
  server.maxHeadersCount = 0;
  server.on('request', inTurn(handler)).on('connection', (socket: Duplex) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  if (options.onUpgrade) server.on('upgrade', options.onUpgrade);

  function updateTls(update: TlsOptions): void {
    tls = { ...tls, ...update };
    secure?.setSecureContext(tls);
  }

  try {
    await once(server.listen({ host: address, port: options.port, backlog: 4096 }), 'listening');
  } catch (cause) {
    watched?.stop();
    const message = `cannot listen on ${address}:${options.port}: ${messageOf(cause)}`;
    throw new IamKubeError('listen-failed', message, { cause });
  }
  server.on('error', (error) => logger.error('listener error', { error: error.message }));

  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `${secure ? 'https' : 'http'}://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    updateTls,
    async close(drainMs = DEFAULT_DRAIN_MS) {
      watched?.stop();
      const closed = new Promise((resolve) => server.close(resolve));
      for (const session of sessions) session.close();
      // A kept-alive connection falls idle only when its last request ends.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const cut = setTimeout(() => {
        for (const socket of sockets) socket.destroy();
      }, drainMs);
      await closed;
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}

/**
 * Holds a pipelined request back until the replies before it are done. Node would start it at once,
 * and would never tell its handler if the client left meanwhile.
 */
function inTurn(handler: Handler): http.RequestListener {
  const queues = new WeakMap<Socket, { length: number }>();
  return (request, response) => {
    if (response.socket) return void handler(request, response);
    const queue = queues.get(request.socket) ?? { length: 0 };
    queues.set(request.socket, queue);
    if (++queue.length > MAX_PIPELINED) request.socket.destroy();
    response.on('socket', () => {
      queue.length--;
      void Promise.resolve().then(() => handler(request, response));
    });
  };
}

/** No request may take the process down, nor learn why it failed. */
function guarded(handler: Handler, logger: Logger): Handler {
  return async (request: Request, response: Response) => {
    try {
      await handler(request, response);
    } catch (error) {
      logger.error('request failed', { reason: 'internal', error: messageOf(error) });
      // Without an error, HTTP/2 would report a clean end.
      if (response.headersSent) response.destroy(new Error('internal error'));
      else sendText(response, 500, 'internal error\n');
    }
  };
}

/**
 * Hands connections that chose h2 to an HTTP/2 server. Node's own `allowHTTP1` would do the
 * reverse, but leaves HTTP/1.1 without its limits on slow clients and its idle tracking.
 */
function serveHttp2(
  server: https.Server,
  handler: Handler,
  maxStreams = 1000,
): Set<http2.Http2Session> {
  const sessions = new Set<http2.Http2Session>();
  const settings = { maxConcurrentStreams: maxStreams, maxHeaderListSize: MAX_HEADER_BYTES };
  const h2 = http2.createServer(
    { settings, maxSessionMemory: 64, maxHeaderListPairs: 1024 },
    handler,
  );
  h2.on('session', (session) => {
    sessions.add(session);
    // A client that has finished its preface acknowledges our settings.
    const preface = setTimeout(() => session.destroy(), SLOW_CLIENT_MS).unref();
    session.once('localSettings', () => clearTimeout(preface));
    session.once('close', () => {
      clearTimeout(preface);
      sessions.delete(session);
    });
    // `close` lets open streams, such as a quiet watch, run on.
    session.on('timeout', () => session.close()).setTimeout(IDLE_MS);
  });

  const [serveHttp1] = server.listeners('secureConnection') as ((socket: Socket) => void)[];
  server.removeAllListeners('secureConnection').on('secureConnection', (socket: TLSSocket) => {
    // A client certificate with a bad signature leaves an error in OpenSSL's queue, which would end
    // the connection at the next read. This call clears the queue.
    if (socket.authorizationError) socket.getX509Certificate();
    if (socket.alpnProtocol === 'h2') h2.emit('connection', socket);
    else serveHttp1?.call(server, socket);
  });
  return sessions;
}
