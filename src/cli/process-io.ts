import { codeOf } from '../verdict/error.js';
import type { Io } from './io.js';

function writer(name: 'stdout' | 'stderr'): (text: string) => void {
  let stream: NodeJS.WriteStream | undefined;
  return (text) => {
    stream ??= process[name].on('error', (error) => {
      // A reader such as `head` may leave early.
      if (codeOf(error) !== 'EPIPE') throw error;
    });
    stream.write(text);
  };
}

export const processIo: Io = {
  env: process.env,
  out: writer('stdout'),
  err: writer('stderr'),
  stream: (name) => process[name],
  inputIsTerminal: () => process.stdin.isTTY === true,
  stopRequested: () =>
    new Promise((resolve) => {
      const stop = (): void => {
        // With no listener left, a second signal ends the process at once.
        process.off('SIGTERM', stop).off('SIGINT', stop);
        resolve();
      };
      process.on('SIGTERM', stop).on('SIGINT', stop);
    }),
  setExitCode(code) {
    process.exitCode = code;
  },
};
