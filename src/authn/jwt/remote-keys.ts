// Trust: whatever `load` last returned. A key that it no longer returns stops working at once, in
// the token cache too. While it fails, the keys that are held stay in use, for up to a day.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../core/backoff.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import { SingleFlight } from '../../core/single-flight.js';
import { type Unavailable, unavailable } from '../../core/verdict.js';
import type { SigningKey } from '../../pki/signing-keys.js';
import type { Runtime } from '../runtime.js';
import type { KeySource } from './signature.js';

/** However many unknown keys are presented, an issuer is asked no more often than this. */
export const MIN_FETCH_GAP_MS = 1000;
const MAX_RETRY_MS = 10_000;
/** Someone who can block the issuer must not be able to keep a withdrawn key alive. */
export const MAX_KEY_AGE_MS = 24 * 3_600_000;

/** An issuer's keys: fetched at the start, on a timer, and when a token fits none of them. */
export class RemoteKeys implements KeySource {
  readonly #issuer: string;
  readonly #load: () => Promise<SigningKey[]>;
  readonly #runtime: Runtime;
  readonly #fetches = new SingleFlight<Unavailable | undefined>();
  #keys: readonly SigningKey[] = [];
  #confirmedAt = 0;
  #startedAt = Number.NEGATIVE_INFINITY;
  #failures = 0;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(issuer: string, load: () => Promise<SigningKey[]>, runtime: Runtime) {
    this.#issuer = issuer;
    this.#load = load;
    this.#runtime = runtime;
    void this.refetch();
  }

  get keys(): readonly SigningKey[] {
    return this.#runtime.now() - this.#confirmedAt < MAX_KEY_AGE_MS ? this.#keys : [];
  }

  /** Callers share one fetch. It waits for the rate limit, since refusing would lock out a new key. */
  refetch(): Promise<Unavailable | undefined> {
    return this.#fetches.run(this.#issuer, () => this.#fetch());
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #fetch(): Promise<Unavailable | undefined> {
    clearTimeout(this.#timer);
    const early = this.#startedAt + MIN_FETCH_GAP_MS - performance.now();
    if (early > 0) await sleep(early);
    this.#startedAt = performance.now();
    const { logger, jwksRefreshMs } = this.#runtime;
    const issuer = this.#issuer;
    try {
      this.#replace(await this.#load());
      if (this.#failures > 0) logger.info('signing keys fetched again', { issuer });
      this.#failures = 0;
      this.#schedule(jwksRefreshMs);
      return undefined;
    } catch (error) {
      const code = error instanceof IamKubeError ? error.code : 'internal';
      if (this.#failures === 0 && !this.#stopped) {
        logger.error('signing keys not fetched', { issuer, reason: code, error: messageOf(error) });
      }
      this.#schedule(backoffMs(this.#failures++, 1000, Math.min(jwksRefreshMs, MAX_RETRY_MS)));
      return unavailable(code, messageOf(error), { issuer });
    }
  }

  #replace(fetched: SigningKey[]): void {
    const before = this.#keys;
    // An unchanged key stays the same object, which is how a new or withdrawn one is told apart.
    this.#keys = fetched.map(
      (next) => before.find(({ kid, key }) => kid === next.kid && key.equals(next.key)) ?? next,
    );
    this.#confirmedAt = this.#runtime.now();
    if (before.every((key) => this.#keys.includes(key))) return;
    this.#runtime.invalidate();
    this.#runtime.logger.info('signing key withdrawn', { issuer: this.#issuer });
  }

  #schedule(ms: number): void {
    if (!this.#stopped) this.#timer = setTimeout(() => void this.refetch(), ms).unref();
  }
}
