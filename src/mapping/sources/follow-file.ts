import { readBytes, readTextIfPresent } from '../../files/read.js';
import { watchFiles } from '../../files/watch.js';
import { codeOf, messageOf } from '../../verdict/error.js';
import { locateAt, Reader } from '../formats/reader.js';
import { type BackendMode, MAX_MAPPING_FILE_BYTES, type Mappings, SECTIONS } from '../model.js';
import type { Work } from '../work.js';
import type { Source, SourceName, SourceObserver, Stop } from './source.js';

export interface FileFollower {
  /** Undefined when there is no such file. Calls never overlap. */
  onText(text: string | undefined): Promise<void>;
  onError(error: unknown): void | Promise<void>;
  /** The text that the caller has read already. */
  known?: string;
}

/** Hands over a file's text now, unless it is known, and then each time that it differs. */
export async function followFile(path: string, follower: FileFollower): Promise<Stop> {
  const { onText, onError, known } = follower;
  /** Null when the file was missing, and undefined when nothing is known of it. */
  let seen: string | null | undefined = known;

  async function read(): Promise<void> {
    try {
      const text = readTextIfPresent(path, MAX_MAPPING_FILE_BYTES);
      if ((text ?? null) === seen) return;
      seen = text ?? null;
      await onText(text);
    } catch (error) {
      seen = undefined;
      await onError(error);
    }
  }

  await read();
  return watchFiles([path], read);
}

/** A file saved in another encoding counts as a typo: it grants nothing, yet may still revoke. */
export async function fileFailed(source: Source, path: string, error: unknown): Promise<void> {
  if (codeOf(error) === 'file-invalid') await source.load(undecodable(source.mode, path, error));
  else source.failed(error);
}

function* undecodable(mode: BackendMode, path: string, error: unknown): Work<Mappings> {
  // ARNs are ASCII, which UTF-16 pads with zeros.
  const text = readBytes(path, MAX_MAPPING_FILE_BYTES).toString('latin1').replaceAll('\0', '');
  yield;
  const reader = new Reader(mode, locateAt(path));
  reader.markBroken(SECTIONS, text);
  reader.error({ offset: 0 }, 'file-invalid', messageOf(error));
  return reader.mappings;
}

/** Reports how long ago a file says that it was written, given in Unix seconds. */
export function reportArrival(
  observer: SourceObserver | undefined,
  source: SourceName,
  lastUpdatedDateTime: string | undefined,
): void {
  const seconds = Math.floor(Date.now() / 1000) - Number(lastUpdatedDateTime || Number.NaN);
  if (seconds >= 0) observer?.onFileArrival?.(source, seconds);
}
