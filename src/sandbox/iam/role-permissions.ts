// What a role's own policies and its boundary allow together.
import type { TrustResult } from '../../aws/trust-policy/evaluate.js';
import type { Role } from '../sts/account.js';
import type { Directory } from './directory.js';
import {
  evaluatePermission,
  type PermissionPolicy,
  type PermissionRequest,
} from './permission-policy.js';

type PolicyDecision = TrustResult['decision'];

export interface NamedPolicy {
  readonly id: string;
  /** As IAM's simulator names the kinds. */
  readonly type: 'role' | 'aws-managed' | 'user-managed' | 'none';
  readonly document: PermissionPolicy | undefined;
}

export interface RolePolicies {
  readonly identity: readonly NamedPolicy[];
  readonly boundary: NamedPolicy | undefined;
}

export interface Permission {
  readonly decision: PolicyDecision;
  /** The policies that gave the decision. */
  readonly decidedBy: readonly NamedPolicy[];
  readonly boundary: PolicyDecision | undefined;
}

export function policiesOf(role: Role, iam: Directory): RolePolicies {
  const managed = (arn: string): NamedPolicy => {
    const { name, document } = iam.policies.get(arn);
    return { id: name, type: arn.includes('::aws:') ? 'aws-managed' : 'user-managed', document };
  };
  const inline = Array.from(
    role.inlinePolicies ?? [],
    ([name, document]): NamedPolicy => ({
      id: `role_${role.name}_${name}`,
      type: 'role',
      document,
    }),
  );
  return {
    identity: [...inline, ...(role.policyArns ?? []).map(managed)],
    boundary: role.boundaryArn ? managed(role.boundaryArn) : undefined,
  };
}

export function permissionOf(policies: RolePolicies, request: PermissionRequest): Permission {
  const judge = ({ document }: NamedPolicy): PolicyDecision =>
    document ? evaluatePermission(document, request).decision : 'unknown';
  const first = (
    order: readonly PolicyDecision[],
    found: readonly (PolicyDecision | undefined)[],
  ): PolicyDecision => order.find((it) => found.includes(it)) ?? 'implicit-deny';

  // One identity policy is enough to allow, and then the boundary must allow too.
  const identity = first(['explicit-deny', 'allow', 'unknown'], policies.identity.map(judge));
  const boundary = policies.boundary && judge(policies.boundary);
  const decision = first(
    ['explicit-deny', 'implicit-deny', 'unknown', 'allow'],
    [identity, boundary],
  );
  const all = [...policies.identity, ...(policies.boundary ? [policies.boundary] : [])];
  const decidedBy = decision === 'implicit-deny' ? [] : all.filter((it) => judge(it) === decision);
  return { decision, decidedBy, boundary };
}
