// One table of flags drives both `readFlags` and, through `addFlags`, commander. The token commands
// can then read their usual command lines without the time that commander takes to load.

export interface Flag {
  /** As commander takes it: `-r, --role <arn>`, `--debug`, or `--cache [true|false]` for Go's kind. */
  readonly spec: string;
  /** A flag with no description is accepted and left out of the help. */
  readonly description?: string;
  readonly choices?: readonly string[];
  /** Its values are collected in a list. */
  readonly isRepeatable?: boolean;
}

export type ParsedFlags = Record<string, string | string[] | boolean | undefined>;

/**
 * Reads arguments in their plainest forms, to the result that commander would give. Anything else,
 * `--help` and every mistake included, gives undefined and is left to commander. `onRepeat` gets each
 * flag whose value takes the place of another.
 */
export function readFlags(
  table: readonly Flag[],
  args: readonly string[],
  onRepeat?: (name: string) => void,
): ParsedFlags | undefined {
  const values: ParsedFlags = {};
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    const equals = arg.startsWith('--') ? arg.indexOf('=') : -1;
    const flag = findFlag(table, equals < 0 ? arg : arg.slice(0, equals));
    if (!flag) return undefined;
    const [name = ''] = flag.spec.slice(flag.spec.indexOf('--') + 2).split(' ');
    const negated = name.startsWith('no-');
    const key = keyOf(negated ? name.slice(3) : name);
    const attached = equals < 0 ? undefined : arg.slice(equals + 1);
    const earlier = values[key];

    if (takesValue(flag)) {
      const value = attached ?? args[++index];
      if (value === undefined || (flag.choices && !flag.choices.includes(value))) return undefined;
      values[key] = flag.isRepeatable ? [...((earlier as string[]) ?? []), value] : value;
    } else if (attached === undefined) {
      values[key] = !negated;
    } else if (flag.spec.endsWith(']') && (attached === 'true' || attached === 'false')) {
      values[key] = attached === 'true';
    } else {
      return undefined;
    }
    if (earlier !== undefined && earlier !== values[key] && !flag.isRepeatable)
      onRepeat?.(`--${name}`);
  }
  return values;
}

export function repeatedFlagWarning(name: string): string {
  return `iamkube: warning: ${name} is given twice with different values; the last one is used\n`;
}

/** The property that holds a flag's value. */
export function keyOf(name: string): string {
  return name.split('-').reduce((key, word) => key + word.charAt(0).toUpperCase() + word.slice(1));
}

export function findFlag(table: readonly Flag[], name: string): Flag | undefined {
  if (name[0] !== '-' || name.endsWith(',')) return undefined;
  return table.find(({ spec }) => spec.startsWith(`${name},`) || spec.split(' ').includes(name));
}

export function takesValue({ spec }: Flag): boolean {
  return spec.endsWith('>');
}
