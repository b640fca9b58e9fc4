// Trust: a cached verdict stands for a check that would still give it. No entry outlives its token,
// and whoever changes what a check depends on calls `clear`. Keys are hashes, so no token is kept.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { SingleFlight } from './single-flight.js';

/** An entry is taken to be as large as its token, and at least this large. */
const MIN_ENTRY_BYTES = 1024;
const MAX_ACCEPTED_BYTES = 32 * 1024 * 1024;
const MAX_DENIED_BYTES = 8 * 1024 * 1024;

export interface CacheableVerdict<Verdict> {
  readonly verdict: Verdict;
  /** How long the verdict may be reused, from the start of its check. */
  readonly ttlMs: number;
  /** The token's own expiry, if it has one. */
  readonly expiresAtMs?: number;
}

interface CachedVerdict<Verdict> {
  readonly verdict: Verdict;
  readonly fromMs: number;
  readonly untilMs: number;
}

export class TokenCache<Verdict extends { readonly kind: string }> {
  readonly #now: () => number;
  // Denials are kept apart, so that a flood of bad tokens cannot push the good ones out.
  readonly #accepted = new LRUCache<string, CachedVerdict<Verdict>>({
    maxSize: MAX_ACCEPTED_BYTES,
  });
  readonly #denied = new LRUCache<string, CachedVerdict<Verdict>>({ maxSize: MAX_DENIED_BYTES });
  #checks = new SingleFlight<Verdict>();

  constructor(now: () => number) {
    this.#now = now;
  }

  /**
   * The cached verdict, or that of `check`, which concurrent callers share. `scope` holds whatever
   * else the verdict depends on, such as the cluster ID or the audiences.
   */
  async get(
    scope: readonly string[],
    token: string,
    check: () => Promise<CacheableVerdict<Verdict>>,
  ): Promise<Verdict> {
    const key = hash('sha256', JSON.stringify(scope) + token, 'base64');
    const fromMs = this.#now();
    const entry = this.#accepted.get(key) ?? this.#denied.get(key);
    // The lower bound keeps a clock that is set back from stretching an entry's life.
    if (entry && entry.fromMs <= fromMs && fromMs < entry.untilMs) return entry.verdict;
    this.#accepted.delete(key);

    const checks = this.#checks;
    return checks.run(key, async () => {
      const { verdict, ttlMs, expiresAtMs = Number.POSITIVE_INFINITY } = await check();
      // A check that began before `clear` may have used what has since been withdrawn.
      if (checks !== this.#checks) return this.get(scope, token, check);
      const untilMs = Math.min(fromMs + ttlMs, expiresAtMs);
      if (untilMs > fromMs && verdict.kind !== 'unavailable') {
        const entries = verdict.kind === 'denied' ? this.#denied : this.#accepted;
        dropExpired(entries, fromMs);
        const size = Math.max(token.length, MIN_ENTRY_BYTES);
        entries.set(key, { verdict, fromMs, untilMs }, { size });
      }
      return verdict;
    });
  }

  clear(): void {
    this.#accepted.clear();
    this.#denied.clear();
    this.#checks = new SingleFlight();
  }
}

/** Tokens are seldom sent again once their entries expire, so those would only pile up. */
function dropExpired<Verdict>(
  entries: LRUCache<string, CachedVerdict<Verdict>>,
  nowMs: number,
): void {
  for (;;) {
    const [oldest] = entries.rvalues();
    if (!oldest || nowMs < oldest.untilMs) return;
    entries.pop();
  }
}
