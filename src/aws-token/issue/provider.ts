import { AwsConfig } from '../../aws/credentials/config.js';
import { endpointParamsOf } from '../../aws/credentials/endpoints.js';
import { chooseSource } from '../../aws/credentials/provider-chain.js';
import { resolveAws } from '../../aws/credentials/resolve.js';
import { retrieve } from '../../aws/credentials/retrieve.js';
import { reused } from '../../aws/credentials/reuse.js';
import type { AwsSettings } from '../../aws/credentials/settings.js';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { checkClusterId } from '../format.js';
import { halfLifeMs, type IssuedToken, tokenFrom } from './issue.js';

/** A token with less life than this might die on its way to the API server. */
const MIN_REMAINING_MS = 10_000;
const RETRY_MS = 5000;

export interface TokenOptions extends Omit<AwsSettings, 'env'> {
  /** The EKS cluster's name, or the cluster ID of an iamkube or aws-iam-authenticator server. */
  clusterId: string;
  /** Default: `process.env`. */
  env?: Env;
}

// biome-ignore format: a table
const OPTIONS: readonly (keyof TokenOptions)[] = [
  'clusterId', 'region', 'profile', 'credentials', 'webIdentity', 'roles', 'fips', 'dualStack',
  'configFiles', 'credentialsFiles', 'endpoints', 'stsRegion', 'caBundle', 'promptMfa',
  'isInteractive', 'env', 'now',
];

/** Gives a token that is good now. Call it for every request. */
export type TokenProvider = () => Promise<IssuedToken>;

/**
 * Signs one token, with credentials and region found as the AWS CLI finds them.
 *
 * @example
 * const { token, expiration } = await getToken({ clusterId: 'prod', region: 'eu-west-1' });
 */
export async function getToken(options: TokenOptions): Promise<IssuedToken> {
  const config = new AwsConfig(settingsOf(options));
  const params = endpointParamsOf(config);
  const credentials = await retrieve(config, chooseSource(config));
  return tokenFrom(credentials, options.clusterId, params, (options.now ?? Date.now)());
}

/**
 * Keeps a token, and the credentials behind it, fresh. It sets no timer and writes no file: a token
 * is replaced by the first call after half its life, and concurrent calls share that work. If that
 * fails, the old token is served for as long as it lasts, unless its login has ended.
 *
 * @example
 * const provider = createTokenProvider({ clusterId: 'prod', credentials: fromIni() });
 * headers.authorization = `Bearer ${(await provider()).token}`;
 */
export function createTokenProvider(options: TokenOptions): TokenProvider {
  const aws = resolveAws(settingsOf(options));
  const { clusterId, now = Date.now } = options;
  return reused<IssuedToken>(now, async (previous) => {
    try {
      const value = tokenFrom(await aws.credentials(), clusterId, aws, now());
      return { value, untilMs: halfLifeMs(value, now()) };
    } catch (error) {
      const usableUntilMs = (previous?.expiration.getTime() ?? 0) - MIN_REMAINING_MS;
      const hasSignedOut = error instanceof IamKubeError && error.details?.loginPath;
      if (!previous || hasSignedOut || now() >= usableUntilMs) throw error;
      return { value: previous, untilMs: Math.min(now() + RETRY_MS, usableUntilMs) };
    }
  });
}

/** A misspelt option, such as `roleArn`, would otherwise sign as someone else. */
function settingsOf(options: TokenOptions): AwsSettings {
  if (typeof options !== 'object' || options === null) {
    throw new IamKubeError('usage', "pass options, such as { clusterId: 'prod' }");
  }
  const unknown = Object.keys(options).find(
    (name) => !OPTIONS.includes(name as keyof TokenOptions),
  );
  if (unknown !== undefined) {
    throw new IamKubeError('usage', `no option ${quote(unknown)}; use ${OPTIONS.join(', ')}`);
  }
  checkClusterId(options.clusterId);
  const { roles = [] } = options;
  if (!Array.isArray(roles) || !roles.every((role) => role?.roleArn)) {
    throw new IamKubeError('usage', 'roles must be a list, each with a roleArn');
  }
  return { ...options, env: options.env ?? process.env };
}
