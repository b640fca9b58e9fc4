import { readBytes } from '../../config/read-bytes.js';
import { isFile } from '../../core/find-program.js';
import { hexDigest } from '../hash.js';

/**
 * Reads each file once and remembers it. Credentials are made from these same bytes, so a cache
 * entry is never filed under a content that changed while the credentials were being fetched.
 */
export class InputFiles {
  readonly #files = new Map<string, Buffer | undefined>();
  readonly #parsed = new Map<unknown, Map<string, unknown>>();

  /** As in the AWS CLI, anything but a regular file counts as missing. */
  read(path: string): Buffer | undefined {
    if (!this.#files.has(path)) this.#files.set(path, isFile(path) ? readBytes(path) : undefined);
    return this.#files.get(path);
  }

  /** Parses each file once, as `--convert` resolves thousands of users against the same files. */
  parse<T>(path: string, parser: (bytes: Buffer, path: string) => T): T | undefined {
    const results = this.#parsed.get(parser) ?? new Map<string, unknown>();
    this.#parsed.set(parser, results);
    const bytes = this.read(path);
    if (bytes && !results.has(path)) results.set(path, parser(bytes, path));
    return results.get(path) as T | undefined;
  }

  /** Empty for a file that is missing. */
  hash(path: string): string {
    const bytes = this.read(path);
    return bytes ? hexDigest(bytes) : '';
  }

  /** Each path read so far, with its hash. */
  hashes(): [string, string][] {
    return [...this.#files.keys()].map((path) => [path, this.hash(path)]);
  }
}
