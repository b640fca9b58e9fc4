import { Parts } from '../core/parts.js';
import { usageError } from './failure.js';
import type { Io } from './io.js';

export interface ServerRun {
  readonly io: Io;
  /** Closed when the server returns, or fails to start. */
  readonly parts: Parts;
  /** Resolves on SIGTERM or SIGINT, even one that came during the start. */
  readonly stopRequested: Promise<void>;
}

/**
 * The servers' limits and certificate checks rely on details of Node's TLS and HTTP, which the
 * standalone executable only imitates. So it serves nobody but its own sandbox.
 */
export async function runServer(
  command: string,
  io: Io,
  serve: (run: ServerRun) => Promise<void>,
): Promise<void> {
  if (io.standalone) {
    const fix = 'use the container image or the npm package, as docs/guides/install.md describes';
    throw usageError(`the standalone executable does not run "${command}"; ${fix}`);
  }
  io.onServerStart?.();
  await Parts.during((parts) => serve({ io, parts, stopRequested: io.stopRequested() }));
}
