// Plans a role's permission policies. They are added and rewritten here, and never taken away.

import { isDeepStrictEqual } from 'node:util';
import { AttachRolePolicyCommand, PutRolePolicyCommand, TagRoleCommand } from '@aws-sdk/client-iam';
import {
  attachedPolicyArns,
  getInlinePolicy,
  type IamRole,
  inlinePolicyNames,
} from '../../aws/iam.js';
import { unlessDenied } from '../../aws/iam-client.js';
import { escapePolicy } from '../../aws/policy-text.js';
import { IamKubeError } from '../../core/error.js';
import type { Plan } from '../../core/plan.js';
import { checkInlineQuota, isInlinePolicyOf, type Permissions } from '../permissions.js';
import {
  attachmentTag,
  inlinePolicyName,
  isOurs,
  MANAGER,
  type ServiceAccountName,
} from './names.js';
import type { Target } from './target.js';

/** Returns all that the members ask for, whether or not the role has it already. */
export async function planPolicies(
  plan: Plan,
  target: Target,
  roleName: string,
  members: readonly { grant: ServiceAccountName; permissions: Permissions }[],
  role: IamRole | undefined,
): Promise<Permissions> {
  const policyArns = [...new Set(members.flatMap(({ permissions }) => permissions.policyArns))];
  const inlinePolicies = new Map(members.flatMap((it) => [...it.permissions.inlinePolicies]));
  await planAttachments(plan, target, roleName, policyArns, role);
  const writesInline = await planInline(plan, target, roleName, inlinePolicies, !!role);

  // A caller who may not list the other policies gets IAM's own refusal of the size later.
  const present = (role && (await unlessDenied(inlinePolicyNames(target.iam, roleName)))) ?? [];
  if (writesInline) await checkInlineQuota(target.iam, roleName, present, inlinePolicies);
  const baseNames = members.map(({ grant }) => inlinePolicyName(target.providerArn, grant));
  for (const name of present) {
    if (inlinePolicies.has(name) || !baseNames.some((it) => isInlinePolicyOf(it, name))) continue;
    plan.notes.push(`Role ${roleName} keeps its inline policy ${name}.`);
  }
  return { policyArns, inlinePolicies };
}

async function planAttachments(
  plan: Plan,
  target: Target,
  RoleName: string,
  wanted: readonly string[],
  role: IamRole | undefined,
): Promise<void> {
  const { iam } = target;
  const attached = role ? await attachedPolicyArns(iam, RoleName) : [];
  for (const PolicyArn of wanted.filter((arn) => !attached.includes(arn))) {
    await checkPolicy(target, PolicyArn);
    const Tags = [{ Key: attachmentTag(PolicyArn), Value: MANAGER }];
    plan.changes.push({
      action: 'update',
      summary: `attach ${PolicyArn} to role ${RoleName}`,
      async apply() {
        // The tag comes first, so that a crash never leaves a policy of ours unmarked.
        if (!role || isOurs(role)) await iam.send(new TagRoleCommand({ RoleName, Tags }));
        await iam.send(new AttachRolePolicyCommand({ RoleName, PolicyArn }));
      },
    });
  }
  for (const arn of attached.filter((it) => !wanted.includes(it))) {
    plan.notes.push(`Role ${RoleName} also has ${arn}, which stays attached.`);
  }
}

/** Returns whether any policy is to be written. */
async function planInline(
  plan: Plan,
  { iam }: Target,
  RoleName: string,
  wanted: Permissions['inlinePolicies'],
  exists: boolean,
): Promise<boolean> {
  const earlierChanges = plan.changes.length;
  for (const [PolicyName, policy] of wanted) {
    const current = exists && (await getInlinePolicy(iam, RoleName, PolicyName));
    if (isDeepStrictEqual(current, policy)) continue;
    const PolicyDocument = escapePolicy(JSON.stringify(policy));
    plan.changes.push({
      action: 'update',
      summary: `put inline policy ${PolicyName} in role ${RoleName}`,
      details: [
        ...(current ? [`- ${JSON.stringify(current)}`] : []),
        `+ ${JSON.stringify(policy)}`,
      ],
      apply: () => iam.send(new PutRolePolicyCommand({ RoleName, PolicyName, PolicyDocument })),
    });
  }
  return plan.changes.length > earlierChanges;
}

/** When attaching, IAM gives the same error for a mistyped ARN as for a role that is still new. */
export async function checkPolicy(target: Target, arn: string): Promise<void> {
  const exists = await unlessDenied(target.policyExists(arn));
  if (exists === false) throw new IamKubeError('iam-policy-missing', `there is no policy ${arn}`);
}
