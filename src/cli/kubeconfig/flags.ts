import { basename, resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { quote } from '../../core/quote.js';
import { findCommand } from '../../kube/exec-command.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';

export function proxyUrl(text: string): string {
  if (/^(https?|socks5):$/.test(URL.parse(text)?.protocol ?? '')) return text;
  throw new InvalidArgumentError('Expected an http, https or socks5 URL.');
}

/** kubectl would take a relative path to start at the kubeconfig. */
export function executable(text: string): string {
  if (!text) throw new InvalidArgumentError('Expected a name or a path.');
  return basename(text) === text ? text : resolve(text);
}

/** The warning to print after the edit, if kubectl will not find `--command`. */
export function checkCommand(
  { command, convert, dryRun }: { command: string; convert?: boolean; dryRun?: boolean },
  isGiven: boolean,
  io: Io,
): string | undefined {
  if (findCommand(command, io.env)) return undefined;
  const fault = `kubectl will not find ${quote(command)}; install it with \`npm install -g iamkube\`, or pass --command`;
  // Converting would break every user that works today.
  if (convert && !dryRun && !isGiven) throw usageError(fault);
  return fault;
}
