import type { Env } from '../core/env.js';
import { codeOf, IamKubeError, messageOf } from '../core/error.js';
import { parseJsonObject } from '../core/json.js';
import { printable } from '../core/quote.js';
import type { Reply } from '../http/client/origin.js';
import { KubeConnection } from './connection.js';
import { resolveContext } from './kubeconfig/context.js';
import type { KubeContext, KubeconfigOptions } from './kubeconfig/load.js';
import { linesOf } from './lines.js';
import type { KubeList, Status } from './types.js';

const DEFAULT_TIMEOUT_MS = 15_000;
const MAX_REPLY_BYTES = 32 * 1024 * 1024;
const PAGE_SIZE = 500;

export type Query = Readonly<Record<string, string | undefined>>;

export interface CallOptions {
  query?: Query;
  /** Sent as JSON. */
  body?: unknown;
  /** Names in lower case. */
  headers?: Record<string, string | string[]>;
  /** Default: 15 s. */
  timeoutMs?: number;
}

/** The API server answered, and not with success. */
export class KubeStatusError extends IamKubeError {
  readonly status: number;
  /** How long the server asked us to wait, if it did. */
  readonly retryAfterSeconds: number | undefined;

  constructor(call: string, status: number, message: string, retryAfterSeconds?: number) {
    super('kube-refused', `${call}: ${status} ${printable(message)}`, { details: { status } });
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeStatusError {
  return error instanceof KubeStatusError && statuses.includes(error.status);
}

/** The few verbs that iamkube needs. Build paths with `apiPath`. */
export class KubeClient {
  readonly connection: KubeConnection;

  constructor(context: KubeContext, env: Env, connectTimeoutMs?: number) {
    this.connection = new KubeConnection(context, env, connectTimeoutMs);
  }

  /** Connects as kubectl would, or as the pod's ServiceAccount. */
  static from(options: KubeconfigOptions): KubeClient {
    return new this(resolveContext(options), options.env);
  }

  /** Returns whatever the server answers. Throws `kube-unreachable` when it gives no answer. */
  async exchange(method: string, path: string, options: CallOptions = {}): Promise<Reply> {
    const { origin, headers } = await this.connection.session();
    const body = options.body === undefined ? undefined : JSON.stringify(options.body);
    const reply = await origin
      .exchange({
        method,
        path: this.#target(path, options.query),
        headers: {
          ...COMMON_HEADERS,
          ...(body && { 'content-type': 'application/json' }),
          ...headers,
          ...options.headers,
        },
        body,
        timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
        maxReplyBytes: MAX_REPLY_BYTES,
      })
      .catch((cause: unknown) => this.#unreachable(cause));
    if (reply.status === 401) this.connection.rejected();
    return reply;
  }

  /** Returns the JSON of a successful reply, and throws `KubeStatusError` for any other. */
  async call<T>(method: string, path: string, options?: CallOptions): Promise<T> {
    const { status, headers, body } = await this.exchange(method, path, options);
    const value = parseJsonObject(body.toString());
    if (status >= 200 && status < 300 && value) return value as T;
    throw refusal(`${method} ${path}`, status, headers, value);
  }

  /** Undefined when there is no such object. */
  async get<T>(path: string, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.call<T>('GET', path, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** One consistent list, a page at a time. A page that is too large is asked for in parts. */
  async *pages<T>(path: string, options: CallOptions = {}): AsyncGenerator<KubeList<T>> {
    let next: string | undefined;
    for (let limit = PAGE_SIZE; ; ) {
      const query = { ...options.query, limit: `${limit}`, continue: next };
      let page: KubeList<T>;
      try {
        page = await this.call('GET', path, { ...options, query });
      } catch (error) {
        if (limit === 1 || codeOf((error as Error).cause) !== 'reply-too-large') throw error;
        limit = Math.ceil(limit / 10);
        continue;
      }
      if (!page.metadata) throw new KubeStatusError(`GET ${path}`, 200, 'with no list');
      yield page;
      next = page.metadata.continue;
      if (!next) return;
    }
  }

  list<T>(path: string, options?: CallOptions): Promise<T[]> {
    return this.listAs(path, (item: T) => item, options);
  }

  /** Keeps what `select` makes of each object, so only one page of whole objects is held at a time. */
  listAs<T, V>(path: string, select: (item: T) => V, options?: CallOptions): Promise<V[]> {
    const read = async (): Promise<V[]> => {
      const all: V[] = [];
      for await (const { items } of this.pages<T>(path, options)) {
        for (const item of items ?? []) all.push(select(item));
      }
      return all;
    };
    // When etcd is compacted between two pages, the list expires. client-go also starts again, once.
    return read().catch((error: unknown) => {
      if (!hasStatus(error, 410)) throw error;
      return read();
    });
  }

  create<T>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.call('POST', path, { ...options, body });
  }

  /** Fails with 409 if the object has changed since the `resourceVersion` in `body`. */
  replace<T>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.call('PUT', path, { ...options, body });
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, a compare-and-swap. */
  patch<T>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    const headers = { ...options?.headers, 'content-type': 'application/merge-patch+json' };
    return this.call('PATCH', path, { ...options, body, headers });
  }

  /** The lines of a long GET, such as a watch. They last until it ends or `signal` aborts. */
  async *lines(path: string, options: CallOptions, signal: AbortSignal): AsyncGenerator<string> {
    const { origin, headers } = await this.connection.session();
    const reply = await origin.dispatcher
      .request({
        ...origin.address,
        method: 'GET',
        path: this.#target(path, options.query),
        headers: { ...COMMON_HEADERS, ...headers, ...options.headers },
        signal,
      })
      .catch((cause: unknown) => this.#unreachable(cause));
    const { statusCode, headers: received, body } = reply;
    if (statusCode === 200) return yield* linesOf(body, path);
    if (statusCode === 401) this.connection.rejected();
    // The API server writes a Status on one line.
    for await (const line of linesOf(body, path)) {
      throw refusal(`GET ${path}`, statusCode, received, parseJsonObject(line));
    }
    throw refusal(`GET ${path}`, statusCode, received);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  #target(path: string, query: Query = {}): string {
    const pairs = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]);
    const search = pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : '';
    return `${this.connection.basePath}${path}${search}`;
  }

  #unreachable(cause: unknown): never {
    const message = `cannot reach ${this.connection.server.origin}: ${messageOf(cause)}`;
    throw new IamKubeError('kube-unreachable', message, { cause });
  }
}

const COMMON_HEADERS = { accept: 'application/json', 'user-agent': 'iamkube' };

function refusal(
  call: string,
  status: number,
  headers: Reply['headers'],
  body?: Partial<Status>,
): KubeStatusError {
  const message = `${body?.message ?? 'with no Kubernetes Status'}`;
  return new KubeStatusError(call, status, message, Number(headers['retry-after']) || undefined);
}
