import { setFlagsFromString } from 'node:v8';

/**
 * After a burst of connections, V8 would take each request's objects to be as long-lived as those,
 * and put them straight in the old heap. That costs a busy server up to a quarter more memory.
 */
export function tuneHeapForServing(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
