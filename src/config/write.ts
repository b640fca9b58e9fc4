import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codeOf, IamKubeError } from '../core/error.js';
import { fileFault } from './read-bytes.js';

export interface WriteOptions {
  /** Permissions of the file. Default: those it has, or what the umask allows for a new one. */
  mode?: number;
  /** Permissions of the folders that have to be made. Default: what the umask allows. */
  folderMode?: number;
  /** Skips the wait for the disk. Only for a cache, which a power cut may leave damaged. */
  isDisposable?: boolean;
}

/** Replaces a file whole or not at all, through a symbolic link if it is one. */
export function writeAtomic(path: string, data: string | Buffer, options: WriteOptions = {}): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: options.folderMode });
    const old = statSync(path, { throwIfNoEntry: false });
    // A rename would put a file in the place of a device such as /dev/null.
    if (old && !old.isFile()) throw new Error('is not a regular file');
    replace(targetOf(path), data, old, options);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

export function cannotWrite(path: string, cause: unknown): IamKubeError {
  const message = `${path}: cannot write: ${fileFault(cause)}`;
  return new IamKubeError('file-unwritable', message, { cause });
}

/** Unlike `realpath`, this also follows a link to a file that does not exist yet. */
function targetOf(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}

function replace(
  path: string,
  data: string | Buffer,
  old: Stats | undefined,
  { mode = old?.mode, isDisposable }: WriteOptions,
): void {
  const temporary = `${path}.${Math.random().toString(36).slice(2)}.tmp`;
  const fd = openSync(temporary, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    try {
      // Unlike `writeSync`, this throws when the disk takes only a part.
      writeFileSync(fd, data);
      if (old) keepOwner(fd, old);
      if (mode !== undefined) fchmodSync(fd, mode);
      if (!isDisposable) fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Under sudo, a user's file must not become root's. Anyone else may not give a file away. */
function keepOwner(fd: number, { uid, gid }: Stats): void {
  try {
    fchownSync(fd, uid, gid);
  } catch (error) {
    if (!['EPERM', 'EINVAL', 'ENOSYS'].includes(codeOf(error) ?? '')) throw error;
  }
}
