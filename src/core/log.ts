// Lines take the two shapes that logrus writes, so that pipelines built on the Go tools still parse.
// Messages are constants and data goes in fields. No level may carry a token, key or presigned URL.
// Not the global, which the fake timers of a library user's tests would stop.
import { setImmediate } from 'node:timers';
import { printable } from './quote.js';

export type LogFields = Readonly<
  Record<string, string | number | boolean | readonly string[] | undefined>
>;

export interface Logger {
  debug(message: string, fields?: LogFields): void;
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export const LOG_FORMATS = ['text', 'json'] as const;
const LOG_LEVELS = ['debug', 'info', 'warning', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface LoggerOptions {
  /** Takes whole lines, often several at once. */
  write(lines: string): void;
  /** Default: text. */
  format?: (typeof LOG_FORMATS)[number];
  /** Default: info. */
  level?: LogLevel;
}

const ignore = (): void => {};
export const silentLogger: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function createLogger({ write, format, level = 'info' }: LoggerOptions): Logger {
  const render = format === 'json' ? jsonLine : textLine;
  let pending = '';

  function flush(): void {
    const lines = pending;
    pending = '';
    write(lines);
  }
  function at(name: LogLevel): Logger['info'] {
    if (LOG_LEVELS.indexOf(name) < LOG_LEVELS.indexOf(level)) return ignore;
    return (msg, fields) => {
      // There is one write for each turn of the event loop, as a write costs more than a decision.
      // A caller that awaits `setImmediate` after logging resumes when its line has been written.
      if (pending === '') setImmediate(flush);
      pending += `${render({ time: new Date().toISOString(), level: name, msg, ...fields })}\n`;
    };
  }
  return { debug: at('debug'), info: at('info'), warn: at('warning'), error: at('error') };
}

function jsonLine(fields: LogFields): string {
  return printable(JSON.stringify(fields));
}

function textLine(fields: LogFields): string {
  const pairs = [];
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    const text = typeof value === 'object' ? `[${value.join(' ')}]` : `${value}`;
    pairs.push(`${key}=${/^[\w./@^+-]+$/.test(text) ? text : printable(JSON.stringify(text))}`);
  }
  return pairs.join(' ');
}
