// Trust: only STS can say who signed a token. Its answer is cached under a hash of the whole
// token and the cluster ID, never past the token's own life, and never when STS was at fault.

import { PARTITIONS, partitionById } from '../../aws/partitions.js';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { type CacheableVerdict, TokenCache } from '../../core/token-cache.js';
import { checkClusterId } from '../format.js';
import { checkToken, parseToken } from './parse.js';
import { StsCaller, type StsCallerOptions } from './sts-caller.js';
import type { Verification } from './sts-reply.js';

export type { StsCall } from './sts-caller.js';
export type { Verification, Verified } from './sts-reply.js';

const DEFAULT_CACHE_TTL_MS = 30_000;
/** A denial is kept briefly, because a new access key takes a few seconds to reach STS. */
const DENIAL_TTL_MS = 3000;

export interface TokenVerifierOptions extends Omit<StsCallerOptions, 'env'> {
  /** The only partition whose identities are accepted. Default: `aws`. */
  partition?: string | undefined;
  /** How long a deactivated key may go on working. Default: 30 s; 0 asks STS every time. */
  cacheTtlMs?: number | undefined;
  /** Read for HTTPS_PROXY, NO_PROXY and AWS_CA_BUNDLE. Default: `process.env`. */
  env?: Env | undefined;
  now?(): number;
}

export interface TokenVerifier {
  /** Never rejects: a bad token is `denied`, and trouble with STS is `unavailable`. */
  verify(token: string): Promise<Verification>;
  close(): Promise<void>;
}

/**
 * @example
 * const verifier = createTokenVerifier({ clusterId: 'prod' });
 * const result = await verifier.verify(token);
 * if (result.kind === 'verified') console.log(result.identity.canonicalArn);
 */
export function createTokenVerifier(options: TokenVerifierOptions): TokenVerifier {
  const {
    clusterId,
    partition = 'aws',
    cacheTtlMs = DEFAULT_CACHE_TTL_MS,
    now = Date.now,
  } = options;
  checkOptions(clusterId, partition, cacheTtlMs);
  const sts = new StsCaller({ ...options, env: options.env ?? process.env });
  const cache = new TokenCache<Verification>(now);

  async function check(token: string): Promise<CacheableVerdict<Verification>> {
    const parsed = parseToken(token);
    if (parsed.kind === 'denied') return { verdict: parsed, ttlMs: 0 };
    const refusal = checkToken(parsed, partition, now());
    if (refusal) return { verdict: refusal, ttlMs: 0 };
    const verdict = await sts.identify(parsed);
    const ttlMs = verdict.kind === 'verified' ? cacheTtlMs : Math.min(cacheTtlMs, DENIAL_TTL_MS);
    return { verdict, ttlMs, expiresAtMs: parsed.expiresAtMs };
  }

  return {
    verify: (token) => cache.get([clusterId], token, () => check(token)),
    close: () => sts.close(),
  };
}

function checkOptions(clusterId: string, partition: string, cacheTtlMs: number): void {
  checkClusterId(clusterId);
  if (!partitionById(partition)) {
    const known = PARTITIONS.map(({ id }) => id).join(', ');
    throw new IamKubeError('usage', `unknown partition ${quote(partition)}; choose from ${known}`);
  }
  if (!(cacheTtlMs >= 0)) throw new IamKubeError('usage', 'cacheTtlMs must be 0 or more');
}
