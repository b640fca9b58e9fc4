// Apart from read.ts, so that a cached token does not wait for the text decoder to load.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { codeOf, IamKubeError, messageOf } from '../core/error.js';

const MIB = 1024 * 1024;
const DEFAULT_MAX_FILE_BYTES = 16 * MIB;

const FILE_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'is a folder, not a file',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would pass the limit on file size',
  EROFS: 'the file system is read-only',
};

/** The cause of a file system error, without the call and path that Node adds. */
export function fileFault(error: unknown): string {
  return FILE_FAULTS[codeOf(error) ?? ''] ?? messageOf(error);
}

/** `advice` ends the error for a file that is over the limit. */
export function readBytes(path: string, maxBytes = DEFAULT_MAX_FILE_BYTES, advice = ''): Buffer {
  let bytes: Buffer | undefined;
  try {
    // Standard input may be a socket, which cannot be opened again by its name.
    const fd = path === '/dev/stdin' ? 0 : openSync(path, 'r');
    try {
      bytes = readUpTo(fd, maxBytes);
    } finally {
      if (fd !== 0) closeSync(fd);
    }
  } catch (cause) {
    throw new IamKubeError('file-unreadable', `${path}: ${fileFault(cause)}`, { cause });
  }
  if (bytes) return bytes;
  throw overLimit(path, maxBytes, advice);
}

export function overLimit(path: string, maxBytes: number, advice = ''): IamKubeError {
  const limit = maxBytes < MIB ? `${maxBytes / 1024} KiB` : `${maxBytes / MIB} MiB`;
  return new IamKubeError('file-too-large', `${path}: is over the limit of ${limit}${advice}`);
}

// A pipe or device has no size to check first, so the limit applies while reading too.
function readUpTo(fd: number, maxBytes: number): Buffer | undefined {
  const { size } = fstatSync(fd);
  if (size > maxBytes) return undefined;
  const chunks: Buffer[] = [];
  for (let total = 0; total <= maxBytes; ) {
    const chunk = Buffer.allocUnsafe(Math.max(size - total, 4096));
    const length = readSync(fd, chunk);
    if (length === 0) return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    chunks.push(chunk.subarray(0, length));
    total += length;
  }
  return undefined;
}
