// The policies that a role specification stands for, and whether a role has room for them.
import type { IAMClient } from '@aws-sdk/client-iam';
import { getInlinePolicy } from '../aws/iam.js';
import { IamKubeError } from '../core/error.js';
import type { JsonObject } from '../core/json.js';
import type { RoleSpec } from './role-spec.js';
import { wellKnownPolicy } from './well-known/policies.js';

/** IAM's limit on all inline policies of a role, white space aside. It cannot be raised. */
const MAX_INLINE_CHARACTERS = 10_240;

export interface Permissions {
  readonly policyArns: readonly string[];
  /** By name. */
  readonly inlinePolicies: ReadonlyMap<string, JsonObject>;
}

/** Each inline policy's name begins with `baseName`, which is unique to the ServiceAccount. */
export function permissionsOf(role: RoleSpec, baseName: string, partition: string): Permissions {
  const policyArns = new Set(role.policyArns);
  const inlinePolicies = new Map<string, JsonObject>();
  // No base name holds `+` or `@`, so these names are neither each other's nor another account's.
  if (role.policy) {
    inlinePolicies.set(role.policyName ? `${baseName}+${role.policyName}` : baseName, role.policy);
  }
  for (const name of role.wellKnownPolicies) {
    const policy = wellKnownPolicy(name, partition);
    if ('arn' in policy) policyArns.add(policy.arn);
    else inlinePolicies.set(`${baseName}@${name}`, policy.document);
  }
  return { policyArns: [...policyArns], inlinePolicies };
}

/** The inline policy that lets an association's role assume its target role. */
export function targetPolicyName(baseName: string): string {
  return `${baseName}@targetRole`;
}

/** Whether `permissionsOf` could have given this name, whatever the specification was then. */
export function isInlinePolicyOf(baseName: string, policyName: string): boolean {
  return policyName.split(/[+@]/)[0] === baseName;
}

/** Refuses policies that IAM would refuse for their size, before anything has been changed. */
export async function checkInlineQuota(
  iam: IAMClient,
  roleName: string,
  presentNames: readonly string[],
  wanted: Permissions['inlinePolicies'],
): Promise<void> {
  const policies = new Map<string, unknown>(wanted);
  for (const name of presentNames) {
    if (!wanted.has(name)) policies.set(name, await getInlinePolicy(iam, roleName, name));
  }
  const sizes = [...policies].map(([name, policy = {}]) => ({
    name,
    size: JSON.stringify(policy).replace(/\s/g, '').length,
  }));
  const total = sizes.reduce((sum, { size }) => sum + size, 0);
  if (total <= MAX_INLINE_CHARACTERS) return;
  const parts = sizes.map(({ name, size }) => `${name}: ${size}`).join(', ');
  throw new IamKubeError(
    'inline-policies-too-large',
    `the inline policies of role ${roleName} would have ${total} characters, and IAM allows ${MAX_INLINE_CHARACTERS} (${parts})`,
  );
}
