import type { AwsSettings } from '../aws/credentials/settings.js';
import { readExecInfo } from '../aws-token/issue/exec-credential.js';
import { printable } from '../core/quote.js';
import type { Io } from './io.js';

/** Whether anyone can answer a prompt. kubectl knows best, if it says. */
export function isInteractive(io: Io): boolean {
  return readExecInfo(io.env).interactive ?? io.stream('stdin').isTTY === true;
}

/** Asks on stderr. Undefined when the input ends, or `signal` aborts, with no answer. */
export async function askLine(
  io: Io,
  question: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  // Loaded only now, since kubectl waits for whatever a token command imports.
  const { createInterface } = await import('node:readline');
  io.err(question);
  const lines = createInterface({ input: io.stream('stdin'), signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

export function mfaPrompt(io: Io): Pick<AwsSettings, 'promptMfa' | 'isInteractive'> {
  return {
    isInteractive: () => isInteractive(io),
    promptMfa: async (serial) =>
      (await askLine(io, `Enter MFA code for ${printable(serial)}: `)) ?? '',
  };
}
