// Reads and edits a revocation list. An edit keeps every other byte, broken lines included.
import {
  EMPTY,
  type EntryLine,
  type FaultLine,
  HEADER,
  inUtf8,
  isUtf16,
  readLines,
} from '../../authn/revocation/lines.js';
import type { Revocation } from '../../authn/revocation/table.js';
import type { FileContent } from '../../config/sources.js';

const MAX_FAULTS = 10_000;
/** The header, even if it is misspelt. In a manifest it is indented, and so does not match. */
const HEADER_LIKE = /^iamkube\W?revoc\w*( v\w*)?\s*(#|$)/im;

export interface ListLines {
  readonly entries: readonly EntryLine[];
  /** A server calls a list with any fault broken. */
  readonly faults: readonly FaultLine[];
}

/** Holds only the `wanted` entries, since a list may have millions. */
export function readList(file: FileContent, wanted = (_: EntryLine): boolean => true): ListLines {
  const entries: EntryLine[] = [];
  const faults: FaultLine[] = [];
  for (const line of readLines(inUtf8(file))) {
    if ('key' in line && wanted(line)) entries.push(line);
    if ('fault' in line && faults.length < MAX_FAULTS) faults.push(line);
  }
  return { entries, faults };
}

/** Whether the file is meant as a list: it has the header, or starts with an entry. */
export function looksLikeList({ bytes }: FileContent): boolean {
  const start = inUtf8({ path: '', bytes: bytes.subarray(0, 1024 * 1024) }).bytes.toString();
  const first = start.split(/[\r\n]/).find((line) => /^\s*[^\s#]/.test(line)) ?? '';
  const startsWithEntry = /^\s*(certificate|jwt-id|subject|user|aws-[a-z-]+)\s+[^\s:]/i.test(first);
  return startsWithEntry || HEADER_LIKE.test(first.trim()) || HEADER_LIKE.test(start);
}

export interface ListEdit {
  /** The new content, unless nothing is to be written. */
  readonly bytes?: Buffer;
  /** The entries that made an addition needless, or that are removed. */
  readonly matches: readonly EntryLine[];
  /** After a removal, the entries for the same credentials that stay. */
  readonly others?: readonly EntryLine[];
  /** What is still wrong with the list. */
  readonly faults: readonly FaultLine[];
  /** The list was missing or empty. */
  readonly isNew?: boolean;
}

export function withEntry(
  file: FileContent,
  { key, cutoffMs }: Revocation,
  line: string,
): ListEdit {
  const list = readList(file, (it) => it.key === key && it.cutoffMs === cutoffMs);
  const faults = list.faults.filter(({ fault }) => fault !== EMPTY);
  if (list.entries.length > 0) return { matches: list.entries, faults };

  const isNew = faults.length < list.faults.length;
  const { bytes } = inUtf8(file);
  const eol = bytes.includes('\r\n') ? '\r\n' : '\n';
  // A last line with no end would swallow the entry, without a word if it is a comment.
  const ending = bytes.length === 0 || bytes.at(-1) === 0x0a ? [] : [''];
  const added = [...ending, ...(isNew ? [HEADER] : []), line, ''].join(eol);
  return { bytes: encodedAs(file, [bytes, Buffer.from(added)]), matches: [], faults, isNew };
}

/** An entry for the same credentials with another `before` stays, so that one can be narrowed. */
export function withoutEntry(file: FileContent, { key, cutoffMs }: Revocation): ListEdit {
  const { entries, faults } = readList(file, (it) => it.key === key);
  const matches = entries.filter((it) => it.cutoffMs === cutoffMs);
  const others = entries.filter((it) => it.cutoffMs !== cutoffMs);
  if (matches.length === 0) return { matches, others, faults };
  const { bytes } = inUtf8(file);
  const starts = [0, ...matches.map(({ end }) => end)];
  const kept = starts.map((start, index) => bytes.subarray(start, matches[index]?.start));
  return { bytes: encodedAs(file, kept), matches, others, faults };
}

/** A file stays in UTF-16, as the tool that made it may append to it again. */
function encodedAs({ bytes: original }: FileContent, parts: readonly Buffer[]): Buffer {
  const bytes = Buffer.concat(parts);
  if (!isUtf16(original)) return bytes;
  const littleEndian = Buffer.from(`\ufeff${bytes}`, 'utf16le');
  return original[0] === 0xff ? littleEndian : littleEndian.swap16();
}
