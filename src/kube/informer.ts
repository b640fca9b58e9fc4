import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../core/backoff.js';
import { IamKubeError } from '../core/error.js';
import { parseJsonObject } from '../core/json.js';
import { hasStatus, type KubeClient, KubeStatusError } from './client.js';
import type { KubeObject, Status } from './types.js';

/** The server ends each watch after this long. One that runs well past it has died silently. */
const DEFAULT_WATCH_SECONDS = 10;
const MAX_RETRY_MS = 1000;
/** No change is seen during a wait, so a server cannot ask for a longer one than this. */
const MAX_RETRY_AFTER_SECONDS = 60;

type WatchEvent<T> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T }
  | { type: 'ERROR'; object: Status };

export interface InformerOptions<T, V> {
  /** The path of a collection. */
  path: string;
  /** Follows only the object of this name. Default: the whole collection. */
  name?: string;
  /** Keeps what is needed of an object, so that the rest can be freed. Must not throw. */
  select(object: T): V;
  /**
   * Called after each event with its key, and with no key when `items` is replaced or current again.
   * An object that is not in `items` has been deleted, even if that happened between two watches.
   */
  onChange?(key?: string): void;
  /** Called for each failed attempt. The source is broken from then until the next `onChange`. */
  onError(error: unknown): void;
  watchSeconds?: number;
}

/** The key of an object in an informer: `namespace/name`, or the name alone outside namespaces. */
export function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** A local copy of a collection, kept current by list and watch until it is closed. */
export class Informer<T extends KubeObject, V> {
  /** Replaced after each list, so read it afresh. */
  items: ReadonlyMap<string, V> = new Map();
  /** Whether a list has ever succeeded. */
  synced = false;
  /** False from a failure until the next good list or watch. Meanwhile `items` may be out of date. */
  live = false;
  readonly #client: KubeClient;
  readonly #options: InformerOptions<T, V>;
  readonly #fieldSelector: string | undefined;
  #version = '';
  readonly #stop = new AbortController();

  constructor(client: KubeClient, options: InformerOptions<T, V>) {
    this.#client = client;
    this.#options = options;
    this.#fieldSelector = options.name && `metadata.name=${options.name}`;
    void this.#run();
  }

  close(): void {
    this.#stop.abort();
  }

  // A failure leads to a new list, not a resumed watch: after etcd is restored from a backup, our
  // resource version lies in the future and a watch from it would stay silent. The exception is a
  // 429, since a list is the last thing that an overloaded server needs.
  async #run(): Promise<void> {
    let items: Map<string, V> | undefined;
    for (let failures = 0; !this.#stop.signal.aborted; ) {
      try {
        items ??= await this.#list();
        if (!this.#stop.signal.aborted) await this.#watch(items);
        failures = 0;
      } catch (error) {
        if (this.#stop.signal.aborted) return;
        this.live = false;
        if (hasStatus(error, 404)) this.#dropCustomResources();
        // 410 Gone is routine: the server no longer holds the events since our version.
        if (!hasStatus(error, 410)) this.#options.onError(error);
        if (hasStatus(error, 429)) {
          const seconds = Math.min(error.retryAfterSeconds ?? 1, MAX_RETRY_AFTER_SECONDS);
          await this.#pause(Math.max(seconds, 1) * 1000);
        } else {
          items = undefined;
          await this.#pause(backoffMs(failures++, 50, MAX_RETRY_MS));
        }
      }
    }
  }

  // A CRD that is deleted while the watch is away takes its objects along with no event. The core
  // API cannot be deleted, so a 404 there comes from a gateway and is only a fault.
  #dropCustomResources(): void {
    if (!this.#options.path.startsWith('/apis/') || this.items.size === 0) return;
    this.items = new Map();
    this.#options.onChange?.();
  }

  async #list(): Promise<Map<string, V>> {
    const { path, select } = this.#options;
    const query = { fieldSelector: this.#fieldSelector };
    const items = new Map<string, V>();
    for await (const page of this.#client.pages<T>(path, { query })) {
      for (const object of page.items ?? []) items.set(keyOf(object), select(object));
      this.#version = page.metadata.resourceVersion;
      if (this.#stop.signal.aborted) return items;
    }
    this.items = items;
    this.synced = true;
    this.#goLive();
    return items;
  }

  #goLive(): void {
    if (this.live) return;
    this.live = true;
    this.#options.onChange?.();
  }

  async #watch(items: Map<string, V>): Promise<void> {
    const { path, select, onChange, watchSeconds = DEFAULT_WATCH_SECONDS } = this.#options;
    const query = {
      fieldSelector: this.#fieldSelector,
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#version,
      timeoutSeconds: `${watchSeconds}`,
    };
    const waiting = new AbortController();
    const abort = (): void => waiting.abort();
    this.#stop.signal.addEventListener('abort', abort);
    const fault = (what: string): Error =>
      new IamKubeError('kube-unreachable', `the watch of ${path} ${what}`);
    const deadline = setTimeout(() => waiting.abort(fault('went silent')), watchSeconds * 1300);
    const started = Date.now();
    try {
      for await (const line of this.#client.lines(path, { query }, waiting.signal)) {
        const event = parseJsonObject(line) as WatchEvent<T> | undefined;
        if (!event) throw fault('sent something that is not JSON');
        const { type, object } = event;
        if (type === 'ERROR') {
          const { code, message, details } = object;
          throw new KubeStatusError(path, code, message ?? '', details?.retryAfterSeconds);
        }
        this.#version = object.metadata.resourceVersion ?? this.#version;
        this.#goLive();
        if (type === 'BOOKMARK') continue;
        if (type === 'DELETED') items.delete(keyOf(object));
        else items.set(keyOf(object), select(object));
        onChange?.(keyOf(object));
      }
    } finally {
      clearTimeout(deadline);
      this.#stop.signal.removeEventListener('abort', abort);
    }
    this.#goLive();
    // A server that is shutting down ends each watch at once.
    if (Date.now() - started < 1000) await this.#pause(100);
  }

  async #pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.#stop.signal }).catch(() => {});
  }
}
