// The names that mean something to Kubernetes, EKS or iamkube.
import { NODES } from '../../kube/names.js';
import type { Entry } from '../../mapping/model.js';

/** `access grant --policy cluster-admin` puts a mapping in this group, and binds it to that role. */
export const GRANTED_ADMINS = 'iamkube:cluster-admin';
export const BOOTSTRAPPERS = 'system:bootstrappers';
export const FARGATE = 'system:node-proxier';
export const WINDOWS = 'eks:kube-proxy-windows';
export const NODE_GROUPS: readonly string[] = [NODES, BOOTSTRAPPERS, FARGATE, WINDOWS];
export const NODE_USER_PREFIX = 'system:node:';

/** Whether the entry's callers are role sessions. Undefined when only a user ID is known. */
export function isForRole({ match, key, requiredArn }: Entry): boolean | undefined {
  const arn = match === 'user-id' ? requiredArn : key;
  return arn === undefined ? undefined : /^arn:[^/]+:role\//.test(arn);
}

/** A role of IAM Identity Center, which names the session itself, after the person. */
export function isForSso({ key, requiredArn = key }: Entry): boolean {
  return requiredArn.includes(':role/awsreservedsso_');
}
