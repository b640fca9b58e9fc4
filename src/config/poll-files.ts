// Polling, because Kubernetes updates a mounted file by swapping a link, which inotify misses.
import { statSync } from 'node:fs';
import { codeOf } from '../core/error.js';

const POLL_MS = 50;
/** A change must stand this long, so that a half-written file is not taken for a whole one. */
const SETTLE_MS = 100;
/** Editors delete or empty a file on the way to saving it. No change waits longer than this. */
const GRACE_MS = 1000;
/** The coarsest timestamps in use. A second write within this time may leave no trace. */
const TIMESTAMP_GRAIN_MS = 2000;

export interface PendingChange {
  /** False while the files are still being written. */
  readonly isSettled: boolean;
  /** Whether the change has waited as long as any may, and so must be acted on. */
  readonly isOverdue: boolean;
}

/**
 * Calls `onChange` when the files may have changed, and once soon after the start, so that no edit
 * since the caller's own read is missed. It is called again until it returns true. Returns the
 * function that stops the polling.
 */
export function pollFiles(
  paths: readonly string[],
  onChange: (change: PendingChange) => boolean,
): () => void {
  let seen = versionOf(paths);
  let changedAt = performance.now();
  let pendingSince: number | undefined = changedAt;

  const timer = setInterval(() => {
    const now = performance.now();
    const version = versionOf(paths);
    if (version !== seen) {
      [seen, changedAt] = [version, now];
      pendingSince ??= now;
    }
    if (pendingSince === undefined) return;
    const isSettled = now - changedAt >= SETTLE_MS;
    const isOverdue = now - pendingSince >= GRACE_MS;
    if ((isSettled || isOverdue) && onChange({ isSettled, isOverdue })) pendingSince = undefined;
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}

/** Text that differs whenever one of the files has been written, replaced or removed. */
export function versionOf(paths: readonly string[]): string {
  const versions = paths.map((path) => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(path);
      // With whole-second timestamps, look once more when no write can share this one any longer.
      const isRecent = ctimeMs % 1000 === 0 && Date.now() - ctimeMs < TIMESTAMP_GRAIN_MS;
      return `${ino}:${size}:${mtimeMs}:${ctimeMs}:${isRecent}`;
    } catch (error) {
      return codeOf(error);
    }
  });
  return versions.join();
}
