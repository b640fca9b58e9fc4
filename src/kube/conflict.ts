import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../core/backoff.js';
import { IamKubeError } from '../core/error.js';
import { hasStatus } from './client.js';

/** Runs a compare-and-swap of the object `name` again while someone else writes first. */
export async function retryOnConflict<T>(
  name: string,
  maxAttempts: number,
  readAndWrite: () => Promise<T>,
): Promise<T> {
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
    await sleep(backoffMs(attempt, 10, 500));
  }
  const message = `someone else changed ${name} first, ${maxAttempts} times; nothing was written`;
  throw new IamKubeError('edit-conflict', message);
}
