// Bounds the calls to STS. Hosts that answer share one large limit, since a flood of junk then holds
// each place for only a moment. A host that does not answer has a small limit of its own, so that a
// region that hangs, or that the network cannot reach, cannot starve the others.
import { setImmediate } from 'node:timers/promises';
import { IamKubeError } from '../../core/error.js';
import { Limiter, type TurnOptions } from '../../core/limiter.js';
import type { Reason } from '../../core/verdict.js';
import type { ParsedToken } from './parse.js';
import { Priorities } from './priority.js';
import type { StsHost } from './sts-hosts.js';

const MAX_IN_FLIGHT_TO_SILENT_HOST = 16;
const MAX_FOR_SILENT_HOSTS = 3072;
/** A call counts once for every so much of its query, since it holds several copies of that. */
const BYTES_PER_CALL = 3072;

export const OVERLOADED: Reason = { code: 'sts-overloaded', message: 'too many calls are waiting' };
const TIMED_OUT: Reason = { code: 'reply-timeout', message: 'its turn did not come' };

export interface StsLimits {
  /** Calls in flight to STS. Default: 1024, which is 3,400 a second if STS takes 300 ms. */
  maxInFlight?: number | undefined;
  /** Calls waiting for STS; beyond that, the least promising is `unavailable`. Default: 2048. */
  maxQueued?: number | undefined;
}

interface StsRequest {
  readonly host: StsHost;
  readonly token: ParsedToken;
  /** On the clock of `performance.now`. */
  readonly deadline: number;
  readonly weight: number;
}

export class StsQueue {
  readonly priorities = new Priorities();
  readonly #limits: Required<StsLimits>;
  readonly #shared: Limiter;
  #forSilentHosts = 0;

  constructor({ maxInFlight = 1024, maxQueued = 2048 }: StsLimits) {
    if (!(maxInFlight >= 1 && maxQueued >= 0)) {
      throw new IamKubeError('usage', 'maxInFlight must be 1 or more, and maxQueued 0 or more');
    }
    this.#limits = { maxInFlight, maxQueued };
    this.#shared = new Limiter({ maxInFlight, maxQueued, overloaded: OVERLOADED });
  }

  newHostLimiter(): Limiter {
    const maxInFlight = Math.min(this.#limits.maxInFlight, MAX_IN_FLIGHT_TO_SILENT_HOST);
    return new Limiter({ ...this.#limits, maxInFlight, overloaded: OVERLOADED });
  }

  /** Runs `call` in the token's turn. Rejects if there is no room, or no turn by `deadline`. */
  async run<T extends object>(
    host: StsHost,
    token: ParsedToken,
    deadline: number,
    call: () => Promise<T>,
  ): Promise<T> {
    const calls = Math.ceil(token.search.length / BYTES_PER_CALL);
    const request = { host, token, deadline, weight: Math.min(calls, this.#limits.maxInFlight) };
    if (host.isAnswering) return this.#runForAnsweringHost(request, call);
    // Once the host has answered, the calls that were waiting for it move to the shared limit.
    const result = await this.#runForSilentHost(request, async () =>
      host.isAnswering ? undefined : call(),
    );
    return result ?? this.#runForAnsweringHost(request, call);
  }

  /** A call takes a place in the shared limit, and then one of its host's connections. */
  #runForAnsweringHost<T>(request: StsRequest, call: () => Promise<T>): Promise<T> {
    const { host, token, deadline, weight } = request;
    if (this.#shared.hasRoom(weight) && host.connections.hasRoom()) {
      return this.#shared.run(() => host.connections.run(call), { weight });
    }
    // undici frees a connection one turn after its reply. A waiter that began sooner would open another.
    const callSoon = (): Promise<T> => setImmediate().then(call);
    return this.priorities.hold(token, (priority) => {
      const connect = (): Promise<T> =>
        host.connections.run(callSoon, { priority, timeout: timeoutAt(deadline) });
      return this.#shared.run(connect, { weight, priority, timeout: timeoutAt(deadline) });
    });
  }

  async #runForSilentHost<T>(request: StsRequest, call: () => Promise<T>): Promise<T> {
    const { host, token, deadline, weight } = request;
    const hasRoom = host.limiter.hasRoom(weight);
    if (!hasRoom && this.#forSilentHosts >= MAX_FOR_SILENT_HOSTS) {
      throw new IamKubeError(OVERLOADED.code, OVERLOADED.message);
    }
    this.#forSilentHosts += weight;
    try {
      if (hasRoom) return await host.limiter.run(call, { weight });
      return await this.priorities.hold(token, (priority) =>
        host.limiter.run(call, { weight, priority, timeout: timeoutAt(deadline) }),
      );
    } finally {
      this.#forSilentHosts -= weight;
    }
  }
}

function timeoutAt(deadline: number): TurnOptions['timeout'] {
  return { ms: Math.max(1, deadline - performance.now()), reason: TIMED_OUT };
}
