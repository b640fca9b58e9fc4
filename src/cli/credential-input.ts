import { existsSync } from 'node:fs';
import { readText } from '../config/read.js';
import { IamKubeError } from '../core/error.js';
import { isJsonObject, parseJsonObject } from '../core/json.js';
import { usageError } from './failure.js';
import type { Io } from './io.js';

const MAX_BYTES = 1024 * 1024;

/** A credential from a file or standard input, which keep it out of `ps` and the shell's history. */
export async function readCredential(file: string | undefined, io: Io): Promise<string> {
  const text = file && file !== '-' ? readFile(file) : await readInput(io);
  const credential = text.trim().replace(/^(Authorization: *)?Bearer +/i, '');
  if (!credential) throw usageError('no token: the input is empty');
  return tokenInExecCredential(credential) ?? credential;
}

function readFile(path: string): string {
  if (existsSync(path)) return readText(path, MAX_BYTES);
  // The usual slip is to pass the token itself, so the name stays out of the message.
  const message = 'no such file: name a file that holds the token, or pipe it to standard input';
  throw new IamKubeError('file-unreadable', message);
}

async function readInput(io: Io): Promise<string> {
  const stdin = io.stream('stdin');
  if (stdin.isTTY) throw usageError('no token: pipe one to standard input');
  let text = '';
  for await (const chunk of stdin.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_BYTES)
      throw new IamKubeError('file-too-large', 'the input is over 1 MiB');
  }
  return text;
}

/** So that a credential plugin's output can be piped in as it is. */
function tokenInExecCredential(text: string): string | undefined {
  const { status } = parseJsonObject(text) ?? {};
  const credential = isJsonObject(status) && (status.token ?? status.clientCertificateData);
  return typeof credential === 'string' ? credential : undefined;
}
