// FILE.lock is held while FILE is changed, as kubectl does for a kubeconfig.
import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReasonCode } from '../core/codes.js';
import { codeOf, IamKubeError } from '../core/error.js';
import { cannotWrite } from './write.js';

/** A writer holds the lock for milliseconds, or a few seconds for the largest file. */
const ABANDONED_MS = 15_000;
const RETRY_MS = 20;

interface LockOptions {
  /** What the file is, and the code of the error for a lock that was left behind. */
  noun: string;
  code: ReasonCode;
  /** Permissions of the folders that have to be made. Default: what the umask allows. */
  folderMode?: number;
}

export async function withFileLock<T>(
  path: string,
  { noun, code, folderMode }: LockOptions,
  work: () => T,
): Promise<T> {
  const lock = `${path}.lock`;
  while (!tryLock(lock, folderMode)) {
    const takenMs = lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    // The lock does not name its owner, so nothing shows that it is safe to break.
    if (Math.abs(Date.now() - takenMs) > ABANDONED_MS) {
      const fix = `if nothing else is changing the ${noun}, delete it`;
      throw new IamKubeError(code, `${lock}: this lock was left behind; ${fix}`);
    }
    await sleep(RETRY_MS);
  }
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function tryLock(lock: string, folderMode: number | undefined): boolean {
  try {
    mkdirSync(dirname(lock), { recursive: true, mode: folderMode });
    writeFileSync(lock, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (cause) {
    // mkdir says EEXIST too, when a file stands where the folder should be.
    if (codeOf(cause) === 'EEXIST' && (cause as { path?: string }).path === lock) return false;
    throw cannotWrite(lock, cause);
  }
}
