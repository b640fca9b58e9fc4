import { Command, CommanderError } from 'commander';
import { COMMANDS } from './commands.js';
import { reportFailure } from './failure.js';
import type { Io } from './io.js';
import { VERSION } from './version.js';

/** Builds the command tree, with the flags of only those commands that `wanted` picks. */
export async function createProgram(io: Io, wanted: (name: string) => boolean): Promise<Command> {
  const program = new Command('iamkube')
    .description('Identity between AWS and Kubernetes')
    .version(VERSION, '--version')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: io.out, writeErr: io.err });
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    if (wanted(name)) (await load()).define(command, io);
  }
  return program;
}

export async function run(argv: readonly string[], io: Io): Promise<void> {
  const args = commandFirst(argv);
  const name = args[0] === 'help' ? args[1] : args[0];
  try {
    const program = await createProgram(io, (candidate) => candidate === name);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) io.setExitCode(error.exitCode === 0 ? 0 : 2);
    else reportFailure(error, io);
  }
}

/** The Go tool takes its global flags before the command too. Each of them has a value. */
function commandFirst(argv: readonly string[]): string[] {
  let index = 0;
  while (argv[index]?.startsWith('-')) index += /^(--[^=]+|-.)$/.test(argv[index] ?? '') ? 2 : 1;
  if (index === 0 || index >= argv.length) return [...argv];
  const end = argv.findIndex((arg, at) => at > index && arg.startsWith('-'));
  const rest = end < 0 ? argv.length : end;
  return [...argv.slice(index, rest), ...argv.slice(0, index), ...argv.slice(rest)];
}
