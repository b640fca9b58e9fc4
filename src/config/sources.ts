// Trust: a file that stays missing, empty, unreadable or half written for a second counts as a new
// version, so that no state of a file can keep an old grant alive.
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { messageOf } from '../core/error.js';
import type { Logger } from '../core/log.js';
import { Follower, type SourceRules, type SourceState } from './follower.js';
import { type PendingChange, pollFiles, versionOf } from './poll-files.js';
import { decodeText, isMissing, readBytes } from './read.js';

export interface FileContent {
  readonly path: string;
  /** Empty for a file that cannot be read. */
  readonly bytes: Buffer;
}

export interface FileRules<Value> extends SourceRules<readonly FileContent[], Value> {
  /** For each file. Default: 16 MiB. */
  maxBytes?: number;
  /** Ends the error for a file that is over `maxBytes`. */
  overLimitAdvice?: string;
  /** Reads a missing file as an empty one. Default: a missing file is a fault. */
  mayBeMissing?: boolean;
  /** Lets the server start while the files are broken, with this value. Default: that throws. */
  initial?: Value;
}

export interface TextRules<Value> extends Omit<FileRules<Value>, 'parse' | 'whileBroken'> {
  parse(text: string): Value;
  /** A file that cannot be read has no text. */
  whileBroken(current: Value, text: string): Value;
}

/** All the sources that one server follows. */
export class Sources {
  readonly #logger: Logger;
  readonly #stops = new Map<SourceState, (() => void) | undefined>();

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  get states(): SourceState[] {
    return [...this.#stops.keys()];
  }

  /** A source whose versions the caller delivers, as from a watch on the cluster. */
  follow<Input, Value>(
    id: Pick<SourceState, 'kind' | 'name'>,
    initial: Value,
    rules: SourceRules<Input, Value>,
  ): Follower<Input, Value> {
    const follower = new Follower(id, initial, rules, this.#logger);
    this.#stops.set(follower, undefined);
    return follower;
  }

  /** Reads the files now, and again whenever they change. */
  followFiles<Value>(
    kind: string,
    paths: readonly string[],
    rules: FileRules<Value>,
  ): Follower<readonly FileContent[], Value> {
    const first = readAll(paths, rules);
    const { initial } = rules;
    if (initial === undefined && first.error) throw first.error;
    const value = initial === undefined ? rules.parse(first.files) : initial;
    const follower = this.follow({ kind, name: paths.join() }, value, rules);
    if (initial !== undefined) deliver(follower, first);
    // A pipe can be read only once.
    if (!paths.some(isStream)) {
      this.#stops.set(follower, pollFiles(paths, reloader(follower, paths, rules, first.digest)));
    }
    return follower;
  }

  /** As `followFiles`, for one file of text. */
  followText<Value>(kind: string, path: string, rules: TextRules<Value>): Follower<never, Value> {
    const textOf = ([file]: readonly FileContent[] = []): string =>
      file ? decodeText(file.bytes) : '';
    return this.followFiles(kind, [path], {
      ...rules,
      parse: (files) => rules.parse(textOf(files)),
      whileBroken: (current, files) => rules.whileBroken(current, textOf(files)),
    });
  }

  stop(source: SourceState): void {
    this.#stops.get(source)?.();
    this.#stops.delete(source);
  }

  close(): void {
    for (const source of this.states) this.stop(source);
  }
}

interface Reading {
  readonly files: readonly FileContent[];
  /** The error of the first file that could not be read. */
  readonly error: unknown;
  /** Equal for equal readings, so that a file that is only touched is not parsed again. */
  readonly digest: string;
}

function reloader<Value>(
  follower: Follower<readonly FileContent[], Value>,
  paths: readonly string[],
  rules: FileRules<Value>,
  firstDigest: string,
): (change: PendingChange) => boolean {
  let applied = firstDigest;
  return ({ isSettled, isOverdue }) => {
    const before = versionOf(paths);
    const reading = readAll(paths, rules);
    const isWhole = isSettled && versionOf(paths) === before;
    const isInDoubt = !isWhole || reading.files.some(({ bytes }) => bytes.length === 0);
    if (reading.digest !== applied && (!isInDoubt || isOverdue)) {
      const unfinished = isWhole
        ? undefined
        : new Error(`${follower.name}: is still being written`);
      deliver(follower, { ...reading, error: reading.error ?? unfinished });
      applied = isWhole ? reading.digest : '';
    }
    // A read can fail for a passing cause, such as a lack of descriptors, and no change follows.
    const mayPass = reading.error !== undefined && !isMissing(reading.error);
    return reading.digest === applied && !mayPass;
  };
}

function deliver<Value>(
  follower: Follower<readonly FileContent[], Value>,
  { files, error }: Reading,
): void {
  if (error) follower.broke(error, files);
  else follower.update(files);
}

function readAll<Value>(paths: readonly string[], rules: FileRules<Value>): Reading {
  let error: unknown;
  const files = paths.map((path) => {
    try {
      return { path, bytes: readBytes(path, rules.maxBytes, rules.overLimitAdvice) };
    } catch (fault) {
      if (!(rules.mayBeMissing && isMissing(fault))) error ??= fault;
      return { path, bytes: Buffer.alloc(0) };
    }
  });
  const digest = [messageOf(error), ...files.map(({ bytes }) => hash('sha256', bytes))].join();
  return { files, error, digest };
}

function isStream(path: string): boolean {
  try {
    const stats = statSync(path);
    return stats.isFIFO() || stats.isSocket() || stats.isCharacterDevice();
  } catch {
    return false;
  }
}
