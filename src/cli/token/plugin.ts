// kubectl runs this before every command, so nothing here may load commander, yaml or the SDK.
import { normalizeArguments } from '../arguments.js';
import { CLUSTER_ID_FLAG } from '../cluster-id.js';
import { reportFailure } from '../failure.js';
import { readFlags } from '../flag-table.js';
import type { Io } from '../io.js';
import { GET_TOKEN_FLAGS, printEksToken } from './get-token.js';
import { printToken, TOKEN_FLAGS } from './token.js';

/** The work of a plain `token` or `eks get-token` command line, or undefined for any other. */
export function plainTokenCommand(
  argv: readonly string[],
  io: Io,
): (() => Promise<void>) | undefined {
  const args = normalizeArguments(argv);
  if (args[0] === 'token') {
    const flags = readFlags([CLUSTER_ID_FLAG, ...TOKEN_FLAGS], args.slice(1));
    return flags && (() => printToken(flags, io));
  }
  if (args[0] === 'eks' && args[1] === 'get-token') {
    const flags = readFlags(GET_TOKEN_FLAGS, args.slice(2));
    return flags && (() => printEksToken(flags, io));
  }
  return undefined;
}

/** Runs a command line. `program` gets whatever is not a plain token command. */
export async function runCommandLine(
  argv: readonly string[],
  io: Io,
  program: () => Promise<{ run(argv: readonly string[], io: Io): Promise<void> }>,
): Promise<void> {
  try {
    const plain = plainTokenCommand(argv, io);
    await (plain ? plain() : (await program()).run(argv, io));
  } catch (error) {
    reportFailure(error, io);
  }
}

/** The whole of an executable that has only the two token commands. */
export function runTokenPlugin(argv: readonly string[], io: Io): Promise<void> {
  return runCommandLine(argv, io, () => import('./program.js'));
}
