import { setImmediate as nextTurn } from 'node:timers/promises';
import { IamKubeError, messageOf } from '../../verdict/error.js';
import { type Authenticated, type Denied, denied } from '../../verdict/verdict.js';
import { CutoffTable } from './cutoff-table.js';
import { keysOf, parseEntry } from './entry.js';

/** Without it, an emptied or mistaken file would read as "nothing is revoked". */
const HEADER = 'iamkube-revocations v1';
const MAX_LINES = 5_000_000;
const MAX_LINE_BYTES = 4096;
/** A few milliseconds of parsing, after which waiting requests get their turn. */
const SLICE_BYTES = 512 * 1024;
const NEWLINE = 0x0a;

/** Visible ASCII, but for the marks that quote or start a comment. */
const PLAIN_LINE = /^[!$-&(-~]+(?: [!$-&(-~]+)*$/;
const WORD = /\s*(?:#.*$|$|("(?:[^"\\]|\\.)+"|[^\s"'“”‘’\p{C}][^\s"\p{C}]*)(?=\s|$))/uy;

/** Parses a whole list, or throws an error that names `source` and the line. */
export async function parseList(bytes: Buffer, source: string): Promise<CutoffTable> {
  const table = new CutoffTable(await countLines(bytes, source));
  let number = 0;
  let headed = false;
  try {
    for await (const slice of slicesOf(bytes)) {
      for (const line of slice.toString().split('\n')) {
        number++;
        const words = wordsOf(line);
        if (words.length === 0) continue;
        if (headed) {
          const { key, cutoffMs } = parseEntry(words);
          table.add(key, cutoffMs);
        } else if (words.join(' ').toLowerCase() === HEADER) headed = true;
        else throw new Error(`the list must start with "${HEADER}"`);
      }
    }
    if (!headed) throw new Error(`the list is empty; it needs at least the line "${HEADER}"`);
  } catch (cause) {
    throw new IamKubeError('file-invalid', `${source}:${number || 1}: ${messageOf(cause)}`);
  }
  return table;
}

export function checkList(table: CutoffTable, verdict: Authenticated): Denied | undefined {
  const { aws, issuedAtMs } = verdict.credential ?? {};
  // An AWS token is dated by whoever holds the key, so its date proves nothing.
  const issued = aws ? undefined : issuedAtMs;
  for (const key of keysOf(verdict)) {
    const cutoffMs = table.get(key);
    if (cutoffMs === undefined || (issued !== undefined && issued > cutoffMs)) continue;
    const details = { username: verdict.user.username, entry: key };
    return denied('revoked', 'the credential is on the revocation list', details);
  }
  return undefined;
}

async function countLines(bytes: Buffer, source: string): Promise<number> {
  let lines = 0;
  for await (const slice of slicesOf(bytes)) {
    const text = slice.toString('latin1');
    lines++;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
    if (lines > MAX_LINES) {
      throw new IamKubeError('file-too-large', `${source}: has over ${MAX_LINES} lines`);
    }
  }
  return lines;
}

/** Runs of whole lines, each without its last newline. */
async function* slicesOf(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, start + SLICE_BYTES);
    const end = newline < 0 ? bytes.length : newline;
    yield bytes.subarray(start, end);
    start = end + 1;
    if (start < bytes.length) await nextTurn();
  }
}

function wordsOf(line: string): string[] {
  if (line.length > MAX_LINE_BYTES)
    throw new Error(`the line is over ${MAX_LINE_BYTES} characters`);
  if (PLAIN_LINE.test(line)) return line.split(' ');
  if (/[\0\ufffd]/.test(line)) throw new Error('is not UTF-8 text; save it as UTF-8');

  // This also drops a BOM, and the CR of a CRLF.
  const text = line.trim();
  const words: string[] = [];
  WORD.lastIndex = 0;
  for (let match = WORD.exec(text); match; match = WORD.exec(text)) {
    const [, word] = match;
    if (!word) return words;
    words.push(word.startsWith('"') ? unquote(word) : word);
  }
  throw new Error('has a stray quote or an invisible character; quote values as in JSON');
}

function unquote(word: string): string {
  try {
    return JSON.parse(word) as string;
  } catch {
    throw new Error('a quoted value is not a JSON string');
  }
}
