// Trust: a picture with no gap that bears on a row. This file plans what is left of a migration, in
// stages, and compares the picture after each with the one that was read. Any difference refuses it.
import { parseArn } from '../../aws/arn.js';
import type { EksApi } from '../../aws/eks-client.js';
import { awsCodeOf } from '../../aws/iam-client.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import type { PlannedChange } from '../../core/plan.js';
import type { Reason } from '../../core/verdict.js';
import { parseAwsAuth } from '../../mapping/formats/aws-auth.js';
import { SECTIONS } from '../../mapping/model.js';
import { refuseIfBroken } from '../aws-auth/edit.js';
import { type AccessChange, differenceOf } from '../model/difference.js';
import { AccessEvaluator } from '../model/evaluator.js';
import { failedReads } from '../model/gaps.js';
import { principalKey } from '../model/identities.js';
import type { AccessPicture, AuthenticationMode } from '../model/picture.js';
import { ACCESS_POLICIES, accessPolicyArn } from '../model/policies.js';
import type { AccessPlan } from '../plan/access-plan.js';
import { cannotPlan, Draft } from '../plan/draft.js';
import { setEntry } from '../plan/entry-changes.js';
import { planAwsAuth } from '../plan/mapping-changes.js';
import { joinPolicies, type WantedAccess } from '../plan/wanted.js';
import type { AccessTarget } from '../read/target.js';
import { BRIDGE, BRIDGE_BINDING, createBridge, deleteBridge, isBridge } from './bridge.js';
import { raiseMode } from './mode.js';
import { type KeptRow, type MovedRow, sortRows } from './rows.js';

export const STAGES = ['open', 'enter', 'clear', 'close'] as const;
export type Stage = (typeof STAGES)[number];

export interface Migration {
  readonly target: AccessTarget & { readonly eks: EksApi };
  readonly targetMode: Exclude<AuthenticationMode, 'CONFIG_MAP'>;
  readonly timeoutMs: number;
  /** The ARN that the API server knows the caller by, if it says. */
  readonly caller: string | undefined;
  /** By the row's key, why EKS has refused its entry. The changes fill this in. */
  readonly refused: Map<string, string>;
}

export interface MigrationPlan extends AccessPlan {
  /**
   * `open` lets the cluster take entries, `enter` makes them, `clear` takes away what they have
   * replaced, and `close` is the step to the mode API.
   */
  readonly stages: Readonly<Record<Stage, readonly PlannedChange[]>>;
  readonly kept: readonly KeptRow[];
  /** Why the stages before `close` would change someone's rights. No flag overrides it. */
  readonly fault: IamKubeError | undefined;
  /** Why `close` may not be made. */
  readonly blockers: readonly string[];
}

export async function planMigration(
  migration: Migration,
  picture: AccessPicture,
): Promise<MigrationPlan> {
  const { target, targetMode, timeoutMs } = migration;
  const mode = picture.cluster.authenticationMode;
  const rows = parseAwsAuth(mode === 'API' ? {} : picture.awsAuth?.data);
  // A row of another account is judged without IAM, and the creator is unknown in any case.
  const gap = failedReads(picture).find(({ part }) => part !== 'namespaces');
  if (gap) throw cannotPlan(gap);
  for (const section of SECTIONS) refuseIfBroken(rows, section, 'first');

  const before = new AccessEvaluator(picture);
  const opened = mode === 'CONFIG_MAP' ? inMode(picture, 'API_AND_CONFIG_MAP') : picture;
  const { moved, kept } = await sortRows(rows, { ...migration, before });
  const enter = draftEntries(migration, opened, moved);
  const hasBridge = picture.bindings.some(isBridge);
  const needsBridge = !hasBridge && moved.some(({ wanted }) => wanted?.policies.length);
  const entered = {
    ...opened,
    accessEntries: [...enter.entries.values()],
    bindings: needsBridge ? [...picture.bindings, BRIDGE_BINDING] : picture.bindings,
  };

  const clear = draftClearing(target, entered, moved);
  const awsAuth = planAwsAuth(clear);
  const cleared = {
    ...entered,
    accessEntries: [...clear.entries.values()],
    mappings: awsAuth ? [awsAuth.after] : picture.mappings,
    bindings: picture.bindings.filter((it) => !isBridge(it)),
  };
  const closes = targetMode === 'API' && mode !== 'API';
  const after = new AccessEvaluator(closes ? inMode(cleared, 'API') : cleared);

  const stages = {
    // The binding comes first, so that a caller who may not make it changes nothing for good.
    open: [
      ...(needsBridge ? [createBridge(target.kube)] : []),
      ...(mode === 'CONFIG_MAP' ? [raiseMode(target.eks, 'API_AND_CONFIG_MAP', timeoutMs)] : []),
    ],
    enter: enter.entryChanges,
    clear: [
      ...clear.entryChanges,
      ...(awsAuth ? [awsAuth.change] : []),
      ...(hasBridge || needsBridge ? [deleteBridge(target.kube)] : []),
    ],
    close: closes ? [raiseMode(target.eks, 'API', timeoutMs)] : [],
  };
  const effects = withoutDead(differenceOf(before, after), kept);
  return {
    stages,
    changes: STAGES.flatMap((stage) => stages[stage]),
    notes: [],
    principals: moved.map(({ row, wanted }) => wanted?.principalArn ?? row.subject),
    before,
    after,
    effects,
    kept,
    fault: faultOf(before, [withoutNewPolicies(entered, picture), entered, cleared]),
    blockers: closes ? blockersOf(picture, kept, effects) : [],
    hazards: mode === 'CONFIG_MAP' ? nodeHazards(before, kept) : [],
  };
}

/** The evaluator counts a row whose principal does not exist, as it does not ask IAM about rows. */
export function withoutDead(changes: AccessChange[], kept: readonly KeptRow[]): AccessChange[] {
  const dead = new Set(kept.filter(({ isLive }) => !isLive).map(({ place }) => place));
  return changes.filter(({ before, after }) => after || !dead.has(before?.via ?? ''));
}

export function rightsChanged(tense: string, changes: readonly AccessChange[]): IamKubeError {
  const names = changes.map(({ principal }) => principal).join(', ');
  return new IamKubeError('migration-changes-rights', `the access of ${names} ${tense}`);
}

function draftEntries(
  { target, caller, refused }: Migration,
  picture: AccessPicture,
  moved: readonly MovedRow[],
): Draft {
  const draft = new Draft(target, picture);
  const { partition = '' } = parseArn(picture.cluster.arn ?? '') ?? {};
  const policyArn = accessPolicyArn(partition, ACCESS_POLICIES['cluster-admin'].name);
  // Only an entry that the bridge makes an admin today may get the policy.
  const halfMade = draft.before
    .identities()
    .filter((it) => it.groups.includes(BRIDGE) && draft.before.isAdmin(it))
    .flatMap(({ accessEntry }) => accessEntry ?? [])
    .map((it) => ({ ...it, policies: joinPolicies([...it.policies, { policyArn }]) }));
  const fresh = moved
    .flatMap(({ wanted }) => wanted ?? [])
    .map((it) => (it.policies.length > 0 ? { ...it, groups: [...it.groups, BRIDGE] } : it));

  const isOwn = ({ principalArn }: WantedAccess): number =>
    Number(principalKey(principalArn) === principalKey(caller ?? ''));
  for (const wanted of [...halfMade, ...fresh].sort((a, b) => isOwn(a) - isOwn(b))) {
    const start = draft.entryChanges.length;
    setEntry(draft, wanted);
    if (draft.before.identityOf(wanted.principalArn)?.accessEntry) continue;
    const at = start + draft.entryChanges.slice(start).findIndex((it) => it.action === 'create');
    const create = draft.entryChanges[at] as PlannedChange;
    // Only EKS can say whether it takes a principal of another account. The other rows go on.
    const apply = (): Promise<unknown> =>
      create.apply().catch((cause: unknown) => {
        if (awsCodeOf(cause) !== 'InvalidParameter') throw cause;
        refused.set(principalKey(wanted.principalArn), messageOf(cause));
        throw new IamKubeError('migration-incomplete', messageOf(cause), { cause });
      });
    draft.entryChanges[at] = { ...create, apply };
  }
  return draft;
}

function draftClearing(
  target: AccessTarget,
  picture: AccessPicture,
  moved: readonly MovedRow[],
): Draft {
  const draft = new Draft(target, picture);
  for (const entry of picture.accessEntries) {
    if (entry.stale || !entry.groups.includes(BRIDGE)) continue;
    setEntry(draft, { ...entry, groups: entry.groups.filter((group) => group !== BRIDGE) });
  }
  for (const { row } of moved) draft.cutRows.add(row.key);
  return draft;
}

/** What a kill leaves at worst: every entry is made, and none has its policy yet. */
function withoutNewPolicies(entered: AccessPicture, read: AccessPicture): AccessPicture {
  const live = read.accessEntries.filter(({ stale }) => !stale);
  const held = new Map(live.map(({ principalArn, policies }) => [principalArn, policies]));
  const accessEntries = entered.accessEntries.map((entry) => ({
    ...entry,
    policies: held.get(entry.principalArn) ?? [],
  }));
  return { ...entered, accessEntries };
}

function faultOf(
  before: AccessEvaluator,
  steps: readonly AccessPicture[],
): IamKubeError | undefined {
  for (const step of steps) {
    const changes = differenceOf(before, new AccessEvaluator(step));
    if (changes.length > 0) return rightsChanged('would change on the way', changes);
  }
  return undefined;
}

/** The creator's gap closes with the first step, and the plan is made again before this one. */
function blockersOf(
  { gaps }: AccessPicture,
  kept: readonly KeptRow[],
  effects: readonly AccessChange[],
): string[] {
  const live = kept.filter(({ isLive }) => isLive).map(({ subject = '' }) => subject);
  const losing = [...live, ...effects.map(({ principal }) => principal)];
  // A stale entry of another account falls back on the mapping of its account, which is live.
  const unread = gaps.filter(({ part }) => part !== 'creator' && part !== 'principals');
  return [
    ...[...new Map(losing.map((it) => [principalKey(it), it])).values()].map(
      (principal) => `aws-auth still admits ${principal}`,
    ),
    ...unread.map(({ message }) => message),
  ];
}

/** EKS makes entries for managed node groups and Fargate profiles, and those hide their rows. */
function nodeHazards(before: AccessEvaluator, kept: readonly KeptRow[]): Reason[] {
  return kept
    .filter(
      ({ isLive, subject = '' }) =>
        isLive && before.identityOf(subject)?.groups.includes('system:nodes'),
    )
    .map(({ subject }) => ({
      code: 'row-rights-lost',
      message: `if a managed node group or Fargate profile uses ${subject}, EKS replaces its row with an entry that has other groups`,
    }));
}

function inMode(picture: AccessPicture, authenticationMode: AuthenticationMode): AccessPicture {
  return { ...picture, cluster: { ...picture.cluster, authenticationMode } };
}
