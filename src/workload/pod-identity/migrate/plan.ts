// Moves accounts from IRSA to Pod Identity in two runs, so that each has a way to its role after
// every single call. The first run adds the trust and then the association. A later run, which has
// seen those at work, removes IRSA's trust and then the annotation.
import { setTimeout as sleep } from 'node:timers/promises';
import { getProvider, getRole, type IamRole, type OidcProvider } from '../../../aws/iam.js';
import type { TrustPolicy } from '../../../aws/trust-policy/parse.js';
import { codeOf, IamKubeError, messageOf } from '../../../core/error.js';
import { groupBy } from '../../../core/group-by.js';
import { annotationNames } from '../../irsa/annotations.js';
import { planAnnotationRemoval } from '../../irsa/setup/account.js';
import { irsaTrustee } from '../../irsa/setup/trustee.js';
import { WorkloadPlan } from '../../output/resources.js';
import { isOurs, keyOf, type ServiceAccountName, WRITTEN_ROLE } from '../../setup/names.js';
import { planEach } from '../../setup/plan-each.js';
import { isTrustedByOthers } from '../../setup/role.js';
import { planTrustOnly } from '../../setup/trust-change.js';
import { withGrant } from '../../setup/trust-edit.js';
import { irsaRoleOf, planMark } from '../account.js';
import { planAssociation } from '../association.js';
import { type EksTarget, grantOf } from '../eks-target.js';
import { podIdentityTrustee } from '../trustee.js';
import { type Candidate, readCandidates, type Selection } from './candidates.js';
import { withoutIrsaTrust } from './irsa-trust.js';
import { type MigrationStage, obstacleToRetiring, stageOf } from './stage.js';
import { workloadReader } from './workloads.js';

/** Faults of one role, which need not stop the accounts of other roles. */
const UNEDITABLE = ['trust-policy-too-large', 'trust-principal-deleted'];

export type AccountStage = ServiceAccountName & MigrationStage;
type StagedCandidate = Candidate & MigrationStage;

export class MigrationPlan extends WorkloadPlan {
  readonly accounts: AccountStage[] = [];
}

export interface MigrationOptions {
  readonly selection: Selection;
  /** How old an association must be before IRSA is taken away. */
  readonly settleMs: number;
  /** Whether another tool is to apply the plan, and will delete what the plan no longer has. */
  readonly isExport?: boolean;
  /** When reading back, the plan that was approved. No other account loses IRSA in this run. */
  readonly approved?: MigrationPlan;
}

export async function planMigration(
  target: EksTarget,
  options: MigrationOptions,
): Promise<MigrationPlan> {
  const plan = new MigrationPlan();
  const [{ candidates, skipped }, provider] = await Promise.all([
    readCandidates(target, options.selection),
    getProvider(target.iam, target.providerArn),
  ]);
  const roles = [...groupBy(candidates, ({ roleName }) => roleName.toLowerCase()).values()];
  const members = await planEach(plan, target, roles, (part, ofRole) =>
    planRole(part, target, ofRole, provider, options),
  );
  const all = [...members.flat(), ...skipped.map((it) => ({ ...it, stage: 'skipped' as const }))];
  for (const { namespace, name, stage, reason, association } of all) {
    if (options.isExport && stage === 'skipped' && association) {
      const message = `${keyOf({ namespace, name })} has an association, and is now skipped: ${reason}. The output would lack it, so Terraform or Argo CD could delete its role or account; put that right, or choose accounts without it`;
      throw new IamKubeError('setup-conflict', message);
    }
    plan.accounts.push({ namespace, name, stage, reason } as AccountStage);
  }
  plan.notes.push(...notesOn(plan.accounts));
  return plan;
}

async function planRole(
  plan: WorkloadPlan,
  target: EksTarget,
  candidates: readonly Candidate[],
  provider: OidcProvider | undefined,
  { approved, settleMs }: MigrationOptions,
): Promise<StagedCandidate[]> {
  const role = await getRole(target.iam, candidates[0]?.roleName ?? '');
  const members: StagedCandidate[] = [];
  for (const candidate of candidates) {
    const now = await stageOf(target, candidate, role, provider);
    const isEarly = now.stage === 'retire' && approved && !retires(approved, candidate);
    const stage: MigrationStage = isEarly
      ? { stage: 'waiting', reason: 'that takes a later run' }
      : now;
    members.push({ ...candidate, ...stage });
  }
  const moving = members.filter(({ stage }) => stage !== 'skipped');
  if (!role || moving.length === 0) return members;

  try {
    await planTrust(plan, target, role, moving);
  } catch (error) {
    if (!UNEDITABLE.includes(`${codeOf(error)}`)) throw error;
    return members.map((it) => ({
      ...it,
      stage: 'skipped',
      reason: it.reason ?? messageOf(error),
    }));
  }
  for (const member of moving) await planAccount(plan, target, member);

  // Nothing is taken away until the first of these changes has looked at the pods once more.
  const retiring = moving.filter(({ stage }) => stage === 'retire');
  const [first] = plan.changes;
  if (first && retiring.length > 0) {
    const apply = () => confirmUnused(target, retiring, settleMs).then(first.apply);
    plan.changes[0] = { ...first, apply };
  }
  return members;
}

/** One write for the whole role: a second could start from a copy that lacks the first. */
async function planTrust(
  plan: WorkloadPlan,
  target: EksTarget,
  role: IamRole,
  members: readonly StagedCandidate[],
): Promise<void> {
  const { providerArn } = target;
  const trustee = podIdentityTrustee(providerArn);
  const editFor = (policy: TrustPolicy, member: StagedCandidate): TrustPolicy => {
    if (member.stage === 'retire') return withoutIrsaTrust(policy, providerArn, member);
    const grant = grantOf(target, member);
    const isAdmitted = !isOurs(role) && isTrustedByOthers(role.trust, trustee, grant);
    return member.stage === 'associate' && !isAdmitted ? withGrant(policy, trustee, grant) : policy;
  };
  const edit = (policy: TrustPolicy): TrustPolicy => members.reduce(editFor, policy);
  await planTrustOnly(plan, target, trustee, role, `edit the trust of role ${role.name}`, edit);

  const edited = edit(role.trust);
  for (const member of members.filter(({ stage }) => stage === 'retire' || stage === 'done')) {
    if (irsaTrustee(providerArn).decide(edited, member).endsWith('deny')) continue;
    plan.notes.push(
      `Role ${role.name} still admits ${keyOf(member)} by IRSA, in a statement that may serve others too and so is left alone.`,
    );
  }
}

async function planAccount(
  plan: WorkloadPlan,
  target: EksTarget,
  member: StagedCandidate,
): Promise<void> {
  const { namespace, name, object, association, roleArn, disableSessionTags, stage } = member;
  const kube = await target.kube();
  const roleKey = annotationNames().roleArn;
  if (stage === 'associate') planMark(plan, kube, object);
  const policy = association?.policy;
  const wanted = { namespace, name, roleArn, disableSessionTags, policy, tags: {} };
  planAssociation(plan, target, wanted, association);

  const isRetiring = stage === 'retire';
  if (isRetiring && irsaRoleOf(object)) planAnnotationRemoval(plan, kube, object, roleKey);
  if (isRetiring && member.workloads.length === 0) {
    plan.notes.push(
      `Nothing runs as ${keyOf(member)}. A controller that borrows its tokens, as External Secrets can, needs IRSA and is not seen here.`,
    );
  }
  const annotations = isRetiring ? { [roleKey]: null, [WRITTEN_ROLE]: null } : undefined;
  plan.resources.push({ kind: 'account', namespace, name, existing: object, annotations });
}

/** A trial pod reaches one API server. The others get time to learn of the association too. */
async function confirmUnused(
  target: EksTarget,
  members: readonly Candidate[],
  settleMs: number,
): Promise<void> {
  const now = Date.now();
  const newest = Math.max(...members.map((it) => it.association?.createdAt?.getTime() ?? now));
  await sleep(Math.max(0, Math.min(newest, now) + settleMs - now));
  const workloadsOf = workloadReader(await target.kube());
  for (const member of members) {
    const obstacle = await obstacleToRetiring(target, member, await workloadsOf(member));
    if (!obstacle) continue;
    const message = `${keyOf(member)} keeps IRSA after all: ${obstacle}; run this again`;
    throw new IamKubeError('setup-conflict', message);
  }
}

function retires({ accounts }: MigrationPlan, account: ServiceAccountName): boolean {
  return accounts.some((it) => it.stage === 'retire' && keyOf(it) === keyOf(account));
}

function notesOn(accounts: readonly AccountStage[]): string[] {
  const notes = accounts.flatMap(({ stage, reason, ...account }) => {
    if (stage === 'waiting') return `${keyOf(account)} keeps IRSA for now: ${reason}.`;
    return stage === 'skipped' ? `${keyOf(account)} is skipped: ${reason}.` : [];
  });
  if (accounts.length === 0) notes.push('No chosen ServiceAccount has a role.');
  if (accounts.some(({ stage }) => stage === 'associate')) {
    notes.push(
      'IRSA stays for now. Restart the pods, and then run this again to remove it.',
      'Pod Identity needs an AWS SDK of December 2023 or later, and sts:TagSession on each further role that a pod assumes. Neither is checked.',
    );
  }
  return notes;
}
