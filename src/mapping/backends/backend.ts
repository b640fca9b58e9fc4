// Trust: every version of every backend's source goes through `Follower`, with the rules below. A
// broken section keeps only the last good entries that its text still names, and a source that
// cannot be read at all grants nothing.
import type { Follower, SourceRules } from '../../config/follower.js';
import { decodeText } from '../../config/read.js';
import type { Sources } from '../../config/sources.js';
import { messageOf } from '../../core/error.js';
import { MAX_MAPPING_FILE_BYTES } from '../limits.js';
import { type LoadedMappings, loadMappings } from '../load.js';
import { type IndexOptions, MappingIndex } from '../lookup.js';
import type { Backend } from '../mapper.js';
import {
  allBroken,
  asReason,
  type BackendMode,
  type Mappings,
  SECTIONS,
  whyBroken,
} from '../model.js';
import { type LogContext, logAccessChanges, logFinding } from './log.js';

/** No more are logged or held for each load. `iamkube lint` lists them all. */
const MAX_LOGGED_FINDINGS = 50;

export const NO_ENTRIES = new MappingIndex();

/** A backend, or the file that chooses among them. */
export type BackendName = BackendMode | 'ModeFile';

export interface BackendObserver {
  /** A source could not be read, or an edit broke it. */
  onSourceFault?(backend: BackendName, fault: 'unreadable' | 'broken'): void;
  /** A file took this long to arrive, by its own LastUpdatedDateTime. */
  onFileArrival?(backend: BackendName, seconds: number): void;
}

export interface BackendContext extends IndexOptions, LogContext {
  /** Read on every request. */
  reservedPrefixes?: Partial<Record<BackendMode, readonly string[]>>;
  sources: Sources;
  observer?: BackendObserver;
}

/** Null until the source has been read once. */
type Served = LoadedMappings | null;

/** Carries a version that has broken sections from `parse` to `whileBroken`. */
class BrokenSections extends Error {
  readonly mappings: Mappings;

  constructor(message: string, mappings: Mappings) {
    super(message);
    this.mappings = mappings;
  }
}

/** One running backend: what it serves now, and how its last read went. */
export class RunningBackend implements Backend {
  readonly mode: BackendMode;
  readonly context: BackendContext;
  /** Resolves once the first read has succeeded or failed. */
  readonly tried: Promise<void>;
  /** False while the file cannot be read, or the API server does not answer. */
  isReadable = true;
  /** Set by a broken mode file. The backend then grants nothing, but still hides later entries. */
  isSwitchedOff = false;
  #follower: Follower<never, Served> | undefined;
  #markTried = (): void => {};
  readonly #closing = new AbortController();

  constructor(mode: BackendMode, context: BackendContext) {
    this.mode = mode;
    this.context = context;
    this.tried = new Promise((resolve) => {
      this.#markTried = resolve;
    });
  }

  /** Aborts when the backend is closed, to end what runs beside its follower, such as a watch. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get loaded(): LoadedMappings | undefined {
    return this.#follower?.current ?? undefined;
  }

  get index(): MappingIndex | undefined {
    return this.loaded && this.isSwitchedOff ? NO_ENTRIES : this.loaded?.index;
  }

  get indexIfWhole(): MappingIndex | undefined {
    return this.loaded?.indexIfWhole ?? (this.isSwitchedOff ? this.loaded?.index : undefined);
  }

  get reservedPrefixes(): readonly string[] | undefined {
    return this.context.reservedPrefixes?.[this.mode];
  }

  /** Serves the versions that the caller passes to the result's `update`. */
  follow<Input>(name: string, parse: (input: Input) => Mappings): Follower<Input, Served> {
    const rules = this.#rules(parse, () => '');
    const follower = this.context.sources.follow({ kind: this.mode, name }, null, rules);
    this.#follower = follower;
    return follower;
  }

  /** Serves a file, and follows its edits. */
  followFile(path: string, parse: (bytes: Buffer) => Mappings, mayBeMissing = false): void {
    const rules = this.#rules<readonly { bytes: Buffer }[]>(
      ([file]) => parse(file?.bytes ?? Buffer.of()),
      ([file]) => (file ? decodeText(file.bytes) : ''),
    );
    const options = { ...rules, initial: null, maxBytes: MAX_MAPPING_FILE_BYTES, mayBeMissing };
    this.#follower = this.context.sources.followFiles(this.mode, [path], options);
  }

  /** The API server does not answer. The last version stays in force. */
  unreachable(error: unknown): void {
    this.#follower?.unreachable(error);
    this.#unreadable();
  }

  reachable(): void {
    this.#follower?.reachable();
    this.isReadable = true;
  }

  close(): void {
    this.#closing.abort();
    if (this.#follower) this.context.sources.stop(this.#follower);
  }

  #rules<Input>(
    read: (input: Input) => Mappings,
    textOf: (input: Input) => string,
  ): SourceRules<Input, Served> {
    return {
      parse: (input) => {
        const mappings = read(input);
        const section = SECTIONS.find((name) => name in mappings.broken);
        if (!section) return this.#load(mappings, null);
        const fault = whyBroken(mappings, section);
        throw new BrokenSections(fault ? asReason(fault).message : section, mappings);
      },
      whileBroken: (current, input, error) => {
        if (error instanceof BrokenSections && input) return this.#load(error.mappings, current);
        const text = input ? textOf(input) : '';
        const fault = { code: 'file-invalid', message: messageOf(error) } as const;
        const loaded = this.#load(allBroken(this.mode, this.mode, text, fault), current);
        if (text) return loaded;
        this.#unreadable();
        // A backend that has never been read must go on holding back the later ones.
        return current && loaded;
      },
    };
  }

  #unreadable(): void {
    this.isReadable = false;
    this.context.observer?.onSourceFault?.(this.mode, 'unreadable');
    this.#markTried();
  }

  #load(mappings: Mappings, previous: Served): LoadedMappings {
    const { logger, observer } = this.context;
    const backend = this.mode;
    const loaded = loadMappings(mappings, this.context, previous ?? undefined);
    const { findings, brokenSections: sections, kept, index } = loaded;

    const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
    const logged = errorsFirst.slice(0, MAX_LOGGED_FINDINGS);
    for (const finding of logged) logFinding(this.context, backend, finding);
    if (this.index && !this.isSwitchedOff)
      logAccessChanges(this.context, backend, this.index, index);
    if (sections.length > 0) {
      logger.error('last good mappings kept', { backend, sections, kept });
      observer?.onSourceFault?.(backend, 'broken');
    }
    const entries = index.winners.size;
    logger.info('mappings loaded', { backend, entries, problems: findings.length });
    this.isReadable = true;
    this.#markTried();
    return { ...loaded, findings: logged };
  }
}

/** Reports how long ago a file says that it was written, given in Unix seconds. */
export function reportArrival(
  { observer }: BackendContext,
  backend: BackendName,
  lastUpdatedDateTime: string | undefined,
): void {
  const seconds = Math.floor(Date.now() / 1000) - Number(lastUpdatedDateTime || Number.NaN);
  if (seconds >= 0) observer?.onFileArrival?.(backend, seconds);
}
