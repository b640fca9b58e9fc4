import { IamKubeError } from './error.js';
import type { Reason } from './verdict.js';

export interface LimiterOptions {
  /** The total weight of the calls that may run at once. Default: no limit. */
  maxInFlight?: number;
  /** The total weight that may wait: by priority, then first come first served. Default: 0. */
  maxQueued?: number;
  /** Calls that may start each second, and at once after a quiet spell. Default: no limit. */
  rate?: { perSecond: number; burst: number };
  /** What a call is refused with when there is no room for it. */
  overloaded: Reason;
}

export interface TurnOptions {
  /** Default: 1. */
  weight?: number;
  /** A call waits ahead of lower ones, and takes the place of the last in a full queue. Default: 0. */
  priority?: number;
  /** How long the call may wait, and what it is refused with after that. Default: no limit. */
  timeout?: { ms: number; reason: Reason };
}

interface Waiter {
  readonly weight: number;
  readonly priority: number;
  /** Takes the call out of the queue, to start it or, with a reason, to refuse it. */
  wake(refusal?: Reason): void;
}

/** Bounds the calls that run, wait and start each second, so that a flood is refused early. */
export class Limiter {
  readonly #options: LimiterOptions;
  readonly #queue: Waiter[] = [];
  #maxInFlight: number;
  #inFlight = 0;
  #queued = 0;
  /** When the calls started so far will have been paid for at the steady rate. */
  #paidUntilMs = 0;

  constructor(options: LimiterOptions) {
    this.#options = options;
    this.#maxInFlight = options.maxInFlight ?? Infinity;
  }

  /** For calls that are bounded elsewhere, such as a command's own. None is refused for lack of room. */
  static queueing(maxInFlight: number): Limiter {
    const overloaded = { code: 'internal', message: 'too many calls are waiting' } as const;
    return new Limiter({ maxInFlight, maxQueued: Infinity, overloaded });
  }

  /** Raises or lowers `maxInFlight` by `change`. Calls that have started run on. */
  adjust(change: number): void {
    this.#maxInFlight += change;
    this.#startWaiters();
  }

  /** Whether a call of this weight would start without waiting. */
  hasRoom(weight = 1): boolean {
    return this.#queue.length === 0 && this.#fits(weight);
  }

  /** Runs `call` in its turn, or rejects with an `IamKubeError` made from `overloaded`. */
  async run<T>(call: () => Promise<T>, options: TurnOptions = {}): Promise<T> {
    const { weight = 1 } = options;
    if (this.hasRoom(weight)) this.#inFlight += weight;
    else {
      const refusal = await this.#wait(options);
      if (refusal)
        throw new IamKubeError(refusal.code, refusal.message, { details: refusal.details });
    }
    try {
      const delayMs = this.#reserveStart();
      if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs));
      return await call();
    } finally {
      this.#inFlight -= weight;
      this.#startWaiters();
    }
  }

  #wait({ weight = 1, priority = 0, timeout }: TurnOptions): Promise<Reason | undefined> | Reason {
    const { maxQueued = 0, overloaded } = this.#options;
    if (weight > this.#maxInFlight) return overloaded;
    return new Promise((resolve) => {
      const timer = timeout && setTimeout(() => waiter.wake(timeout.reason), timeout.ms);
      const wake = (refusal?: Reason): void => {
        this.#queue.splice(this.#queue.indexOf(waiter), 1);
        this.#queued -= weight;
        clearTimeout(timer);
        resolve(refusal);
      };
      const waiter: Waiter = { weight, priority, wake };
      const place = this.#queue.findLastIndex((ahead) => ahead.priority >= priority) + 1;
      this.#queue.splice(place, 0, waiter);
      this.#queued += weight;
      while (this.#queued > maxQueued) this.#queue.at(-1)?.wake(overloaded);
    });
  }

  #fits(weight: number): boolean {
    return this.#inFlight + weight <= this.#maxInFlight;
  }

  // A waiter's place is taken for it before it wakes, so that no newcomer overtakes it.
  #startWaiters(): void {
    for (let next = this.#queue[0]; next && this.#fits(next.weight); next = this.#queue[0]) {
      this.#inFlight += next.weight;
      next.wake();
    }
  }

  /** Books the next start that the rate allows, and returns how far off it is. */
  #reserveStart(): number {
    if (!this.#options.rate) return 0;
    const { perSecond, burst } = this.#options.rate;
    const now = performance.now();
    this.#paidUntilMs = Math.max(this.#paidUntilMs, now) + 1000 / perSecond;
    return this.#paidUntilMs - (burst * 1000) / perSecond - now;
  }
}
