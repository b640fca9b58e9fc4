// Trust: every source that can change under a running server goes through `Follower`, so that one
// rule holds for all: in doubt, less access. A version that is broken, unreadable or gone is never
// ignored. It goes to `whileBroken`, which can take grants away and add denials, and nothing else.
import { IamKubeError, messageOf } from '../core/error.js';
import type { Logger } from '../core/log.js';

/** An API server that is starting, or a token that is being rotated, refuses for less than this. */
const MAX_REFUSED_MS = 60_000;

export interface SourceRules<Input, Value> {
  /** Reads a whole, good version, and throws for any other. */
  parse(input: Input): Value;
  /**
   * What is in force while the source is broken: of grants, those in `current` that `input` still
   * names; of denials, all of `current` and each one in `input` that parses. `input` is undefined
   * when nothing can be read, and then names nothing.
   */
  whileBroken(current: Value, input: Input | undefined, error: unknown): Value;
  /** Called after each new version, whole or broken, to drop verdicts that rest on the last. */
  onChange?(value: Value): void;
}

export interface SourceState {
  /** What the source holds, such as `token-file`. */
  readonly kind: string;
  /** Its path, or its name in the cluster. */
  readonly name: string;
  /** Why the latest version is not in force, if it is not. */
  readonly fault: string | undefined;
}

/** The value in force from one source, such as a file or a ConfigMap. */
export class Follower<Input, Value> implements SourceState {
  readonly kind: string;
  readonly name: string;
  readonly #rules: SourceRules<Input, Value>;
  readonly #logger: Logger;
  #current: Value;
  #brokenBy: string | undefined;
  #unreachableBy: string | undefined;
  #refusedSince: number | undefined;
  /** What was in force before a lasting refusal withdrew it. */
  #withdrawn: { value: Value; brokenBy: string | undefined } | undefined;

  constructor(
    { kind, name }: Pick<SourceState, 'kind' | 'name'>,
    initial: Value,
    rules: SourceRules<Input, Value>,
    logger: Logger,
  ) {
    this.kind = kind;
    this.name = name;
    this.#current = initial;
    this.#rules = rules;
    this.#logger = logger;
  }

  get current(): Value {
    return this.#current;
  }

  get fault(): string | undefined {
    return this.#unreachableBy ?? this.#brokenBy;
  }

  /** Takes a new version of the source. */
  update(input: Input): void {
    try {
      this.#current = this.#rules.parse(input);
    } catch (error) {
      this.broke(error, input);
      return;
    }
    this.#brokenBy = undefined;
    this.#endOutage();
    this.#logger.info('source loaded', { kind: this.kind, source: this.name });
    this.#rules.onChange?.(this.#current);
  }

  /** Takes a version that cannot be used whole. With no `input`, the source is gone. */
  broke(error: unknown, input?: Input): void {
    try {
      this.#current = this.#rules.whileBroken(this.#current, input, error);
    } catch {
      // Text that cannot even be searched names nothing.
      this.#current = this.#rules.whileBroken(this.#current, undefined, error);
    }
    this.#report('source is broken; until it is mended it can only take access away', error);
    this.#brokenBy = messageOf(error);
    this.#endOutage();
    this.#rules.onChange?.(this.#current);
  }

  /**
   * Takes each failed attempt to read the cluster. While the API server is down, the value stays.
   * After a 401 or 403 others can still edit the source unseen, so soon it counts as unreadable.
   */
  unreachable(error: unknown): void {
    if (this.#withdrawn) return;
    this.#report('source is unreachable; its last version stays in force', error);
    this.#unreachableBy = messageOf(error);
    const status = error instanceof IamKubeError && error.details?.status;
    if (status !== 401 && status !== 403) return;
    this.#refusedSince ??= performance.now();
    if (performance.now() - this.#refusedSince < MAX_REFUSED_MS) return;
    const withdrawn = { value: this.#current, brokenBy: this.#brokenBy };
    this.broke(new IamKubeError('file-unreadable', `for a minute, ${messageOf(error)}`));
    this.#withdrawn = withdrawn;
  }

  /** The API server answers again, with the version that is already known. */
  reachable(): void {
    const withdrawn = this.#withdrawn;
    this.#endOutage();
    if (!withdrawn) return;
    this.#current = withdrawn.value;
    this.#brokenBy = withdrawn.brokenBy;
    this.#rules.onChange?.(this.#current);
  }

  #endOutage(): void {
    this.#unreachableBy = undefined;
    this.#refusedSince = undefined;
    this.#withdrawn = undefined;
  }

  #report(message: string, error: unknown): void {
    const fields = { kind: this.kind, source: this.name, error: messageOf(error) };
    if (fields.error !== this.fault) this.#logger.error(message, fields);
  }
}
