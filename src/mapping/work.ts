import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/** A long computation, which yields wherever it may be paused. */
export type Work<T> = Generator<void, T, void>;

export function finish<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** As `finish`, but lets waiting requests run every few milliseconds. */
export async function finishInSlices<T>(work: Work<T>): Promise<T> {
  let pauseAt = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() < pauseAt) continue;
    await setImmediate();
    pauseAt = performance.now() + SLICE_MS;
  }
}
