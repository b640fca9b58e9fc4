import { UpdateAssumeRolePolicyCommand } from '@aws-sdk/client-iam';
import { getRole, type IamRole, trustPolicyQuota } from '../../aws/iam.js';
import { unlessDenied } from '../../aws/iam-client.js';
import type { TrustPolicy } from '../../aws/trust-policy/parse.js';
import { IamKubeError } from '../../core/error.js';
import type { Plan } from '../../core/plan.js';
import type { WorkloadPlan } from '../output/resources.js';
import type { Target } from './target.js';
import { differences } from './trust-diff.js';
import { documentOf, type Trustee } from './trust-edit.js';

/** Every account has at least this quota, so a smaller policy needs no look at it. */
const DEFAULT_QUOTA = 2048;
/** What IAM shows in place of the ARN of a role or user that has been deleted. */
const UNIQUE_ID = /^A(?:ROA|IDA)[A-Z\d]+$/;

type TrustEdit = (policy: TrustPolicy) => TrustPolicy;

/** Plans the change that `edit` makes to a role's trust policy, if it makes any. */
export async function planTrustEdit(
  plan: Plan,
  target: Target,
  trustee: Trustee,
  role: IamRole,
  summary: string,
  edit: TrustEdit,
): Promise<void> {
  const edited = edit(role.trust);
  const details = differences(role.trust, edited, target.providerArn);
  if (details.length === 0) return;
  await checkTrust(target, trustee, role.name, edited);

  // IAM has no compare-and-swap. Editing a fresh copy keeps the gap to a single round trip.
  const apply = async (): Promise<unknown> => {
    const { trust } = (await getRole(target.iam, role.name)) ?? role;
    const PolicyDocument = documentOf(edit(trust), trustee);
    const update = new UpdateAssumeRolePolicyCommand({ RoleName: role.name, PolicyDocument });
    return target.iam.send(update);
  };
  plan.changes.push({ action: 'update', summary, details, apply });
}

/** As `planTrustEdit`, for a role of which the plan wants nothing but its trust. */
export async function planTrustOnly(
  plan: WorkloadPlan,
  target: Target,
  trustee: Trustee,
  role: IamRole,
  summary: string,
  edit: TrustEdit,
): Promise<void> {
  await planTrustEdit(plan, target, trustee, role, summary, edit);
  plan.resources.push({
    kind: 'role',
    name: role.name,
    exists: true,
    trust: documentOf(edit(role.trust), trustee),
    tags: {},
    policyArns: [],
    inlinePolicies: new Map(),
  });
}

/** Gives the policy's JSON. Refuses one that IAM would refuse, before anything has been changed. */
export async function checkTrust(
  { iam }: Pick<Target, 'iam'>,
  trustee: Trustee,
  role: string,
  policy: TrustPolicy,
): Promise<string> {
  const principals = policy.statements.flatMap((statement) => statement.principals.aws);
  const deleted = principals.filter((it) => UNIQUE_ID.test(it));
  if (deleted.length > 0) {
    throw new IamKubeError(
      'trust-principal-deleted',
      `the trust policy of role ${role} names ${deleted.join(', ')}, a role or user that was deleted, and IAM takes no edit until that is removed`,
    );
  }
  const document = documentOf(policy, trustee);
  const size = document.replace(/\s/g, '').length;
  // A caller who may not read the quota gets IAM's own refusal later.
  const quota = size > DEFAULT_QUOTA && (await unlessDenied(trustPolicyQuota(iam)));
  if (!quota || size <= quota) return document;
  const instead = trustee.command === 'irsa' ? ' or --subject-pattern' : '';
  throw new IamKubeError(
    'trust-policy-too-large',
    `the trust policy of role ${role} would have ${size} characters, and the account allows ${quota}; use another role${instead}, or raise the quota "Role trust policy length"`,
  );
}
