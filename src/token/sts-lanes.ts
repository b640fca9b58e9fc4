import type { Origin } from '../net/origin.js';

/** Callers choose the region, so the number of hosts that we talk to needs a bound. */
const MAX_LANES = 64;

export interface LaneLimits {
  maxInFlight: number;
  maxQueued: number;
}

/** The connections to one STS host, with a cap on calls and a bounded, first-come queue. */
export class Lane {
  readonly origin: Origin;
  readonly #limits: LaneLimits;
  readonly #queue: (() => void)[] = [];
  #inFlight = 0;

  constructor(origin: Origin, limits: LaneLimits) {
    this.origin = origin;
    this.#limits = limits;
  }

  get idle(): boolean {
    return this.#inFlight === 0;
  }

  get full(): boolean {
    const { maxInFlight, maxQueued } = this.#limits;
    return this.#inFlight + this.#queue.length >= maxInFlight + maxQueued;
  }

  async run<T>(call: () => Promise<T>): Promise<T> {
    if (this.#inFlight < this.#limits.maxInFlight) this.#inFlight++;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await call();
    } finally {
      // The place passes straight to the next in line, so that no newcomer overtakes it.
      const next = this.#queue.shift();
      if (next) next();
      else this.#inFlight--;
    }
  }
}

/** A lane for each host, so that tokens for a region that hangs cannot starve the others. */
export class Lanes {
  readonly #lanes = new Map<string, Lane>();
  readonly #open: (url: string) => Lane;

  constructor(open: (url: string) => Lane) {
    this.#open = open;
  }

  /** Undefined when there is no room for another call. */
  admit(url: string): Lane | undefined {
    let lane = this.#lanes.get(url);
    if (!lane && (this.#lanes.size < MAX_LANES || this.#dropNewestIdle())) {
      lane = this.#open(url);
      this.#lanes.set(url, lane);
    }
    return lane?.full ? undefined : lane;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#lanes.values()].map((lane) => lane.origin.close()));
  }

  // The oldest lanes are the regions in real use; a flood of made-up ones should churn its own.
  #dropNewestIdle(): boolean {
    const [url, lane] = [...this.#lanes].findLast(([, candidate]) => candidate.idle) ?? [];
    lane?.origin.retire();
    return url !== undefined && this.#lanes.delete(url);
  }
}
