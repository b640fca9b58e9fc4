// Loaded only on a miss, so that a cached token does not wait for the provider chain.
import type { CacheFolder } from '../../aws/credentials/cache-folder.js';
import { AwsConfig } from '../../aws/credentials/config.js';
import { endpointParamsOf } from '../../aws/credentials/endpoints.js';
import { environmentHash } from '../../aws/credentials/environment.js';
import { chooseSource, overrideWarning } from '../../aws/credentials/provider-chain.js';
import { retrieve } from '../../aws/credentials/retrieve.js';
import { sessionCache } from '../../aws/credentials/session-cache.js';
import type { AwsSettings } from '../../aws/credentials/settings.js';
import { isExternal, loginOf } from '../../aws/credentials/source.js';
import { IamKubeError } from '../../core/error.js';
import { halfLifeMs, STATED_LIFETIME_MS, tokenFrom } from './issue.js';

/** `safe` leaves out the sources in which another program picks the identity. */
export type CacheMode = 'off' | 'safe' | 'all';

export interface TokenEntry {
  token: string;
  expiresAtMs: number;
  warning?: string;
  /** Each file that was read, with its hash. */
  files: [string, string][];
  environmentHash?: string;
}

interface CacheMiss {
  clusterId: string;
  settings: AwsSettings;
  mode: CacheMode;
  folder: CacheFolder;
  key: unknown;
}

export async function issueAndStore(miss: CacheMiss, fullLife: boolean): Promise<TokenEntry> {
  const { clusterId, settings, mode, folder, key } = miss;
  const { env, now = Date.now } = settings;
  try {
    const config = new AwsConfig(settings);
    const params = endpointParamsOf(config);
    const source = chooseSource(config);
    const keep = mode === 'all' || (mode === 'safe' && !isExternal(source));
    const sessions = keep ? sessionCache(folder, config) : undefined;
    const credentials = await retrieve(config, source, sessions, fullLife ? STATED_LIFETIME_MS : 0);
    const issuedAtMs = now();
    const issued = tokenFrom(credentials, clusterId, params, issuedAtMs);
    const entry = {
      token: issued.token,
      expiresAtMs: issued.expiration.getTime(),
      warning: overrideWarning(config),
      files: config.files.hashes(),
      environmentHash: keep && isExternal(source) ? environmentHash(env) : undefined,
    };
    if (keep) folder.write(key, entry, halfLifeMs(issued, issuedAtMs), loginOf(source));
    return entry;
  } catch (error) {
    if (!(error instanceof IamKubeError) || mode === 'off') throw error;
    // Without an MFA code, the session in the cache is the longest one to be had.
    if (fullLife && error.code === 'mfa-required') return issueAndStore(miss, false);
    const path = error.details?.loginPath;
    if (typeof path === 'string') folder.sweep({ path, id: 'ended' });
    throw error;
  }
}
