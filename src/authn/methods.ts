// Puts the methods together. They appear here in the order that they are asked.
import type { X509Certificate } from 'node:crypto';
import { silentLogger } from '../serving/log.js';
import type { Authenticated, Denied } from '../verdict/verdict.js';
import type { ChainOptions } from './options.js';
import type { Setting } from './setting.js';
import type { TokenMethod } from './token-chain.js';
import { tokenFileAuthenticator } from './token-file.js';

const DEFAULT_JWKS_REFRESH_MS = 5 * 60_000;

export interface Methods {
  readonly certificate?: (presented: readonly X509Certificate[]) => Authenticated | Denied;
  readonly tokens: readonly TokenMethod[];
  readonly apiAudiences: readonly string[];
  allowsAnonymous(path: string): boolean;
  close(): Promise<void>;
}

export async function startMethods(
  options: ChainOptions,
  invalidate: () => void,
): Promise<Methods> {
  const stops: (() => void | Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    await Promise.all(stops.splice(0).map((stop) => stop()));
  };
  const setting: Setting = {
    env: options.env ?? {},
    logger: options.logger ?? silentLogger,
    now: options.now ?? Date.now,
    apiAudiences: options.apiAudiences ?? options.serviceAccounts?.issuers ?? [],
    jwksRefreshMs: options.jwksRefreshMs ?? DEFAULT_JWKS_REFRESH_MS,
    clockSkewMs: options.clockSkewMs,
    invalidate,
    onClose: (stop) => stops.push(stop),
  };
  const tokens: TokenMethod[] = [];
  if (options.tokenAuthFile) {
    tokens.push({
      authenticator: tokenFileAuthenticator(options.tokenAuthFile, setting),
      ttlMs: 0,
    });
  }
  for (const authenticator of options.authenticators ?? []) {
    setting.onClose(() => authenticator.close?.());
    tokens.push({ authenticator, ttlMs: 0 });
  }
  const allowsAnonymous = (): boolean => options.anonymous === true;
  return { tokens, apiAudiences: setting.apiAudiences, allowsAnonymous, close };
}
