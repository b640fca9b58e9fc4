// Trust: the source of credentials depends only on the settings, the AWS_ variables, HOME and the
// files read in choosing it. The first three are a token's key. The entry lists the files with their
// hashes, and a hit checks each against the disk, so any change that could choose another identity
// is a miss. A credential_process, a container and an instance are cached only on request.

import { CacheFolder } from '../../aws/credentials/cache-folder.js';
import { environmentHash, expandPath, sharedFilePaths } from '../../aws/credentials/environment.js';
import { InputFiles } from '../../aws/credentials/input-files.js';
import type { AwsSettings } from '../../aws/credentials/settings.js';
import { homeOf } from '../../core/env.js';
import { checkClusterId } from '../format.js';
import type { CacheMode, TokenEntry } from './cache-miss.js';
import type { IssuedToken } from './issue.js';

/** A provider function could not be part of a key. */
export type CacheableSettings = Omit<AwsSettings, 'credentials'>;

export interface PluginToken extends IssuedToken {
  readonly warning: string | undefined;
}

/** `fullLife` is for a caller that will not be told the expiry, and so counts on 14 minutes. */
export async function cachedToken(
  clusterId: string,
  settings: CacheableSettings,
  mode: CacheMode,
  fullLife = false,
): Promise<PluginToken> {
  const { env, now = Date.now } = settings;
  const folder = new CacheFolder(env, now);
  const key = keyOf(clusterId, settings, mode);
  const files = new InputFiles();
  const isCurrent = (entry: TokenEntry): boolean =>
    entry.files.every(([path, hash]) => files.hash(path) === hash) &&
    (!entry.environmentHash || entry.environmentHash === environmentHash(env));

  let entry = mode === 'off' || fullLife ? undefined : folder.read<TokenEntry>(key);
  if (!entry || !isCurrent(entry)) {
    checkClusterId(clusterId);
    const { issueAndStore } = await import('./cache-miss.js');
    entry = await issueAndStore({ clusterId, settings, mode, folder, key }, fullLife);
  }
  return { token: entry.token, expiration: new Date(entry.expiresAtMs), warning: entry.warning };
}

function keyOf(clusterId: string, settings: CacheableSettings, mode: CacheMode): unknown {
  const { env, ...given } = settings;
  const names = Object.keys(env).filter((name) => /^(AWS_|BOTO_CONFIG$)/i.test(name));
  return {
    clusterId,
    mode,
    given,
    home: homeOf(env),
    paths: sharedFilePaths(settings),
    // Expanded as well, since a path may name other variables.
    variables: names.sort().map((name) => [name, env[name], expandPath(env[name] ?? '', env)]),
  };
}
