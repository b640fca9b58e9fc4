import { Sources } from '../config/sources.js';
import type { Env } from '../core/env.js';
import { type Logger, silentLogger } from '../core/log.js';
import { TokenCache } from '../core/token-cache.js';
import type { Verdict } from '../core/verdict.js';
import { Listeners } from './listeners.js';
import type { ChainOptions } from './options.js';

const DEFAULT_JWKS_REFRESH_MS = 5 * 60_000;

/** What every method of one chain shares. */
export interface Runtime {
  readonly env: Env;
  readonly logger: Logger;
  readonly sources: Sources;
  readonly now: () => number;
  readonly apiAudiences: readonly string[];
  readonly jwksRefreshMs: number;
  readonly clockSkewMs: number | undefined;
  readonly cache: TokenCache<Verdict>;
  /** Call when keys or files have changed, so that no verdict from before is reused. */
  invalidate(): void;
  onChange(listener: () => void): () => void;
  /** Registers what to stop when the chain closes, or fails to start. */
  onClose(stop: () => void | Promise<void>): void;
  close(): Promise<void>;
}

export function openRuntime(options: ChainOptions): Runtime {
  const { env = {}, logger = silentLogger, now = Date.now, apiAudiences } = options;
  const cache = new TokenCache<Verdict>(now);
  const listeners = new Listeners();
  const stops = (options.authenticators ?? []).map((given) => () => given.close?.());
  const sources = options.sources ?? new Sources(logger);
  if (!options.sources) stops.push(() => sources.close());

  return {
    env,
    logger,
    now,
    sources,
    apiAudiences: apiAudiences?.length ? apiAudiences : (options.serviceAccounts?.issuers ?? []),
    jwksRefreshMs: options.jwksRefreshMs ?? DEFAULT_JWKS_REFRESH_MS,
    clockSkewMs: options.clockSkewMs,
    cache,
    invalidate() {
      cache.clear();
      listeners.notify(logger, 'change listener failed');
    },
    onChange: (listener) => listeners.add(listener),
    onClose: (stop) => stops.push(stop),
    async close() {
      await Promise.all(stops.splice(0).map((stop) => stop()));
    },
  };
}

export interface GrantRules<T> {
  /** Reads a whole, good file, and throws for any other. */
  parse(text: string, warnOfPemBlock: (error: string) => void): T;
  /** The part of `current` that a broken file still names. A file that is gone has no text. */
  retain(current: T, text: string): T;
  /** Default: 16 MiB. */
  maxBytes?: number;
  /** Called with the first version too. */
  onChange?(value: T): void;
}

/** Follows a text file that grants access. No verdict outlives the version that it rests on. */
export function followGrants<T>(
  kind: string,
  path: string,
  runtime: Runtime,
  rules: GrantRules<T>,
): { readonly current: T } {
  const warn = (error: string): void => runtime.logger.warn('PEM block skipped', { error });
  const follower = runtime.sources.followText<T>(kind, path, {
    maxBytes: rules.maxBytes,
    parse: (text) => rules.parse(text, warn),
    whileBroken: (current, text = '') => rules.retain(current, text),
    onChange(value) {
      // Listeners check open streams again, so the new version must be in force before they run.
      rules.onChange?.(value);
      runtime.invalidate();
    },
  });
  rules.onChange?.(follower.current);
  return follower;
}
