// Takes accounts out of the roles that iamkube has made trust them, by either mechanism.
import {
  DeleteRoleCommand,
  DeleteRolePolicyCommand,
  DetachRolePolicyCommand,
  paginateListInstanceProfilesForRole,
} from '@aws-sdk/client-iam';
import {
  attachedPolicyArns,
  getRole,
  type IamRole,
  inlinePolicyNames,
  type ListedRole,
} from '../../aws/iam.js';
import type { TrustPolicy } from '../../aws/trust-policy/parse.js';
import { IamKubeError } from '../../core/error.js';
import type { Plan } from '../../core/plan.js';
import type { WorkloadPlan } from '../output/resources.js';
import { isInlinePolicyOf, targetPolicyName } from '../permissions.js';
import {
  attachmentTag,
  inlinePolicyName,
  isOurs,
  keyOf,
  type ServiceAccountName,
} from './names.js';
import { planEach } from './plan-each.js';
import type { Target } from './target.js';
import { planTrustEdit } from './trust-change.js';
import { grantFinder, hasGrant, type Trustee, withoutGrant } from './trust-edit.js';

export interface RoleRemoval<Grant extends ServiceAccountName> {
  readonly trustee: Trustee<Grant>;
  /** The other mechanism. An account that has the role by that one too keeps its inline policies. */
  readonly twin: Trustee;
  readonly leaving: readonly Grant[];
}

export async function planRoleRemovals<Grant extends ServiceAccountName>(
  plan: WorkloadPlan,
  target: Target,
  roles: readonly ListedRole[],
  removal: RoleRemoval<Grant>,
): Promise<void> {
  await planForGrants(plan, target, roles, removal, (part, role, leaving) =>
    planRoleRemoval(part, target, role, { ...removal, leaving }),
  );
}

/** Runs `planOne` for each role that has a statement of ours for some of the accounts. */
export async function planForGrants<Grant extends ServiceAccountName>(
  plan: WorkloadPlan,
  target: Target,
  roles: readonly ListedRole[],
  { trustee, leaving }: { trustee: Trustee; leaving: readonly Grant[] },
  planOne: (part: WorkloadPlan, role: IamRole, leaving: Grant[]) => Promise<void>,
): Promise<void> {
  const grantsIn = grantFinder(trustee, leaving);
  const affected = roles.filter(({ trust }) => grantsIn(trust).length > 0);
  await planEach(plan, target, affected, async (part, { name, trust }) => {
    // A listing leaves out the tags, which say whose the role is.
    const role = await getRole(target.iam, name);
    if (role) await planOne(part, role, grantsIn(trust));
  });
}

/** Takes the accounts out of our statements, and changes nothing else of the role. */
export async function planDistrust(
  plan: Plan,
  target: Target,
  trustee: Trustee,
  role: IamRole,
  leaving: readonly ServiceAccountName[],
): Promise<void> {
  const summary = `stop trusting ${leaving.map(keyOf).join(', ')} in role ${role.name}`;
  const edit = (policy: TrustPolicy): TrustPolicy => withoutGrants(policy, trustee, leaving);
  await planTrustEdit(plan, target, trustee, role, summary, edit);
}

// The trust statement is removed last, because after a crash the next run finds the role by it.
async function planRoleRemoval<Grant extends ServiceAccountName>(
  plan: Plan,
  target: Target,
  role: IamRole,
  { trustee, twin, leaving }: RoleRemoval<Grant>,
): Promise<void> {
  const { iam, providerArn } = target;
  const RoleName = role.name;
  const attached = await attachedPolicyArns(iam, RoleName);
  const inline = await inlinePolicyNames(iam, RoleName);
  const unneeded = leaving.flatMap((account) => {
    const baseName = inlinePolicyName(providerArn, account);
    if (!hasGrant(role.trust, twin, account)) {
      return inline.filter((name) => isInlinePolicyOf(baseName, name));
    }
    const isOwn = trustee.command === 'pod-identity';
    return inline.filter((name) => isOwn && name === targetPolicyName(baseName));
  });

  for (const PolicyName of unneeded) {
    plan.changes.push({
      action: 'delete',
      summary: `delete inline policy ${PolicyName} of role ${RoleName}`,
      apply: () => iam.send(new DeleteRolePolicyCommand({ RoleName, PolicyName })),
    });
  }

  const foreign = [
    ...attached.filter((arn) => !role.tags.has(attachmentTag(arn))),
    ...inline.filter((name) => !unneeded.includes(name)),
  ];
  const remaining = withoutGrants(role.trust, trustee, leaving);
  const reason = await reasonToKeep(target, role, remaining, foreign);
  if (reason) {
    await planDistrust(plan, target, trustee, role, leaving);
    plan.notes.push(`Role ${RoleName} and its attached policies stay: ${reason}.`);
    for (const grant of leaving) {
      if (trustee.decide(remaining, grant) === 'allow') {
        plan.notes.push(`Another statement of role ${RoleName} still admits ${keyOf(grant)}.`);
      }
      if (hasGrant(remaining, twin, grant)) {
        plan.notes.push(
          `Role ${RoleName} still trusts ${keyOf(grant)} until \`iamkube ${twin.command} delete\` is run too.`,
        );
      }
    }
    return;
  }

  plan.changes.push({
    action: 'delete',
    summary: `delete role ${RoleName}`,
    details: attached.map((arn) => `detach ${arn}`),
    async apply() {
      const fresh = await getRole(iam, RoleName);
      if (fresh && withoutGrants(fresh.trust, trustee, leaving).statements.length > 0) {
        const message = `role ${RoleName} has gained a trust statement since the plan; run it again`;
        throw new IamKubeError('setup-conflict', message);
      }
      for (const PolicyArn of attached) {
        await iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn }));
      }
      await iam.send(new DeleteRoleCommand({ RoleName }));
    },
  });
}

function withoutGrants(
  policy: TrustPolicy,
  trustee: Trustee,
  accounts: readonly ServiceAccountName[],
): TrustPolicy {
  return accounts.reduce((edited, account) => withoutGrant(edited, trustee, account), policy);
}

async function reasonToKeep(
  { iam }: Target,
  role: IamRole,
  remaining: TrustPolicy,
  foreignPolicies: readonly string[],
): Promise<string | undefined> {
  if (!isOurs(role)) return 'iamkube did not make it';
  if (remaining.statements.length > 0) return 'its trust policy has other entries';
  if (foreignPolicies.length > 0) return `someone else gave it ${foreignPolicies.join(', ')}`;
  const pages = paginateListInstanceProfilesForRole({ client: iam }, { RoleName: role.name });
  for await (const page of pages) {
    if (page.InstanceProfiles?.length) return 'an instance profile holds it';
  }
  return undefined;
}
