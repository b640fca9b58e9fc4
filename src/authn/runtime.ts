import { Sources, type TextRules } from '../config/sources.js';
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
  warnOfPemBlock(error: string): void;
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
    warnOfPemBlock: (error) => logger.warn('PEM block skipped', { error }),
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

/**
 * Follows a text file that grants access, and calls `onChange` with the first version too. No verdict
 * outlives the version that it rests on.
 */
export function followGrants<T>(
  kind: string,
  path: string,
  runtime: Runtime,
  rules: TextRules<T>,
): { readonly current: T } {
  const follower = runtime.sources.followText<T>(kind, path, {
    ...rules,
    onChange(value) {
      // Listeners check open streams again, so the new version must be in force before they run.
      rules.onChange?.(value);
      runtime.invalidate();
    },
  });
  rules.onChange?.(follower.current);
  return follower;
}
