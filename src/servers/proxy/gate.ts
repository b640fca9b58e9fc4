// Trust: the chain's verdict and the cluster's authorizer. This is the only way upstream, and
// nothing takes it without a non-empty Impersonate-User that one of those two has vouched for.

import type { AccessReviewer } from '../../authn/access-review.js';
import type { Chain } from '../../authn/chain.js';
import { denied, type Refusal, type UserInfo } from '../../core/verdict.js';
import { markAuthenticated } from '../../http/server/allowance.js';
import { takeNoMoreStreams } from '../../http/server/http.js';
import { ANONYMOUS } from '../../kube/names.js';
import type { Exchange } from './exchange.js';
import { requestHeaders } from './headers.js';
import { callerHeaders, type IdentityHeaders, impersonationHeaders } from './identity.js';
import { authorizeImpersonation, parseImpersonation } from './impersonation.js';
import { modesFor } from './impersonation-modes.js';
import { claimsOriginalUser, ORIGINAL_USER, type OriginalUser } from './original-user.js';
import { forward } from './relay.js';
import { attributesOf } from './request-attributes.js';
import { refuseShape, routeOf } from './request-shape.js';
import type { Upstream } from './upstream.js';

const RESERVED = denied('extra-reserved', `only the proxy may set the extra ${ORIGINAL_USER}`);

export interface Gate {
  readonly chain: Pick<Chain, 'authenticateRequest'>;
  readonly review: AccessReviewer;
  readonly upstream: Upstream;
  readonly originalUser: OriginalUser;
  /** The operator's extras for a caller's address. They replace any with the same key. */
  extraFor?(address: string): UserInfo['extra'];
}

/** Forwards the request, or says why not. */
export async function admit(exchange: Exchange, gate: Gate): Promise<Refusal | undefined> {
  const { request } = exchange;
  const misshapen = refuseShape(request, exchange.upgrading);
  if (misshapen) return misshapen;

  const caller = await gate.chain.authenticateRequest(request);
  if (caller.kind !== 'authenticated') return caller;
  exchange.caller = caller;
  if (caller.user.username === ANONYMOUS) takeNoMoreStreams(exchange.response);
  else markAuthenticated(request);

  const identity = await identityOf(exchange, caller.user, gate);
  if (identity.kind !== 'headers') return identity;

  const session = await gate.upstream.session(routeOf(request, exchange.upgrading));
  if ('reason' in session) return session;
  // While we waited, the caller may have left or been revoked.
  if (exchange.over) return undefined;

  const headers = Object.assign(requestHeaders(request.rawHeaders), identity.headers);
  if (session.headers.authorization) headers.authorization = session.headers.authorization;
  headers['audit-id'] = exchange.id;
  const forwardedFor = headers['x-forwarded-for'];
  headers['x-forwarded-for'] = forwardedFor
    ? `${forwardedFor}, ${exchange.address}`
    : exchange.address;
  await forward(exchange, gate.upstream, session, headers);
  return undefined;
}

/** The headers for the caller, or for whom the cluster lets the caller be with `--as`. */
async function identityOf(
  exchange: Exchange,
  caller: UserInfo,
  gate: Gate,
): Promise<IdentityHeaders | Refusal> {
  const { rawHeaders, method = '', url = '' } = exchange.request;
  const requested = parseImpersonation(rawHeaders);
  if (requested?.kind === 'denied') return requested;
  exchange.impersonated = requested?.user;
  if (claimsOriginalUser(requested?.user ?? caller)) return RESERVED;
  const added = gate.extraFor?.(exchange.address);
  if (!requested) return callerHeaders(added ? withExtra(caller, added) : caller);

  const modes = modesFor(caller, requested.user, attributesOf(method, url));
  const grant = await authorizeImpersonation(gate.review, gate.upstream.connection, modes);
  if (grant.kind !== 'granted') return grant;
  const original = await gate.originalUser(caller);
  if (original.kind !== 'extra') return original;
  return impersonationHeaders(withExtra(grant.user, { ...added, ...original.extra }));
}

function withExtra(user: UserInfo, extra: UserInfo['extra']): UserInfo {
  return { ...user, extra: { ...user.extra, ...extra } };
}
