// Lines take the two shapes that logrus writes, so that pipelines built on the Go tools still parse.
// Messages are constants and data goes in fields. No level may carry a token, key or presigned URL.
import { printable } from '../verdict/quote.js';
import { endOfTurn } from './turn.js';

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
  let time = '';

  // One write and one timestamp per turn of the event loop: a write costs more than a decision.
  function flush(): void {
    const lines = pending;
    pending = '';
    write(lines);
  }
  function at(name: LogLevel): Logger['info'] {
    if (LOG_LEVELS.indexOf(name) < LOG_LEVELS.indexOf(level)) return ignore;
    return (message, fields = {}) => {
      if (pending === '') {
        time = new Date().toISOString();
        void endOfTurn().then(flush);
      }
      pending += `${render(time, name, message, fields)}\n`;
    };
  }
  return { debug: at('debug'), info: at('info'), warn: at('warning'), error: at('error') };
}

function jsonLine(time: string, level: string, msg: string, fields: LogFields): string {
  return printable(JSON.stringify({ time, level, msg, ...fields }));
}

function textLine(time: string, level: string, message: string, fields: LogFields): string {
  let line = `time="${time}" level=${level} msg=${textValue(message)}`;
  for (const key in fields) {
    const value = fields[key];
    if (value === undefined) continue;
    line += ` ${key}=${textValue(typeof value === 'object' ? `[${value.join(' ')}]` : `${value}`)}`;
  }
  return line;
}

function textValue(text: string): string {
  if (/^[\w./@^+-]+$/.test(text)) return text;
  // Most values need quotes and no escapes, which is much the cheaper case.
  return /^[ !#-[\]-~]*$/.test(text) ? `"${text}"` : printable(JSON.stringify(text));
}
