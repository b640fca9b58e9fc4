import { usageError } from './failure.js';
import type { Io } from './io.js';

/**
 * The servers' limits and certificate checks rely on details of Node's TLS and HTTP, which the
 * standalone executable only imitates. So it serves nobody but its own sandbox.
 */
export function requireNode(io: Io, command: string): void {
  if (!io.standalone) return;
  throw usageError(
    `the standalone executable does not run "${command}"; use the container image or the npm package, as docs/guides/install.md describes`,
  );
}
