// Lets a command make many calls of one service at once, and slows them down when it is throttled.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../core/backoff.js';
import { Limiter } from '../core/limiter.js';

/** An action is given up once the service has throttled every call of it for this long. */
const THROTTLED_FOR_MS = 10_000;

/** Makes the function through which one client's calls go. It throws the SDK's own errors. */
export function createPacer(
  maxInFlight = 20,
): <T>(action: string, call: () => Promise<T>) => Promise<T> {
  const limiter = Limiter.queueing(maxInFlight);
  const throttledSince = new Map<string, number>();

  // The SDK's own retries share a budget that a long read spends in seconds. A call keeps its
  // place in the limiter while it waits, which is what slows the others down.
  async function retryIfThrottled<T>(action: string, call: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        const reply = await call();
        throttledSince.delete(action);
        return reply;
      } catch (error) {
        if (!isThrottling(error)) {
          // An answer such as NoSuchEntity also shows that calls get through.
          throttledSince.delete(action);
          throw error;
        }
        const since = throttledSince.get(action) ?? Date.now();
        throttledSince.set(action, since);
        if (Date.now() - since > THROTTLED_FOR_MS) throw error;
      }
      await sleep(backoffMs(attempt, 200, 3000));
    }
  }
  return (action, call) => limiter.run(() => retryIfThrottled(action, call));
}

/** The IAM action of the call that a middleware sees, such as `eks:ListClusters`. */
export function actionOf(service: string, { commandName = '' }: { commandName?: string }): string {
  return `${service}:${commandName.replace(/Command$/, '')}`;
}

function isThrottling(error: unknown): boolean {
  const { name, $metadata } = error as Error & { $metadata?: { httpStatusCode?: number } };
  return $metadata?.httpStatusCode === 429 || /^Throttl/.test(name);
}
