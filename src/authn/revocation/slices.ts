import { crc32 } from 'node:zlib';

const MIN_BYTES = 64 * 1024;
/** How far past the minimum a slice runs, on average. */
const MEAN_EXTRA_BYTES = 8 * 1024;
const NEWLINE = 0x0a;

/**
 * Cuts text into runs of whole lines. A line's own checksum decides whether a run ends with it, so
 * after an edit the cuts soon fall where they did, and most runs are the same as before.
 * Only a line of over 64 KiB may be cut in two.
 */
export function* slicesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; ) {
    const slice = firstSlice(bytes.subarray(start, start + 2 * MIN_BYTES));
    yield slice;
    start += slice.length;
  }
}

function firstSlice(bytes: Buffer): Buffer {
  const lineEnd = (from: number): number => bytes.indexOf(NEWLINE, from) + 1;
  let end = lineEnd(MIN_BYTES);
  if (end === 0) return bytes;
  for (let next = lineEnd(end); next > 0; next = lineEnd(end)) {
    const line = bytes.subarray(end, next);
    end = next;
    if (crc32(line) % MEAN_EXTRA_BYTES < line.length) break;
  }
  return bytes.subarray(0, end);
}
