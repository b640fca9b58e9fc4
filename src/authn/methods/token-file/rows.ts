// Trust: no row may grant what it would not grant on kube-apiserver, whose reader is Go's
// encoding/csv. No message quotes a row, since it holds a token.
import { hash } from 'node:crypto';
import { parse } from 'csv-parse/sync';
import { IamKubeError } from '../../../core/error.js';
import type { Logger } from '../../../core/log.js';
import type { UserInfo } from '../../../core/verdict.js';

const MAX_LINES = 500_000;
const MAX_LINE_LENGTH = 1024 * 1024;

/**
 * The user, uid and groups of each row as a JSON array, by the SHA-256 of its token. As objects, two
 * versions of the largest file would not fit in a server's memory during a reload.
 */
export type Rows = ReadonlyMap<string, string>;

export function userWith(token: string, rows: Rows): UserInfo | undefined {
  const row = rows.get(keyOf(token));
  return row === undefined ? undefined : userOf(row);
}

export function describeRow(row: string): string {
  const { username, uid, groups } = userOf(row);
  return `${username} (uid ${uid})${groups.length > 0 ? ` in ${groups.join(', ')}` : ''}`;
}

function userOf(row: string): UserInfo {
  const [username, uid, groups] = JSON.parse(row) as [string, string, string?];
  return { username, uid, groups: groups?.split(',') ?? [], extra: {} };
}

export function parseTokenFile(text: string, file: string, logger: Logger): Rows {
  const rows = new Map<string, string>();
  let line = 0;
  const warn = (message: string): void => logger.warn(message, { file, line });
  for (const row of linesOf(text)) {
    const columns = ++line > MAX_LINES ? `has over ${MAX_LINES} lines` : columnsOf(row);
    if (typeof columns === 'string') {
      throw new IamKubeError('file-invalid', `${file}:${line}: ${columns}`);
    }
    const [token] = columns;
    if (token === undefined) continue;
    const skipped = whySkipped(columns);
    if (skipped) {
      warn(skipped);
      // On kube-apiserver this row replaces an earlier one for the token, which must not live on.
      rows.delete(keyOf(token));
      continue;
    }
    if (rows.has(keyOf(token))) warn('repeated token; the last one counts');
    if (columns.some((column) => column !== column.trim())) {
      warn('spaces around a value are part of it, as in kube-apiserver');
    }
    if (columns.length > 4) warn('columns after the fourth are ignored; quote the list of groups');
    rows.set(keyOf(token), identityOf(columns));
  }
  return rows;
}

/** Those of `rows` that a broken file still holds unchanged. */
export function retainRows(rows: Rows, text: string): Rows {
  const kept = new Map<string, string>();
  let line = 0;
  for (const row of linesOf(text)) {
    if (++line > MAX_LINES) break;
    const columns = columnsOf(row);
    if (typeof columns === 'string') continue;
    const key = keyOf(columns[0] ?? '');
    const identity = rows.get(key);
    // Of a repeated token, the last row counts here too.
    if (identity === identityOf(columns)) kept.set(key, identity);
    else kept.delete(key);
  }
  return kept;
}

/** Each line is read by itself, so that a stray quote cannot swallow the rows after it. */
function* linesOf(text: string): Generator<string> {
  for (const [, line = ''] of text.matchAll(/(?=[\s\S])\ufeff?([^\n]*)\n?/g)) {
    yield line.replace(/\r$/, '');
  }
}

/** The columns of a line, of which an empty line has none, or what is wrong with it. */
function columnsOf(line: string): string[] | string {
  if (line === '') return [];
  if (line.length > MAX_LINE_LENGTH) return `the line is over ${MAX_LINE_LENGTH} characters`;
  // An editor shows a line break where kube-apiserver sees part of a value.
  if (line.includes('\r')) return 'has a stray CR; end lines with LF or CRLF';
  // csv-parse takes a NUL for the end of a quoted column, and Go does not.
  if (line.includes('\0')) return 'holds a NUL; save the file as UTF-8';
  let columns: string[];
  try {
    [columns = []] = parse(line);
  } catch {
    return 'a quote is unclosed, or is not at the very edge of its column';
  }
  const [token = '', username = ''] = columns;
  if (columns.length < 3) {
    return 'expected token,user,uid and optionally "groups", separated by commas, even in a comment or a line of blanks';
  }
  if (/^token$/i.test(token) && /^(user|name|username)$/i.test(username)) {
    return 'remove the row of column names: it would make "token" a valid token';
  }
  return columns;
}

function whySkipped([token = '', ...identity]: readonly string[]): string | undefined {
  if (token === '') return 'empty token skipped';
  // To kube-apiserver such a row holds a token, which whoever knew the old one can guess.
  if (token.trimStart().startsWith('#')) return 'row that begins with # skipped';
  // Decoding gives this one character for any stray byte, so distinct values would become equal.
  const isUtf8 = ![token, ...identity.slice(0, 3)].some((column) => column.includes('\ufffd'));
  return isUtf8 ? undefined : 'row that is not UTF-8 skipped; save the file as UTF-8';
}

function keyOf(token: string): string {
  return hash('sha256', token, 'binary');
}

function identityOf(columns: readonly string[]): string {
  return JSON.stringify(columns.slice(1, 4));
}
