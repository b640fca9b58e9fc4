// Trust: under `--as` the cluster's audit log shows the proxy and the target. This extra adds the real
// caller. It can be believed only because gate.ts refuses every identity that brings its own.

import { CLUSTER_TIMEOUT_MS } from '../../authn/lookup.js';
import { messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { printable } from '../../core/quote.js';
import { type Unavailable, type UserInfo, unavailable } from '../../core/verdict.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';

export const ORIGINAL_USER = 'iamkube.local/original-user';
const PATH = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';

export type OriginalUser = (
  caller: UserInfo,
) => Promise<{ readonly kind: 'extra'; readonly extra: UserInfo['extra'] } | Unavailable>;

export function claimsOriginalUser({ extra }: UserInfo): boolean {
  return Object.keys(extra).some((key) => key.toLowerCase() === ORIGINAL_USER);
}

/** The extra is left out if the proxy may not set it, since the API server would refuse the request. */
export function createOriginalUser(cluster: KubeClient, logger: Logger): OriginalUser {
  let hasWarned = false;
  return async (caller): ReturnType<OriginalUser> => {
    const value = printable(JSON.stringify(caller));
    const resourceAttributes = {
      verb: 'impersonate',
      group: 'authentication.k8s.io',
      version: 'v1',
      resource: 'userextras',
      subresource: ORIGINAL_USER,
      name: value,
    };
    try {
      const { status } = await cluster.create<{ status?: { allowed?: unknown } }>(
        PATH,
        { spec: { resourceAttributes } },
        { timeoutMs: CLUSTER_TIMEOUT_MS },
      );
      if (status?.allowed === true) return { kind: 'extra', extra: { [ORIGINAL_USER]: [value] } };
    } catch (error) {
      const message = `the API server did not answer a SelfSubjectAccessReview: ${messageOf(error)}`;
      if (!hasStatus(error, 403)) return unavailable('cluster-unavailable', message);
    }
    const fix = `let the proxy impersonate userextras/${ORIGINAL_USER} in authentication.k8s.io`;
    if (!hasWarned) logger.warn("the cluster's audit log lacks the real caller of --as", { fix });
    hasWarned = true;
    return { kind: 'extra', extra: {} };
  };
}
