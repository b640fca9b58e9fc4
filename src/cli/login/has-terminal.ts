import { fstatSync } from 'node:fs';
import { isInteractive } from '../ask.js';
import type { Io } from '../io.js';

/** Whether a person is there to see a login's URL. */
export function hasTerminal(io: Io): boolean {
  if (!isInteractive(io)) return false;
  // Tab completion runs kubectl on a terminal with stderr sent to the null device.
  const { fd, isTTY } = io.stream('stderr');
  return isTTY || fd === undefined || !fstatSync(fd).isCharacterDevice();
}
