import { setImmediate as nextTurn } from 'node:timers/promises';
import { IamKubeError, messageOf } from '../../verdict/error.js';
import { type Authenticated, type Denied, denied } from '../../verdict/verdict.js';
import { isScrubbed } from '../aws-iam.js';
import { CutoffTable } from './cutoff-table.js';
import { keysOf, parseEntry } from './entry.js';

/** Without it, an emptied or mistaken file would read as "nothing is revoked". */
const HEADER = 'iamkube-revocations v1';
const MAX_LINES = 5_000_000;
const MAX_LINE_LENGTH = 4096;
/** A few milliseconds of parsing, after which waiting requests get their turn. */
const SLICE_BYTES = 512 * 1024;
/** Past this much added text, the list is parsed whole again. */
const MAX_TAIL_BYTES = 8 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Visible ASCII, but for the marks that quote or start a comment. */
const PLAIN_LINE = /^[!$-&(-~]+(?: [!$-&(-~]+)*$/;
const WORD = /\s*(?:#.*$|$|("(?:[^"\\]|\\.)+"|[^\s"'“”‘’\p{C}][^\s"\p{C}]*)(?=\s|$))/uy;

interface Part {
  readonly bytes: Buffer;
  readonly lines: number;
  readonly table: CutoffTable;
}

/** What was last parsed whole, and what has been added at its end since. */
export type RevocationList = readonly [base: Part, tail?: Part];

/**
 * Parses a list, or throws an error that names `source` and the line. If it only adds lines to
 * `previous`, just those are read, so that a new entry applies at once however long the list is.
 */
export async function parseList(
  bytes: Buffer,
  source: string,
  previous?: RevocationList,
): Promise<RevocationList> {
  const base = previous?.[0];
  const length = base?.bytes.length ?? 0;
  const isAppended =
    base?.bytes.at(-1) === NEWLINE &&
    bytes.length - length <= MAX_TAIL_BYTES &&
    base.bytes.equals(bytes.subarray(0, length));
  if (!isAppended) return [await parsePart(bytes, source, 0)];
  // A copy, so that the rest of the file can be freed.
  return [base, await parsePart(Buffer.from(bytes.subarray(length)), source, base.lines)];
}

export function sizeOf([base, tail]: RevocationList): number {
  return base.table.size + (tail?.table.size ?? 0);
}

export function checkList(
  [base, tail]: RevocationList,
  verdict: Authenticated,
): Denied | undefined {
  const { aws, issuedAtMs } = verdict.credential ?? {};
  // An AWS token is dated by whoever holds the key, so its date proves nothing.
  const issued = aws ? undefined : issuedAtMs;
  const covers = (cutoffMs: number | undefined): boolean =>
    cutoffMs !== undefined && !(issued !== undefined && issued > cutoffMs);
  const entry = keysOf(verdict).find(
    (key) => covers(base.table.get(key)) || covers(tail?.table.get(key)),
  );
  if (entry === undefined) return undefined;
  // The entry may be a key or an ARN, which a scrubbed account keeps out of every log.
  const details = isScrubbed(verdict) ? undefined : { username: verdict.user.username, entry };
  return denied('revoked', 'the credential is on the revocation list', details);
}

async function parsePart(bytes: Buffer, source: string, linesBefore: number): Promise<Part> {
  const lines = await countLines(bytes, MAX_LINES - linesBefore);
  if (linesBefore + lines > MAX_LINES) {
    throw new IamKubeError('file-too-large', `${source}: has over ${MAX_LINES} lines`);
  }
  const table = new CutoffTable(lines);
  let number = linesBefore;
  let headed = linesBefore > 0;

  function read(line: string): void {
    number++;
    const words = wordsOf(line);
    if (words.length === 0) return;
    if (headed) {
      const { key, cutoffMs } = parseEntry(words);
      table.add(key, cutoffMs);
    } else if (words.join(' ').toLowerCase() === HEADER) headed = true;
    else throw new Error(`the list must start with "${HEADER}"`);
  }

  try {
    for await (const slice of slicesOf(bytes)) slice.toString().split('\n').forEach(read);
    if (!headed) throw new Error(`the list is empty; it needs at least the line "${HEADER}"`);
  } catch (cause) {
    throw new IamKubeError('file-invalid', `${source}:${number || 1}: ${messageOf(cause)}`);
  }
  return { bytes, lines, table };
}

/** Gives up once it is past `limit`. */
async function countLines(bytes: Buffer, limit: number): Promise<number> {
  let lines = 0;
  for await (const slice of slicesOf(bytes)) {
    const text = slice.toString('latin1');
    lines++;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
    if (lines > limit) break;
  }
  return lines;
}

/** Runs of whole lines, each without its last newline. */
async function* slicesOf(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, Math.min(start + SLICE_BYTES, bytes.length - 1));
    const end = newline < 0 ? bytes.length : newline;
    yield bytes.subarray(start, end);
    start = end + 1;
    if (start < bytes.length) await nextTurn();
  }
}

function wordsOf(line: string): string[] {
  if (line.length > MAX_LINE_LENGTH)
    throw new Error(`the line is over ${MAX_LINE_LENGTH} characters`);
  if (PLAIN_LINE.test(line)) return line.split(' ');
  if (/[\0\ufffd]/.test(line)) throw new Error('is not UTF-8 text; save it as UTF-8');

  // This also drops a BOM, and the CR of a CRLF.
  const text = line.trim();
  // An editor shows these as line ends, so what follows must not vanish into a comment.
  if (/[\r\u2028\u2029]/.test(text))
    throw new Error('has a stray line break; end lines with LF or CRLF');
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
