import { IamKubeError, messageOf } from '../core/error.js';
import { printable } from '../core/quote.js';
import type { Io } from './io.js';

/** For a command line that makes no sense. */
export function usageError(message: string): IamKubeError {
  return new IamKubeError('usage', message);
}

export function warn(io: Io, message: string): void {
  io.err(`iamkube: warning: ${printable(message)}\n`);
}

/** Prints one line with no stack trace, and exits 2 for wrong usage or 1 for anything else. */
export function reportFailure(error: unknown, io: Io): void {
  const code = error instanceof IamKubeError ? error.code : 'internal';
  io.err(`iamkube: ${printable(messageOf(error))}${code === 'usage' ? '' : ` [${code}]`}\n`);
  io.setExitCode(code === 'usage' ? 2 : 1);
}
