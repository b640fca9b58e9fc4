// Where a list is kept. Edits that run at once lose nothing, because a file is changed under a lock.
import { existsSync, realpathSync } from 'node:fs';
import { MAX_FILE_BYTES } from '../../authn/revocation/limits.js';
import { withFileLock } from '../../config/lock.js';
import { readBytes } from '../../config/read.js';
import type { FileContent } from '../../config/sources.js';
import { writeAtomic } from '../../config/write.js';
import { IamKubeError } from '../../core/error.js';
import { type ListEdit, looksLikeList } from './list.js';

export interface ListStore {
  readonly name: string;
  /** Throws if there is no list. */
  read(): Promise<FileContent>;
  /** `change` sees a missing list as an empty one, and may be called several times. */
  edit(change: (file: FileContent) => ListEdit): Promise<ListEdit>;
}

export function fileStore(path: string): ListStore {
  const read = (): FileContent => ({ path, bytes: readBytes(path, MAX_FILE_BYTES) });
  function edit(change: (file: FileContent) => ListEdit): ListEdit {
    const file = existsSync(path) ? read() : { path, bytes: Buffer.of() };
    const result = change(file);
    // A mistyped path must not put an entry into some other file.
    if (result.faults.length > 0 && !looksLikeList(file)) {
      const [{ line, fault } = { line: 1, fault: '' }] = result.faults;
      const message = `${path}:${line}: ${fault}; this is not a revocation list, and was not changed`;
      throw new IamKubeError('file-invalid', message);
    }
    if (result.bytes) writeAtomic(path, result.bytes);
    return result;
  }
  return {
    name: path,
    read: async () => read(),
    edit(change) {
      // Every link to the file shares one lock.
      const target = existsSync(path) ? realpathSync(path) : path;
      return withFileLock(target, { noun: 'list', code: 'revocations-locked' }, () => edit(change));
    },
  };
}
