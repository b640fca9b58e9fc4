// Trust: only a fresh reading. Each stage is planned again from one, and makes no change that the
// printed plan lacked. Nothing is taken away until the entries are read back and have had time to
// take effect, so a run can die at any call and leave everyone with the rights that they had.
import { isDeepStrictEqual } from 'node:util';
import { codeOf, IamKubeError } from '../../core/error.js';
import type { ConvergeOptions, Plan } from '../../core/plan.js';
import type { KubeClient } from '../../kube/client.js';
import { type AccessChange, differenceOf } from '../model/difference.js';
import { principalKey } from '../model/identities.js';
import type { AccessPicture } from '../model/picture.js';
import { isUnsettled } from '../plan/access-plan.js';
import { refreshMode } from './mode.js';
import {
  type Migration,
  type MigrationPlan,
  planMigration,
  rightsChanged,
  STAGES,
  type Stage,
  withoutDead,
} from './plan.js';
import type { KeptRow } from './rows.js';

export interface RunOptions {
  read(): Promise<AccessPicture>;
  /** Waits until EKS can be taken to enforce the entries that it shows. */
  settle(): Promise<void>;
  /** Whether to go on although an entry that EKS made gives less than its row. */
  readonly force: boolean;
  carryOut(stage: Plan, options: Pick<ConvergeOptions, 'replan' | 'isUnsettled'>): Promise<void>;
  /** Gets what the entries that EKS made by itself have changed. */
  onOpened(changes: readonly AccessChange[]): void;
}

export function refuseUnsafe({ fault, blockers }: MigrationPlan): void {
  if (fault) throw fault;
  if (blockers.length === 0) return;
  throw new IamKubeError('migration-not-clean', `no step to the mode API: ${blockers.join('; ')}`);
}

/** Gives the rows that stay, which a refusal or an entry of EKS's may have added to. */
export async function runMigration(
  migration: Migration,
  approved: MigrationPlan,
  options: RunOptions,
): Promise<readonly KeptRow[]> {
  const summaries = new Set(approved.changes.map(({ summary }) => summary));
  let plan = approved;
  let baseline = approved.before;

  /** `stage` is the one at work. Those before it must be done. */
  async function replan(stage: Stage): Promise<void> {
    await refreshMode(migration.target.eks);
    plan = await planMigration(migration, await options.read());
    // The plan and the copy on disk are of the aws-auth that was read first.
    const isEdited = !isDeepStrictEqual(dataOf(plan), dataOf(approved));
    if (isEdited && plan.principals.length > 0) throw outdated('aws-auth has changed');
    const [undone] = STAGES.slice(0, STAGES.indexOf(stage)).flatMap((it) => plan.stages[it]);
    if (undone) throw outdated(`this is to do again: ${undone.summary}`);
  }

  async function carryOut(stage: Stage): Promise<void> {
    function checked(): Plan {
      if (stage === 'close' || plan.fault) refuseUnsafe(plan);
      const unplanned = plan.stages[stage].find(({ summary }) => !summaries.has(summary));
      if (unplanned) throw outdated(`the printed plan lacks this: ${unplanned.summary}`);
      return { changes: [...plan.stages[stage]], notes: [] };
    }
    await options.carryOut(checked(), {
      replan: () => replan(stage).then(checked),
      isUnsettled: (error) => isUnsettled(error) || codeOf(error) === 'migration-incomplete',
    });
  }

  function compare(): void {
    const changes = withoutDead(differenceOf(baseline, plan.before), approved.kept);
    if (changes.length > 0) throw changed(changes);
  }

  await carryOut('open');
  if (baseline.picture.cluster.authenticationMode === 'CONFIG_MAP') {
    const byEks = differenceOf(baseline, plan.before);
    options.onOpened(byEks);
    const losses = byEks.filter(({ lost }) => lost.length > 0);
    if (losses.length > 0 && !options.force) throw changed(losses);
    baseline = plan.before;
  }
  await carryOut('enter');
  if (plan.stages.clear.length + plan.stages.close.length > 0) {
    await options.settle();
    await replan('clear');
  }
  compare();
  await carryOut('clear');
  compare();

  const { kept } = plan;
  const refusals = kept.filter(({ subject = '' }) => migration.refused.has(principalKey(subject)));
  if (refusals.length > 0) {
    const named = refusals.map(({ subject, reason }) => `${subject} stays: ${reason}`);
    throw new IamKubeError('migration-incomplete', named.join('; '));
  }
  await carryOut('close');
  compare();
  return kept;
}

/** The ARN that the cluster's authenticator reports for us. Kubernetes before 1.28 does not say. */
export async function callerOf(kube: KubeClient): Promise<string | undefined> {
  type Review = { status?: { userInfo?: { extra?: Record<string, string[]> } } };
  try {
    const review = await kube.create<Review>(
      '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      {},
    );
    return review.status?.userInfo?.extra?.canonicalArn?.[0];
  } catch (error) {
    if (error instanceof IamKubeError) return undefined;
    throw error;
  }
}

function dataOf({ before }: MigrationPlan): unknown {
  return before.picture.awsAuth?.data;
}

function changed(changes: readonly AccessChange[]): IamKubeError {
  return rightsChanged('has changed since the plan was made', changes);
}

function outdated(what: string): IamKubeError {
  return new IamKubeError('migration-outdated', `${what}; run it again for a new plan`);
}
