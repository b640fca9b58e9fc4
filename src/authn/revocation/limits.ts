// The limits follow the server's memory, so that a source is refused before it can abort the process.
import { totalmem } from 'node:os';
import { heapLimit } from '../../core/heap-limit.js';

const MIB = 1024 * 1024;
export const MAX_FILE_BYTES = 256 * MIB;
/** V8 allows a Map little more than this. */
const MAX_ENTRIES = 16_000_000;
/** An entry takes up to 130 bytes while its Map grows. The rest of the heap is for serving. */
const HEAP_BYTES_PER_ENTRY = 256;

/** `entries` is for all sources together. */
export function limitsByMemory(): Record<'entries' | 'listBytes' | 'crlBytes', number> {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const heap = Math.min(heapLimit(), memory / 2);
  const share = (divisor: number): number =>
    Math.min(Math.floor(memory / divisor / MIB) * MIB, MAX_FILE_BYTES);
  return {
    entries: Math.min(Math.floor(heap / HEAP_BYTES_PER_ENTRY), MAX_ENTRIES),
    // Memory holds two versions of a file until one is collected, and a CRL's base64 and DER too.
    listBytes: share(6),
    crlBytes: share(10),
  };
}
