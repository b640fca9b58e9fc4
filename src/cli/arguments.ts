import { INERT_AWS_FLAGS } from './aws-flags.js';
import { findFlag, takesValue } from './flag-table.js';

/**
 * Puts a command line in the one form that the parsers take. The Go tool and the AWS CLI allow
 * global flags before the command and before the subcommand, and Go allows `-i=value`.
 */
export function normalizeArguments(argv: readonly string[]): string[] {
  const words: string[] = [];
  const flags: string[] = [];
  let index = 0;
  while (index < argv.length) {
    const arg = argv[index] ?? '';
    if (!arg.startsWith('-')) {
      words.push(arg);
      index++;
    } else if (words.length === 0 || words.join(' ') === 'eks') {
      const end = index + (hasSeparateValue(arg) ? 2 : 1);
      flags.push(...argv.slice(index, end));
      index = end;
    } else {
      break;
    }
  }
  return [...words, ...flags, ...argv.slice(index)].flatMap((arg) =>
    arg[0] === '-' && arg[1] !== '-' && arg[2] === '=' ? [arg.slice(0, 2), arg.slice(3)] : arg,
  );
}

function hasSeparateValue(arg: string): boolean {
  const known = findFlag(INERT_AWS_FLAGS, arg);
  if (known) return takesValue(known);
  if (arg === '-h' || arg === '--help') return false;
  return arg.startsWith('--') ? !arg.includes('=') : arg.length === 2;
}
