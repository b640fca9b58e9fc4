// Flags as data, so that the token commands can read them without loading commander.

export interface Flag {
  /** As commander takes it: `-r, --role <arn>`, `--debug`, or `--cache [true|false]` for Go's kind. */
  readonly spec: string;
  /** A flag with no description is accepted and left out of the help. */
  readonly description?: string;
  readonly choices?: readonly string[];
}

export type FlagValues = Record<string, string | boolean | undefined>;

/**
 * Reads arguments in their plainest forms, to the result that commander would give. Anything else,
 * `--help` and every mistake included, gives undefined and is left to commander.
 */
export function readFlags(table: readonly Flag[], args: readonly string[]): FlagValues | undefined {
  const values: FlagValues = {};
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    const equals = arg.startsWith('--') ? arg.indexOf('=') : -1;
    const flag = findFlag(table, equals < 0 ? arg : arg.slice(0, equals));
    if (!flag) return undefined;
    const [, negated, name = ''] = /--(no-)?([a-z-]+)/.exec(flag.spec) ?? [];
    const key = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());

    if (takesValue(flag)) {
      const value = equals < 0 ? args[++index] : arg.slice(equals + 1);
      if (value === undefined || (flag.choices && !flag.choices.includes(value))) return undefined;
      values[key] = value;
    } else if (equals < 0) {
      values[key] = !negated;
    } else {
      return undefined;
    }
  }
  return values;
}

export function findFlag(table: readonly Flag[], name: string): Flag | undefined {
  return name[0] === '-' ? table.find(({ spec }) => spec.split(/,? /).includes(name)) : undefined;
}

export function takesValue({ spec }: Flag): boolean {
  return spec.endsWith('>');
}
