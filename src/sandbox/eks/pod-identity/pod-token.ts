// Trust: only the cluster's API server says whose token this is. Its claims are read here for
// nothing but the choice between two refusals.
import { decodeJwt } from 'jose';
import type { PodIdentity } from '../../../aws/trust-policy/pod-identity.js';
import type { UserInfo } from '../../../core/verdict.js';
import type { KubeClient } from '../../../kube/client.js';
import { DEFAULT_SETTINGS } from '../../../workload/irsa/settings.js';
import { serviceAccountOf } from '../../../workload/setup/names.js';
import { AwsError } from '../../sts/protocol.js';

export const { audience: POD_AUDIENCE } = DEFAULT_SETTINGS.containerCredentials;

type TokenOwner = Required<Pick<PodIdentity, 'namespace' | 'serviceAccount' | 'pod'>>;

/** Of a TokenReview. */
export interface ReviewStatus {
  authenticated?: boolean;
  audiences?: string[];
  user?: UserInfo;
  error?: string;
}

/** Throws what EKS Auth would, unless the token is for Pod Identity and is bound to a live pod. */
export async function ownerOfToken(
  token: string,
  apiServer: KubeClient | undefined,
  nowMs: number,
): Promise<TokenOwner> {
  if (hasExpired(token, nowMs)) {
    throw new AwsError(
      400,
      'ExpiredTokenException',
      'The token included in the request is expired.',
    );
  }
  const review = await apiServer?.create<{ status: ReviewStatus }>(
    '/apis/authentication.k8s.io/v1/tokenreviews',
    { spec: { token, audiences: [POD_AUDIENCE] } },
  );
  const { authenticated, audiences, user } = review?.status ?? {};
  const account = serviceAccountOf(user?.username ?? '');
  if (!authenticated || !audiences?.includes(POD_AUDIENCE) || !account) {
    throw invalid(`is not a valid token of this cluster for the audience ${POD_AUDIENCE}`);
  }
  const [name] = user?.extra?.['authentication.kubernetes.io/pod-name'] ?? [];
  const [uid] = user?.extra?.['authentication.kubernetes.io/pod-uid'] ?? [];
  if (!name || !uid) throw invalid('is not bound to a pod');
  return { namespace: account.namespace, serviceAccount: account.name, pod: { name, uid } };
}

function hasExpired(token: string, nowMs: number): boolean {
  try {
    return Number(decodeJwt(token).exp) * 1000 <= nowMs;
  } catch {
    throw invalid('is not a JWT');
  }
}

function invalid(fault: string): AwsError {
  return new AwsError(400, 'InvalidTokenException', `The token included in the request ${fault}.`);
}
