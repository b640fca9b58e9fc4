// Flag types that the Go tools have and commander lacks, and flags that many commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDurationMs } from '../core/duration.js';

export interface ContextFlags {
  kubeconfig?: string;
  context?: string;
}

export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export const port = integer(0, 65_535);

/** A Go duration, in milliseconds. */
export function duration(text: string): number {
  const ms = parseDurationMs(text);
  if (ms === undefined) throw new InvalidArgumentError('Expected a duration such as 30s or 1h30m.');
  return ms;
}

/** `initial` is the default, as the help shows it. */
export function durationFlag(name: string, description: string, initial: string): Option {
  const option = new Option(`${name} <duration>`, description);
  return option.argParser(duration).default(duration(initial), initial);
}

/** For a flag that may be repeated. Give it no default, or the default would stay in the list. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** For a flag that may be repeated or hold a comma-separated list. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').filter(Boolean)];
}

/** A Go boolean flag, which is set by `--name`, `--name=true` or `--name=false`. */
export function booleanFlag(flags: string, description: string): Option {
  return new Option(`${flags} [true|false]`, description).preset('true').argParser((text) => {
    if (/^(1|t|true)$/i.test(text)) return true;
    if (/^(0|f|false)$/i.test(text)) return false;
    throw new InvalidArgumentError('Expected true or false.');
  });
}

/** `-o`, whose first format is the default. */
export function outputFlag(...formats: [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default(formats[0]);
}

export function addExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((e) => `  ${e}`).join('\n')}`);
}
