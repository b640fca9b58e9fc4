import type { EndpointParams } from '../../aws/credentials/endpoints.js';
import type { LocatedCredentials } from '../../aws/credentials/source.js';
import { GLOBAL_STS_HOST, GLOBAL_STS_REGION, stsHost } from '../../aws/sts-host.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { checkClusterId, TOKEN_LIFETIME_MS } from '../format.js';
import { signToken } from './sign.js';

/** Clients drop a token a minute before STS would, as with the tools that we replace. */
export const STATED_LIFETIME_MS = TOKEN_LIFETIME_MS - 60_000;

export interface IssuedToken {
  /** The bearer token, `k8s-aws-v1.…`. */
  readonly token: string;
  /** In 14 minutes, or when the credentials that signed it expire if that is sooner. */
  readonly expiration: Date;
}

/** Signs for the real STS host of the region. No endpoint override changes that host. */
export function tokenFrom(
  credentials: LocatedCredentials,
  clusterId: string,
  params: EndpointParams,
  nowMs: number,
): IssuedToken {
  checkClusterId(clusterId);
  const named = params.region ?? credentials.instanceRegion;
  const region = named ?? GLOBAL_STS_REGION;
  // The global host has no FIPS or dual-stack form.
  const host = named || params.fips || params.dualStack ? stsHost(region, params) : GLOBAL_STS_HOST;
  if (!host) throw new IamKubeError('region-invalid', `${quote(region)} is not an AWS region`);
  const expiresAtMs = Math.min(
    nowMs + STATED_LIFETIME_MS,
    credentials.expiration?.getTime() ?? Number.POSITIVE_INFINITY,
  );
  return {
    token: signToken({ clusterId, credentials, host, region, nowMs }),
    // Kubernetes times have whole seconds.
    expiration: new Date(expiresAtMs - (expiresAtMs % 1000)),
  };
}

/** Until when a token is handed out again. Its last receiver still gets half of its life. */
export function halfLifeMs({ expiration }: IssuedToken, issuedAtMs: number): number {
  return (issuedAtMs + expiration.getTime()) / 2;
}
