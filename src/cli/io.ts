import type { Env } from '../core/env.js';

/** All that a command may touch of its process. */
export interface Io {
  readonly env: Env;
  /** The path of this program, if it is the standalone executable and so does not run on Node. */
  readonly standalone?: string;
  /** Results. */
  out(text: string): void;
  /** Everything else. */
  err(text: string): void;
  /** Lazy, because creating a stream costs milliseconds that the token commands do not have. */
  stream<K extends 'stdin' | 'stdout' | 'stderr'>(name: K): NodeJS.Process[K];
  /** Resolves on SIGTERM or SIGINT. Call it before starting what has to be stopped. */
  stopRequested(): Promise<void>;
  /** Lets the entry point tune the process for a long run. */
  onServerStart?(): void;
  /** For a command that ran well and has a refusal or findings to report. */
  setExitCode(code: number): void;
}
