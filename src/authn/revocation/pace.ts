import { setImmediate as nextTurn } from 'node:timers/promises';

const WORK_MS = 15;

/** For long work: await the result often, and waiting requests get their turn now and then. */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < WORK_MS) return;
    await nextTurn();
    since = performance.now();
  };
}
