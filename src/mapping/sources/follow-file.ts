import { mayPass, readBytes, readTextIfPresent } from '../../files/read.js';
import { watchFiles } from '../../files/watch.js';
import { codeOf, messageOf } from '../../verdict/error.js';
import { locateAt, Reader } from '../formats/reader.js';
import { type BackendMode, MAX_MAPPING_FILE_BYTES, type Mappings, SECTIONS } from '../model.js';
import type { Work } from '../work.js';
import type { Source, SourceName, SourceObserver, Stop } from './source.js';

interface FileFollower {
  /** Undefined when there is no such file. Calls never overlap. */
  onText(text: string | undefined): Promise<void>;
  onError(error: unknown): void | Promise<void>;
  /** The text that the caller has read already. */
  known?: string;
  /** Default: the limit for a file of mappings. */
  maxBytes?: number;
}

/** Hands over a file's text now, unless it is known, and then each time that it differs. */
export async function followFile(path: string, follower: FileFollower): Promise<Stop> {
  const { onText, onError, known, maxBytes = MAX_MAPPING_FILE_BYTES } = follower;
  /** Null when the file was missing, and undefined when nothing is known of it. */
  let seen: string | null | undefined = known;

  async function read(): Promise<'retry' | undefined> {
    try {
      const text = readTextIfPresent(path, maxBytes);
      if ((text ?? null) === seen) return undefined;
      seen = text ?? null;
      await onText(text);
      return undefined;
    } catch (error) {
      seen = undefined;
      await onError(error);
      return mayPass(error) ? 'retry' : undefined;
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
  return brokenFile(mode, path, text, error);
}

/** What a file gives that cannot be used: its text may take entries away, and nothing more. */
export function brokenFile(
  mode: BackendMode,
  path: string,
  text: string,
  error: unknown,
): Mappings {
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
