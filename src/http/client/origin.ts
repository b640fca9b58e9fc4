import { isIP } from 'node:net';
import { type ConnectionOptions, createSecureContext, type SecureContext } from 'node:tls';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import type { Env } from '../../core/env.js';
import { codeOf, IamKubeError, messageOf } from '../../core/error.js';
import { Multiplexer } from './multiplexer.js';
import { hostOf, proxyFor } from './proxy.js';
import {
  type Controller,
  type ReplyHandler,
  type ReplyHeaders,
  readStream,
} from './reply-handler.js';
import { checkServerName } from './server-identity.js';

export interface ClientTls {
  /** PEM. Replaces Node's own roots and NODE_EXTRA_CA_CERTS. */
  ca?: string;
  cert?: string;
  key?: string;
  /** The name that the server's certificate must carry. Default: the URL's host. */
  servername?: string;
  insecureSkipVerify?: boolean;
}

export interface OriginOptions {
  /** Read for HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
  env: Env;
  tls?: ClientTls;
  /** Used whatever the environment says. */
  proxy?: URL;
  /** The longest that an unused connection is kept. Default: 4 s. */
  idleMs?: number;
  /** An attempt to connect lasts this long, even past `close`. Default: 10 s. */
  connectTimeoutMs?: number;
  /**
   * Called when the server drops a pooled connection, or the last one closes, since another server
   * may answer the next. Connections through a proxy do not report this.
   */
  onInterrupted?(): void;
  /** Called with 1 when an HTTP/1.1 connection is ready for use, and with -1 when it has closed. */
  onConnectionsChanged?(change: 1 | -1): void;
}

/**
 * `lasting` is a second pool for replies that stay open, as undici scans all of a pool's sockets for
 * each call. `multiplexed` puts a GET on a shared HTTP/2 connection, or failing that in `lasting`.
 */
export type Transport = 'pooled' | 'lasting' | 'multiplexed';

export interface OutgoingRequest {
  /** Default: GET. */
  method?: string;
  /** Path and query, sent exactly as given. */
  path: string;
  headers?: Record<string, string | string[]>;
  body?: string | Uint8Array;
  /** Asks to switch to this protocol. A 101 is returned with no body, and its connection closed. */
  upgrade?: string;
  /** Default: pooled. */
  via?: Transport;
  /** For the whole exchange, connecting included. */
  timeoutMs: number;
  maxReplyBytes: number;
}

export interface Reply {
  status: number;
  headers: ReplyHeaders;
  body: Buffer;
}

type DispatchOptions = Dispatcher.DispatchOptions & Pick<OutgoingRequest, 'headers'>;

/** Pooled connections to one server. Redirects are never followed. */
export class Origin {
  readonly origin: string;
  /** Spread `address` into the options of each call. */
  readonly dispatcher: Dispatcher;
  readonly #lasting: Dispatcher;
  readonly address: { origin: string; servername: string };
  /** For many replies that stay open. Only where TLS goes straight to the server. */
  readonly multiplexer: Multiplexer | undefined;

  constructor(url: URL, options: OriginOptions) {
    const { env, tls = {}, proxy = proxyFor(url, env), idleMs = 4000, connectTimeoutMs } = options;
    // Left alone, a server's Keep-Alive header could hold a flood's connections for ten minutes.
    const idle = { keepAliveTimeout: idleMs, keepAliveMaxTimeout: idleMs };
    const name = tls.servername || hostOf(url);
    const connect: ConnectionOptions = {
      timeout: connectTimeoutMs,
      // One for all connections: each would otherwise parse, and hold, its own keys and CAs.
      secureContext: url.protocol === 'https:' ? contextOf(tls, url) : undefined,
      ...verifying(name),
      ...(tls.insecureSkipVerify && { rejectUnauthorized: false }),
    };
    this.origin = url.origin;
    const factory = (origin: string | URL, settings: Pool.Options): Pool =>
      new Pool(origin, settings)
        .on('connect', () => options.onConnectionsChanged?.(1))
        .on('disconnect', () => options.onConnectionsChanged?.(-1));
    const pool = (): Dispatcher =>
      proxy
        ? new ProxyAgent({
            uri: proxy.href,
            requestTls: connect,
            proxyTls: verifying(hostOf(proxy)),
            factory,
            ...idle,
          })
        : factory(url.origin, { connect, ...idle });
    this.dispatcher = pool();
    this.#lasting = pool();
    if (options.onInterrupted) reportInterruptions(this.dispatcher, options.onInterrupted);
    this.address = { origin: url.origin, servername: isIP(name) ? '' : name };
    const { servername } = this.address;
    const direct = { ...connect, host: hostOf(url), port: Number(url.port || 443), servername };
    this.multiplexer =
      connect.secureContext && !proxy ? new Multiplexer(url.origin, direct) : undefined;
  }

  /** Sends a request and reads its whole reply, within limits of time and size. */
  exchange(request: OutgoingRequest): Promise<Reply> {
    const { method = 'GET', path, headers, body, upgrade, timeoutMs, maxReplyBytes } = request;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      let head = { status: 0, headers: {} };
      let running: Controller | undefined;
      let expired: Error | undefined;
      const timer = setTimeout(() => {
        expired = new IamKubeError('reply-timeout', `no answer within ${Math.round(timeoutMs)} ms`);
        running?.abort(expired);
        reject(expired);
      }, timeoutMs);

      const handler: ReplyHandler = {
        onRequestStart(controller) {
          running = controller;
          if (expired) controller.abort(expired);
        },
        onResponseStart(_, statusCode, received) {
          head = { status: statusCode, headers: received };
        },
        onResponseData(controller, chunk) {
          size += chunk.length;
          chunks.push(chunk);
          if (size <= maxReplyBytes) return;
          controller.abort(
            new IamKubeError('reply-too-large', `reply over ${maxReplyBytes} bytes`),
          );
        },
        onResponseEnd() {
          clearTimeout(timer);
          resolve({ ...head, body: Buffer.concat(chunks, size) });
        },
        onResponseError(_, error) {
          clearTimeout(timer);
          reject(error);
        },
        onRequestUpgrade(_, statusCode, received, socket) {
          clearTimeout(timer);
          socket.on('error', () => {}).destroy();
          resolve({ status: statusCode, headers: received, body: Buffer.alloc(0) });
        },
      };
      // undici's own timer would only repeat ours.
      const options = { method, path, headers, body, upgrade, headersTimeout: 0 };
      void this.dispatch(options, handler, request.via);
    });
  }

  /** Streams a reply to `handler`. Its body may be silent for as long as it likes, as a watch is. */
  async dispatch(
    options: DispatchOptions,
    handler: ReplyHandler,
    via: Transport = 'pooled',
  ): Promise<void> {
    const multiplexer = via === 'multiplexed' ? this.multiplexer : undefined;
    try {
      const stream = multiplexer && (await multiplexer.get(options.path, options.headers ?? {}));
      if (stream) return readStream(stream, handler);
      const pool = via === 'pooled' ? this.dispatcher : this.#lasting;
      pool.dispatch(Object.assign(options, this.address, { bodyTimeout: 0 }), handler);
    } catch (error) {
      handler.onResponseError(undefined, error as Error);
    }
  }

  /** Ends every connection now. */
  async close(): Promise<void> {
    this.multiplexer?.stop('now');
    await Promise.all([this.dispatcher.destroy(), this.#lasting.destroy()]);
  }

  /** Ends every connection once its request is done. */
  retire(): void {
    this.multiplexer?.stop('when-done');
    for (const pool of [this.dispatcher, this.#lasting]) pool.close().catch(() => {});
  }
}

function reportInterruptions(pool: Dispatcher, report: () => void): void {
  let connections = 0;
  pool.on('connect', () => connections++);
  pool.on('disconnect', (_origin, _targets, cause) => {
    connections--;
    // undici gives this code when it has closed the connection itself.
    if (connections === 0 || codeOf(cause) !== 'UND_ERR_INFO') report();
  });
}

function verifying(name: string): ConnectionOptions {
  return {
    // Stated outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    rejectUnauthorized: true,
    // Left alone, undici would check the certificate against the Host header instead.
    checkServerIdentity: (_, certificate) => checkServerName(name, certificate),
  };
}

function contextOf({ ca, cert, key }: ClientTls, url: URL): SecureContext {
  try {
    // Go trusts every certificate that it is given. OpenSSL, unless told, trusts only a root.
    return createSecureContext({ ca, cert, key, allowPartialTrustChain: Boolean(ca) });
  } catch (cause) {
    const message = `the client certificate and key for ${url.origin} are not a PEM pair`;
    throw new IamKubeError('tls-invalid', `${message}: ${messageOf(cause)}`, { cause });
  }
}
