// Plans the roles of either mechanism: their trust, boundary and tags.

import {
  CreateRoleCommand,
  PutRolePermissionsBoundaryCommand,
  TagRoleCommand,
} from '@aws-sdk/client-iam';
import { roleArnOf } from '../../aws/arn.js';
import { getRole, type IamRole } from '../../aws/iam.js';
import { checkTag, checkTagCount } from '../../aws/tags.js';
import type { TrustPolicy } from '../../aws/trust-policy/parse.js';
import { IamKubeError } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import type { Plan } from '../../core/plan.js';
import { quote } from '../../core/quote.js';
import type { WorkloadPlan } from '../output/resources.js';
import type { Permissions } from '../permissions.js';
import type { RoleSpec } from '../role-spec.js';
import {
  attachmentTag,
  isOurs,
  keyOf,
  MANAGED_BY,
  MANAGER,
  type ServiceAccountName,
} from './names.js';
import { otherClustersOf } from './other-clusters.js';
import { planEach } from './plan-each.js';
import { checkPolicy, planPolicies } from './role-policies.js';
import type { Target } from './target.js';
import { checkTrust, planTrustEdit } from './trust-change.js';
import { differences } from './trust-diff.js';
import {
  documentOf,
  hasGrant,
  NO_TRUST,
  type Trustee,
  withGrant,
  withoutOurStatements,
} from './trust-edit.js';

/** No quota has room for this many. The limit bounds the work, as each rewrites the whole policy. */
const MAX_GRANTS = 500;

type RoleTag = { Key: string; Value: string };

/** One of the ServiceAccounts that use a role. */
export interface RoleMember<Grant extends ServiceAccountName = ServiceAccountName> {
  readonly roleName: string;
  readonly grant: Grant;
  readonly settings: Pick<RoleSpec, 'boundaryArn' | 'tags'>;
  readonly permissions: Permissions;
}

export interface RoleOptions {
  /** Whether a role that another cluster uses may be changed. */
  readonly shareRole?: boolean;
}

/** Adds to the plan whatever the members' roles lack. Returns each role's ARN by account key. */
export async function planRoles<Grant extends ServiceAccountName>(
  plan: WorkloadPlan,
  target: Target,
  trustee: Trustee<Grant>,
  members: readonly RoleMember<Grant>[],
  options: RoleOptions = {},
): Promise<Map<string, string>> {
  // IAM ignores the case of a role's name.
  const roles = [...groupBy(members, ({ roleName }) => roleName.toLowerCase()).values()];
  const arns = await planEach(plan, target, roles, async (part, ofRole) => {
    const arn = await planRole(part, target, trustee, ofRole, options);
    return ofRole.map(({ grant }) => [keyOf(grant), arn] as const);
  });
  return new Map(arns.flat());
}

async function planRole<Grant extends ServiceAccountName>(
  plan: WorkloadPlan,
  target: Target,
  trustee: Trustee<Grant>,
  members: readonly RoleMember<Grant>[],
  { shareRole }: RoleOptions,
): Promise<string> {
  const name = members[0]?.roleName ?? '';
  const role = await getRole(target.iam, name);
  const boundaryArn = boundaryOf(name, members, role);
  const newBoundaryArn = boundaryArn === role?.boundaryArn ? undefined : boundaryArn;
  if (newBoundaryArn) await checkPolicy(target, newBoundaryArn);
  const tags = tagsOf(members);
  const newTags = tags.filter(({ Key, Value }) => role?.tags.get(Key.toLowerCase()) !== Value);
  checkTags(name, newTags, members, role);
  const untrusted = members.filter((member) => !isAlreadyTrusted(member, role, trustee));
  if (untrusted.length > MAX_GRANTS) {
    const message = `role ${name} cannot trust ${untrusted.length} accounts by name; use several roles, or with IRSA a subjectPattern`;
    throw new IamKubeError('trust-policy-too-large', message);
  }
  const edit = (policy: TrustPolicy): TrustPolicy =>
    untrusted.reduce((edited, { grant }) => withGrant(edited, trustee, grant), policy);
  const trust = edit(role?.trust ?? NO_TRUST);

  if (role) {
    if (!isOurs(role)) {
      plan.notes.push(
        `Role ${name} is not iamkube's: pods get all it allows, and its other users all that is added.`,
      );
    }
    planSettings(plan, target, role.name, newTags, newBoundaryArn);
    const grants = members.map(({ grant }) => grant);
    const summary = `trust ${grants.map(keyOf).join(', ')} in role ${name}`;
    await planTrustEdit(plan, target, trustee, role, summary, edit);
    plan.notes.push(...refusalNotes(name, trust, trustee, grants));
  } else {
    const AssumeRolePolicyDocument = await checkTrust(target, trustee, name, trust);
    // One call, so that the role never exists without its boundary or the mark that it is ours.
    const create = new CreateRoleCommand({
      RoleName: name,
      AssumeRolePolicyDocument,
      PermissionsBoundary: boundaryArn,
      Tags: [...tags, { Key: MANAGED_BY, Value: MANAGER }],
    });
    plan.changes.push({
      action: 'create',
      summary: `create role ${name}`,
      details: [
        ...differences(NO_TRUST, trust, target.providerArn),
        ...(boundaryArn ? [`permissions boundary ${boundaryArn}`] : []),
        ...tags.map(describeTag),
      ],
      apply: () => target.iam.send(create),
    });
  }
  const permissions = await planPolicies(plan, target, name, members, role);

  const others = role ? otherClustersOf(role.trust, target).join(', ') : '';
  if (others && plan.changes.length > 0) {
    const shared = `${name} also trusts ${others}, so pods of each cluster get all of its policies`;
    if (!shareRole) {
      const message = `role ${shared}; give each cluster a role of its own, or pass --share-role`;
      throw new IamKubeError('setup-conflict', message);
    }
    plan.notes.push(`Role ${shared}.`);
  }
  plan.resources.push({
    kind: 'role',
    name,
    exists: !!role,
    trust: documentOf(trust, trustee),
    boundaryArn,
    tags: Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value])),
    ...permissions,
  });
  return role?.arn ?? roleArnOf(target, name);
}

/** Names the accounts that a policy refuses although it has our statement for them. */
export function refusalNotes<Grant extends ServiceAccountName>(
  roleName: string,
  trust: TrustPolicy,
  trustee: Trustee<Grant>,
  grants: readonly Grant[],
): string[] {
  return grants.flatMap((grant) => {
    const decision = trustee.decide(trust, grant);
    if (decision === 'allow' || decision === 'unknown') return [];
    const what = decision === 'explicit-deny' ? 'A Deny statement' : 'An added condition';
    return `${what} of role ${roleName} still refuses ${keyOf(grant)}.`;
  });
}

/** Whether someone else's statements admit the account, and we have none for it. */
export function isTrustedByOthers<Grant extends ServiceAccountName>(
  trust: TrustPolicy,
  trustee: Trustee<Grant>,
  grant: Grant,
): boolean {
  if (hasGrant(trust, trustee, grant)) return false;
  // Our statement for another account may admit this one too, but goes when that account does.
  return trustee.decide(withoutOurStatements(trust, trustee), grant) === 'allow';
}

/**
 * Whether someone else's role, such as eksctl's, admits the account by itself. An inline policy
 * still needs a statement of ours, by which `delete` finds it. A pattern is about more accounts.
 */
function isAlreadyTrusted<Grant extends ServiceAccountName>(
  { grant, permissions }: RoleMember<Grant>,
  role: IamRole | undefined,
  trustee: Trustee<Grant>,
): boolean {
  if (!role || isOurs(role) || permissions.inlinePolicies.size > 0) return false;
  const isPattern = trustee.statementOf(grant).pins.some((it) => it.operator === 'StringLike');
  return !isPattern && isTrustedByOthers(role.trust, trustee, grant);
}

function boundaryOf(
  name: string,
  members: readonly RoleMember[],
  role?: IamRole,
): string | undefined {
  const wanted = new Set(members.flatMap(({ settings }) => settings.boundaryArn ?? []));
  const [boundary] = wanted;
  if (boundary && role?.boundaryArn && !isOurs(role)) wanted.add(role.boundaryArn);
  if (wanted.size <= 1) return boundary;
  const message = `role ${name} can have one permissions boundary, not ${[...wanted].join(' and ')}`;
  throw new IamKubeError('setup-conflict', message);
}

/** IAM ignores the case of a tag's key, so of two that differ only in case the later one wins. */
function tagsOf(members: readonly RoleMember[]): RoleTag[] {
  const tags = members.flatMap(({ settings }) => Object.entries(settings.tags));
  return [...new Map(tags.map(([Key, Value]) => [Key.toLowerCase(), { Key, Value }])).values()];
}

function checkTags(
  name: string,
  added: readonly RoleTag[],
  members: readonly RoleMember[],
  role: IamRole | undefined,
): void {
  for (const { Key, Value } of added) checkTag(`role ${name}`, Key, Value);
  const policyArns = members.flatMap(({ permissions }) => permissions.policyArns);
  const marks = !role || isOurs(role) ? [MANAGED_BY, ...policyArns.map(attachmentTag)] : [];
  const keys = added.map(({ Key }) => Key.toLowerCase());
  checkTagCount(`role ${name}`, [...(role?.tags.keys() ?? []), ...keys, ...marks]);
}

function planSettings(
  plan: Plan,
  { iam }: Target,
  RoleName: string,
  Tags: RoleTag[],
  PermissionsBoundary: string | undefined,
): void {
  if (PermissionsBoundary) {
    const put = new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary });
    plan.changes.push({
      action: 'update',
      summary: `set the permissions boundary of role ${RoleName} to ${PermissionsBoundary}`,
      apply: () => iam.send(put),
    });
  }
  if (Tags.length > 0) {
    plan.changes.push({
      action: 'update',
      summary: `tag role ${RoleName}`,
      details: Tags.map(describeTag),
      apply: () => iam.send(new TagRoleCommand({ RoleName, Tags })),
    });
  }
}

export function describeTag({ Key, Value }: RoleTag): string {
  return `tag ${quote(Key)} = ${quote(Value)}`;
}
