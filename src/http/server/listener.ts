import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { Sources } from '../../config/sources.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import type { KeyPair } from '../../pki/certificate.js';
import { Allowance, shareOfMemory } from './allowance.js';
import { type Handler, type Request, type Response, sendText } from './http.js';
import { serveHttp1, type UpgradeHandler } from './http1.js';
import { serveHttp2 } from './http2.js';
import { followKeyPair, type KeyPairFiles } from './key-pair.js';
import { IDLE_MS, MAX_HEADER_BYTES, SLOW_CLIENT_MS } from './limits.js';

const DEFAULT_DRAIN_MS = 15_000;

export interface ListenerOptions {
  address: string;
  /** 0 picks a free port. */
  port: number;
  /** Files are reloaded when they change. Without this, the listener speaks plain HTTP/1.1. */
  keyPair?: KeyPair | KeyPairFiles;
  /** Follows those files, and so reports them when broken. Default: the listener's own. */
  sources?: Sources;
  /** Further settings, such as `requestCert` or `ciphers`. */
  tls?: TlsOptions;
  /** Whether to offer HTTP/2 beside HTTP/1.1. Default: true. */
  http2?: boolean;
  /** Requests at once on one HTTP/2 connection. Default: 1000. */
  maxStreams?: number;
  /** What callers may hold. Default: half of the memory, or an eighth for a plain port of probes. */
  allowanceBytes?: number;
  handler: Handler;
  onUpgrade?: UpgradeHandler;
  logger: Logger;
}

/** What kube-apiserver's serving flags set. */
export type ServingOptions = Pick<
  ListenerOptions,
  'address' | 'port' | 'tls' | 'http2' | 'maxStreams'
> &
  Required<Pick<ListenerOptions, 'keyPair'>>;

export interface Listener {
  readonly port: number;
  readonly url: string;
  /** The PEM that new connections are served, if they use TLS. */
  certificate(): string | undefined;
  /** Changes the certificate, or other TLS settings, for new connections. */
  updateTls(options: TlsOptions): void;
  /** Stops accepting, lets requests finish, and cuts what is left after `drainMs`. */
  close(drainMs?: number): Promise<void>;
}

export async function listen(options: ListenerOptions): Promise<Listener> {
  const { address, keyPair, logger, sources = new Sources(logger) } = options;
  const watched =
    keyPair && 'certFile' in keyPair ? followKeyPair(keyPair, sources, updateTls) : undefined;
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
  // The standalone executable runs the sandbox on Bun, whose server cannot be handed a socket.
  const isNode = !process.versions.bun;
  const { http2 = isNode } = options;
  const ALPNProtocols = http2 ? ['h2', 'http/1.1'] : ['http/1.1'];
  const secure = keyPair
    ? https.createServer({ ...limits, ...tls, ALPNProtocols, handshakeTimeout: SLOW_CLIENT_MS })
    : undefined;
  const server = secure ?? http.createServer(limits);
  const handler = guarded(options.handler, logger);
  const { allowanceBytes = shareOfMemory(secure ? 1 / 2 : 1 / 8) } = options;
  const allowance = new Allowance(allowanceBytes, logger);
  serveHttp1(server, handler, allowance, options.onUpgrade);
  const sessions = secure ? serveHttp2(secure, handler, allowance, options.maxStreams) : [];
  if (secure && isNode) startTlsOnFirstBytes(secure);
  server.on('connection', (socket: Socket) => allowance.accept(socket));

  function updateTls(update: TlsOptions): void {
    tls = { ...tls, ...update };
    secure?.setSecureContext(tls);
  }

  try {
    await once(server.listen({ host: address, port: options.port, backlog: 4096 }), 'listening');
  } catch (cause) {
    if (watched) sources.stop(watched);
    const message = `cannot listen on ${address}:${options.port}: ${messageOf(cause)}`;
    throw new IamKubeError('listen-failed', message, { cause });
  }
  server.on('error', (error) => logger.error('listener error', { error: error.message }));

  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `${secure ? 'https' : 'http'}://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    certificate: () => tls.cert?.toString(),
    updateTls,
    async close(drainMs = DEFAULT_DRAIN_MS) {
      if (watched) sources.stop(watched);
      const closed = new Promise((resolve) => server.close(resolve));
      for (const session of sessions) session.close();
      // A kept-alive connection falls idle only when its last request ends.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const cut = setTimeout(() => allowance.dropAll(), drainMs);
      await closed;
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}

/**
 * TLS that starts before any bytes have come reserves a 64 KiB read buffer for each connection. After
 * a flood, glibc would never hand that memory back.
 */
function startTlsOnFirstBytes(server: https.Server): void {
  const [startTls] = server.listeners('connection');
  server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    socket.on('error', drop).setTimeout(SLOW_CLIENT_MS, drop);
    socket.once('readable', () => {
      if (socket.readableLength === 0) drop();
      else startTls?.call(server, socket.setTimeout(0));
    });
  });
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
