import { type Command, Option } from 'commander';
import { createLogger, LOG_FORMATS, type Logger, type LogLevel } from '../core/log.js';
import { quote } from '../core/quote.js';
import { usageError } from './failure.js';
import type { Io } from './io.js';

const LEVEL_VARIABLE = 'AWS_IAM_AUTHENTICATOR_LOG_VERBOSITY';

/** The names that logrus takes. Errors are always written, as nothing here is worse. */
const LEVELS = new Map<string, LogLevel>([
  ['panic', 'error'],
  ['fatal', 'error'],
  ['error', 'error'],
  ['warn', 'warning'],
  ['warning', 'warning'],
  ['info', 'info'],
  ['debug', 'debug'],
  ['trace', 'debug'],
]);

export interface LogFlags {
  logFormat: (typeof LOG_FORMATS)[number];
  logVerbosity?: string;
}

export function addLogFlags(command: Command): Command {
  return command
    .addOption(
      new Option('-l, --log-format <format>', 'format of log lines')
        .choices(LOG_FORMATS)
        .default('text'),
    )
    .option('-v, --log-verbosity <level>', 'error, warning, info or debug (default: info)');
}

/** A logger on stderr. Its level comes from the flag, else the environment, else `configured`. */
export function loggerFrom(flags: LogFlags, io: Io, configured?: string): Logger {
  const name = flags.logVerbosity || io.env[LEVEL_VARIABLE] || configured || 'info';
  const level = LEVELS.get(name.toLowerCase());
  if (!level) {
    throw usageError(`unknown log level ${quote(name)}; use error, warning, info or debug`);
  }
  return createLogger({ write: io.err, format: flags.logFormat, level });
}
