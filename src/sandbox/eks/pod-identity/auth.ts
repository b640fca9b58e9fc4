// EKS Auth, whose one call turns a pod's token into credentials.
import { randomUUID } from 'node:crypto';
import { type Principal, parsePrincipal } from '../../../aws/arn.js';
import { sessionTagsOf } from '../../../aws/trust-policy/pod-identity.js';
import { operation, restService } from '../../api/rest.js';
import { type Keyring, sessionArnOf } from '../../sts/keyring.js';
import { COMMON_ERRORS, eksError } from '../errors.js';
import { type EksContext, find, text } from '../operation.js';
import { roleOfPod } from './pod-role.js';
import { ownerOfToken, POD_AUDIENCE } from './pod-token.js';

export const AUTH_PATH_END = '/assume-role-for-pod-identity';
const LIFETIME_MS = 6 * 3_600_000;
const TARGET_LIFETIME_MS = 59 * 60_000;
const MAX_SESSION_NAME_LENGTH = 64;

export type AuthContext = EksContext & { readonly keyring: Keyring; now(): number };

export const EKS_AUTH_SERVICE = restService(
  'eks-auth',
  {
    AssumeRoleForPodIdentity: operation(
      `POST /clusters/{clusterName}${AUTH_PATH_END}`,
      { clusterName: text, token: text.regex(/^[\w=-]+\.[\w=-]+\.[\w=-]+$/, 'expected a JWT') },
      assumeRole,
    ),
  },
  {
    ...COMMON_ERRORS,
    AccessDenied: [400, 'AccessDeniedException'],
    ServiceFailure: [500, 'InternalServerException'],
  },
);

async function assumeRole(
  { clusterName, token }: { clusterName: string; token: string },
  context: AuthContext,
): Promise<object> {
  const { keyring, now } = context;
  const { cluster, controlPlane } = find(clusterName, context);
  const owner = await ownerOfToken(token, controlPlane.apiServer, now());
  const { namespace, serviceAccount, pod } = owner;
  const association = cluster.associations.enforced.get(`${namespace}/${serviceAccount}`);
  if (!association) {
    throw eksError(
      'ResourceNotFound',
      'The token included in the request has no service account role association for it.',
    );
  }
  const { associationArn, associationId, disableSessionTags, targetRoleArn } = association;
  const identity = { ...owner, clusterArn: cluster.arn, disableSessionTags };
  const role = parsePrincipal(roleOfPod(identity, association, cluster)) as Principal;

  const sessionName = sessionNameOf(clusterName, pod.name);
  const session = keyring.callerOf(sessionArnOf(role, role.name, sessionName));
  const transitiveTags = disableSessionTags ? undefined : sessionTagsOf(identity);
  const expiresAtMs = now() + (targetRoleArn ? TARGET_LIFETIME_MS : LIFETIME_MS);
  return {
    subject: { namespace, serviceAccount },
    audience: POD_AUDIENCE,
    podIdentityAssociation: { associationArn, associationId },
    assumedRoleUser: { arn: session.arn, assumeRoleId: session.userId },
    credentials: keyring.startSession({ ...session, transitiveTags }, expiresAtMs),
  };
}

/** `eks-CLUSTER-POD-UUID`, with the middle cut to fit. */
function sessionNameOf(clusterName: string, podName: string): string {
  const end = `-${randomUUID()}`;
  return `eks-${clusterName}-${podName}`.slice(0, MAX_SESSION_NAME_LENGTH - end.length) + end;
}
