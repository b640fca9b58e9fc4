// Callers choose the STS host, so the hosts that we open and the connections that we keep are bounded.
import { Limiter } from '../../core/limiter.js';
import type { Origin } from '../../http/client/origin.js';

/** Anyone can name a region that does not exist, so such hosts have a bound of their own. */
const MAX_UNKNOWN_HOSTS = 16;
/** Opening a host parses every trusted CA, which is too slow to do for each request. */
const REPLACE_EVERY_MS = 1000;
/** The unused connections that other hosts may keep while one host opens more. */
const MAX_SPARE_CONNECTIONS = 256;
/**
 * The connections to one host that may be opening at once. Hundreds of TLS handshakes would delay
 * the replies on open connections, so that those stay busy and still more are opened. A lower bound
 * would slow the start of a burst when STS is far away.
 */
const MAX_OPENING = 32;

type NewOrigin = (url: string, onConnectionsChanged: (change: number) => void) => Origin;

export interface StsHost {
  readonly url: string;
  /** Bounds its calls while it is not answering. */
  readonly limiter: Limiter;
  /** Has a place for each open connection, and for each that may be opening. */
  readonly connections: Limiter;
  /** False until its first reply, and again once a whole call has passed with none to any call. */
  isAnswering: boolean;
  replies: number;
  /** The calls that are waiting for it or running. */
  pending: number;
  pool: Pool;
}

interface Pool {
  readonly origin: Origin;
  inUse: number;
  /** The most calls that it has run at once, and so the most connections that it can hold. */
  size: number;
}

export class StsHosts {
  readonly #known = new Map<string, StsHost>();
  readonly #unknown = new Map<string, StsHost>();
  readonly #newOrigin: NewOrigin;
  readonly #newLimiter: () => Limiter;
  #replacedAtMs = Number.NEGATIVE_INFINITY;

  constructor(newOrigin: NewOrigin, newLimiter: () => Limiter) {
    this.#newOrigin = newOrigin;
    this.#newLimiter = newLimiter;
  }

  /** Undefined when there is no room for one more host of an unknown region. */
  get(url: string, isKnown: boolean): StsHost | undefined {
    const hosts = isKnown ? this.#known : this.#unknown;
    if (!hosts.has(url) && (isKnown || hosts.size < MAX_UNKNOWN_HOSTS || this.#dropNewestIdle())) {
      const [limiter, connections] = [this.#newLimiter(), Limiter.queueing(MAX_OPENING)];
      const pool = this.#newPool(url, connections);
      hosts.set(url, {
        url,
        limiter,
        connections,
        pool,
        isAnswering: false,
        replies: 0,
        pending: 0,
      });
    }
    return hosts.get(url);
  }

  /** Gives `call` the host's connections, of which it may use one. It rejects if it gets no reply. */
  async connect<T>(host: StsHost, call: (origin: Origin) => Promise<T>): Promise<T> {
    const { pool, replies } = host;
    if (++pool.inUse > pool.size) {
      pool.size = pool.inUse;
      this.#dropSpareConnections();
    }
    try {
      const reply = await call(pool.origin);
      host.replies++;
      return reply;
    } finally {
      host.isAnswering = host.replies > replies;
      pool.inUse--;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#all().map(({ pool }) => pool.origin.close()));
  }

  #all(): StsHost[] {
    return [...this.#known.values(), ...this.#unknown.values()];
  }

  #newPool(url: string, connections: Limiter): Pool {
    const origin = this.#newOrigin(url, (change) => connections.adjust(change));
    return { origin, inUse: 0, size: 0 };
  }

  // A flood that moved from region to region would otherwise leave a full pool behind in each.
  #dropSpareConnections(): void {
    const spare = ({ pool }: StsHost): number => pool.size - pool.inUse;
    const hosts = this.#all();
    if (hosts.reduce((sum, host) => sum + spare(host), 0) <= MAX_SPARE_CONNECTIONS) return;
    const widest = hosts.reduce((a, b) => (spare(b) > spare(a) ? b : a));
    widest.pool.origin.retire();
    widest.pool = this.#newPool(widest.url, widest.connections);
  }

  // The oldest hosts are likely new regions in real use, so a flood of made-up ones spares them.
  #dropNewestIdle(): boolean {
    const newest = [...this.#unknown.values()].findLast(({ pending }) => pending === 0);
    if (!newest || performance.now() - this.#replacedAtMs < REPLACE_EVERY_MS) return false;
    this.#replacedAtMs = performance.now();
    newest.pool.origin.retire();
    return this.#unknown.delete(newest.url);
  }
}
