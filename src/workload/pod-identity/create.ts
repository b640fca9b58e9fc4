import { getRole } from '../../aws/iam.js';
import { isAccessDenied } from '../../aws/iam-client.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { hasStatus } from '../../kube/client.js';
import type { KubeObject } from '../../kube/types.js';
import type { AssociationSpec } from '../eksctl/associations.js';
import { WorkloadPlan } from '../output/resources.js';
import { permissionsOf, targetPolicyName } from '../permissions.js';
import { ignoredSettingsNotes } from '../role-spec.js';
import { defaultRoleName, inlinePolicyName, keyOf } from '../setup/names.js';
import { planEach } from '../setup/plan-each.js';
import { isTrustedByOthers, planRoles, type RoleMember, type RoleOptions } from '../setup/role.js';
import { planNewAccount, serviceAccountPath } from '../setup/service-account.js';
import { hasGrant } from '../setup/trust-edit.js';
import { irsaRoleOf, MARK, planMark } from './account.js';
import { findAgents, noAgentMessage } from './agent.js';
import { type AssociationIndex, indexAssociations, planAssociation } from './association.js';
import { type EksTarget, grantOf, ownRoleName } from './eks-target.js';
import { assumeTargetPolicy, planTargetTrust } from './target-role.js';
import { type PodIdentityGrant, podIdentityTrustee } from './trustee.js';

export interface CreateOptions extends RoleOptions {
  /** Only IAM is changed, as when an add-on is to own the association. */
  readonly roleOnly?: boolean;
  /** Whether an account may lose a role that it has by IRSA, or by someone else's association. */
  readonly overrideExistingServiceaccounts?: boolean;
}

/** Plans roles first and associations last, so that no pod is sent to a role not yet there. */
export async function planCreate(
  target: EksTarget,
  specs: readonly AssociationSpec[],
  options: CreateOptions,
): Promise<WorkloadPlan> {
  const plan = new WorkloadPlan();
  const attached = specs.filter(({ role }) => role.existingArn);
  await planEach(plan, target, attached, (part, spec) => checkAttachedRole(part, target, spec));

  const members = specs.filter(({ role }) => !role.existingArn).map((it) => memberOf(target, it));
  const trustee = podIdentityTrustee(target.providerArn);
  const arns = await planRoles(plan, target, trustee, members, options);
  const roleArnOf = (spec: AssociationSpec): string =>
    spec.role.existingArn ?? arns.get(keyOf(spec)) ?? '';
  for (const { grant } of members.filter((it) => it.grant.disableSessionTags)) {
    plan.notes.push(
      `Without session tags, the role of ${keyOf(grant)} can pin only the cluster: any association there may use it.`,
    );
  }

  const chained = specs.flatMap(({ targetRoleArn, ...spec }) =>
    targetRoleArn ? { ...grantOf(target, spec), viaRoleArn: roleArnOf(spec), targetRoleArn } : [],
  );
  await planTargetTrust(plan, target, chained);
  if (options.roleOnly) return plan;

  const [index, notes] = await Promise.all([indexAssociations(target, specs), agentNotes(target)]);
  await planEach(plan, target, specs, (part, spec) =>
    planAccess(part, target, { spec, roleArn: roleArnOf(spec), index }, options),
  );
  plan.notes.push(...notes);
  return plan;
}

function memberOf(target: EksTarget, spec: AssociationSpec): RoleMember<PodIdentityGrant> {
  const { role, targetRoleArn } = spec;
  const baseName = inlinePolicyName(target.providerArn, spec);
  const permissions = permissionsOf(role, baseName, target.partition);
  const inlinePolicies = new Map(permissions.inlinePolicies);
  if (targetRoleArn) {
    inlinePolicies.set(targetPolicyName(baseName), assumeTargetPolicy(targetRoleArn));
  }
  return {
    roleName: role.name ?? defaultRoleName(target.providerArn, spec),
    grant: grantOf(target, spec),
    settings: role,
    permissions: { ...permissions, inlinePolicies },
  };
}

/** EKS gives the same error for a role that is wrong as for one that is new, which is retried. */
async function checkAttachedRole(
  plan: WorkloadPlan,
  target: EksTarget,
  spec: AssociationSpec,
): Promise<void> {
  const { existingArn: arn = '' } = spec.role;
  const unusable = (fault: string): IamKubeError =>
    new IamKubeError('association-role-unusable', `${keyOf(spec)}: ${arn} ${fault}`);
  const name = ownRoleName(target, arn);
  if (!name) throw unusable(`is not in account ${target.account}; make it the target role`);
  plan.notes.push(...ignoredSettingsNotes(spec, spec.role));
  if (spec.targetRoleArn) {
    plan.notes.push(
      `${arn} is not edited. Its policies must allow sts:AssumeRole and sts:TagSession on ${spec.targetRoleArn}.`,
    );
  }

  try {
    const role = await getRole(target.iam, name);
    if (role?.arn !== arn) throw unusable(role ? `differs from ${role.arn}` : 'does not exist');
    const trustee = podIdentityTrustee(target.providerArn);
    const grant = grantOf(target, spec);
    const decision = trustee.decide(role.trust, grant);
    if (decision.endsWith('deny')) {
      throw unusable(`does not trust this account; to have that added, give the role name ${name}`);
    }
    const hasLastingTrust =
      hasGrant(role.trust, trustee, grant) || isTrustedByOthers(role.trust, trustee, grant);
    if (decision === 'allow' && !hasLastingTrust) {
      plan.notes.push(
        `${arn} admits ${keyOf(spec)} only by the statement of another account, which \`delete\` removes with that account. To give it one of its own, give the role name ${name}.`,
      );
    }
  } catch (error) {
    if (!isAccessDenied(error)) throw error;
    plan.notes.push(`The trust policy of ${arn} was not checked, as you may not read it.`);
  }
}

/** The ServiceAccount and its association. */
async function planAccess(
  plan: WorkloadPlan,
  target: EksTarget,
  { spec, roleArn, index }: { spec: AssociationSpec; roleArn: string; index: AssociationIndex },
  { overrideExistingServiceaccounts: mayOverride }: CreateOptions,
): Promise<void> {
  const { namespace, name, targetRoleArn, disableSessionTags = false, tags } = spec;
  const kube = await target.kube();
  const [existing, current] = await Promise.all([
    kube.get<KubeObject>(serviceAccountPath(spec)),
    index.find(spec),
  ]);

  const irsaRole = irsaRoleOf(existing);
  if (!current && irsaRole && irsaRole !== (targetRoleArn ?? roleArn)) {
    const replaced = `${keyOf(spec)} has ${quote(irsaRole)} by IRSA, which its new pods would lose`;
    if (!mayOverride) {
      const message = `${replaced}; keep that role with \`iamkube pod-identity migrate\`, or pass --override-existing-serviceaccounts`;
      throw new IamKubeError('setup-conflict', message);
    }
    plan.notes.push(`${replaced}.`);
  } else if (!current && irsaRole) {
    plan.notes.push(
      `New pods of ${keyOf(spec)} lose IRSA. Only \`iamkube pod-identity migrate\` checks first that they can use Pod Identity.`,
    );
  }

  if (existing) planMark(plan, kube, existing);
  else if (spec.createServiceAccount) await planNewAccount(plan, kube, spec, { annotations: MARK });
  else plan.notes.push(`ServiceAccount ${keyOf(spec)} does not exist yet.`);
  if (spec.createServiceAccount) {
    plan.resources.push({ kind: 'account', namespace, name, existing });
  }

  const settings = { roleArn, targetRoleArn, disableSessionTags, policy: spec.sessionPolicy };
  planAssociation(plan, target, { namespace, name, tags, ...settings }, current, { mayOverride });
}

/** The agent may be installed later, and a namespace's owner may not look for it. */
async function agentNotes(target: EksTarget): Promise<string[]> {
  try {
    return (await findAgents(target)).isInstalled ? [] : [`For now ${noAgentMessage(target)}.`];
  } catch (error) {
    if (!isAccessDenied(error) && !hasStatus(error, 403)) throw error;
    return [`Whether the Pod Identity agent is installed was not checked: ${messageOf(error)}`];
  }
}
