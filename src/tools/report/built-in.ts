// Tells the subjects that every cluster has from those that someone chose. This goes by names, which
// an admin can choose too, so a built-in subject is only ranked last and never hidden.

import type { Actor } from '../../access/review/answer.js';
import { MASTERS } from '../../kube/names.js';
import { NODE_GROUPS } from '../lint/well-known.js';

const EVERYONE = [
  'AWSAccount *',
  'Group system:authenticated',
  'Group system:unauthenticated',
  'Group system:serviceaccounts',
  'User system:anonymous',
];
const OWN_BINDING = /^(?:ClusterRoleBinding |RoleBinding kube-[a-z]+\/)(?:system|eks|kubeadm):/;

/** Whether the subject stands for any caller at all, or for any pod. */
export function isEveryone({ kind, name }: { kind: string; name: string }): boolean {
  return EVERYONE.includes(`${kind} ${name}`);
}

/** `grants` are those that it holds, as the evaluator describes them. */
export function isBuiltIn({ kind, name }: Actor, grants: readonly string[]): boolean {
  if (kind === 'Group' && [MASTERS, ...NODE_GROUPS].includes(name)) return true;
  if (kind === 'AWSRole') return name.includes(':role/aws-service-role/eks.amazonaws.com/');
  const hasOwnName =
    kind === 'ServiceAccount'
      ? name.startsWith('system:serviceaccount:kube-system:')
      : /^(?:system|eks|kubeadm):/.test(name);
  return hasOwnName && grants.length > 0 && grants.every((grant) => OWN_BINDING.test(grant));
}
