// `access migrate`: prints the plan with the rows that stay, and carries it out with --approve.
import { setTimeout as sleep } from 'node:timers/promises';
import { planBackup } from '../../access/migrate/backup.js';
import { type Migration, type MigrationPlan, planMigration } from '../../access/migrate/plan.js';
import { callerOf, refuseUnsafe, runMigration } from '../../access/migrate/run.js';
import type { AccessChange } from '../../access/model/difference.js';
import { describeGaps } from '../../access/model/gaps.js';
import { cannotPlan, unsupported } from '../../access/plan/draft.js';
import type { AccessTarget } from '../../access/read/target.js';
import type { PlannedChange } from '../../core/plan.js';
import type { Io } from '../io.js';
import { carryOut } from '../plan.js';
import { asLines, counted, terminalOf } from '../terminal.js';
import type { PlanFlags } from './flags.js';
import { describeEffects } from './print.js';
import { checkOutput, presentPlan } from './run-plan.js';
import { pictureOf, withAccessTarget } from './target.js';

interface MigrateFlags extends PlanFlags {
  targetAuthenticationMode: Migration['targetMode'];
  backupDir: string;
  settle: number;
}

const CREATOR_NOTE =
  "EKS does not say who created the cluster, so that admin is in no comparison. EKS should give it an access entry, under another username than kubernetes-admin, and makes entries for managed node groups and Fargate. Those replace their principals' rows, and are read before any other is made.";

export async function runMigrate(flags: MigrateFlags, io: Io): Promise<void> {
  checkOutput(flags);
  await withAccessTarget(flags, io, async (target) => {
    requireEks(target);
    const [picture, caller] = await Promise.all([pictureOf(target, io), callerOf(target.kube)]);
    const { targetAuthenticationMode: targetMode, timeout: timeoutMs } = flags;
    const migration = { target, targetMode, timeoutMs, caller, refused: new Map() };
    const plan = await terminalOf(io).progress('Asking IAM', planMigration(migration, picture));
    plan.notes.push(...notesOf(plan));
    if (flags.output === 'terraform') {
      refuseUnsafe(plan);
      plan.notes.push(...terraformNotes(plan));
      return presentPlan(plan, flags, io, async () => {});
    }

    const backup = plan.changes.length > 0 ? planBackup(picture, flags.backupDir) : undefined;
    const shown = { ...plan, changes: [...(backup ? [backup] : []), ...plan.changes] };
    const report = { kept: plan.kept, blockers: plan.blockers, changedByEks: [] as string[] };

    async function apply(done: Set<string>): Promise<void> {
      refuseUnsafe(plan);
      const onApplied = ({ summary }: PlannedChange): unknown => done.add(summary);
      const nothingLeft = async () => ({ changes: [], notes: [] });
      const once = { replan: nothingLeft, isUnsettled: () => false, onApplied };
      if (!flags.approve || shown.changes.length === 0) return carryOut(shown, flags, io, once);
      if (backup) await carryOut({ changes: [backup], notes: [] }, flags, io, once);

      const kept = await runMigration(migration, plan, {
        force: flags.force ?? false,
        read: () => pictureOf(target, io),
        carryOut: (stage, options) => carryOut(stage, flags, io, { ...options, onApplied }),
        settle() {
          io.err(`Waiting ${flags.settle / 1000} s for the entries to take effect.\n`);
          return sleep(flags.settle);
        },
        onOpened(effects) {
          report.changedByEks = effects.map(({ principal }) => principal);
          io.err(describeOpening(plan, effects));
        },
      });
      report.kept = kept;
      const but = report.changedByEks.length > 0 ? ", but for EKS's own entries above" : '';
      const left = kept.length > 0 ? ` aws-auth keeps ${counted(kept.length, 'row')}.` : '';
      io.err(`Read again and compared: nobody has gained or lost${but}.${left}\n`);
    }
    await presentPlan(shown, flags, io, apply, report);
  });
}

function requireEks(target: AccessTarget): asserts target is Migration['target'] {
  const { eks, eksFault } = target;
  if (eksFault) {
    const message = `${eksFault.message} (eks:DescribeCluster)`;
    throw cannotPlan({ part: 'authentication-mode', message });
  }
  if (!eks) throw unsupported('only an EKS cluster has access entries to migrate to');
}

function notesOf({ before: { picture }, kept }: MigrationPlan): string[] {
  const mode = picture.cluster.authenticationMode;
  return [
    ...kept.map(({ place, subject, isLive, reason }) => {
      const row = subject && !reason.includes(subject) ? `${place} (${subject})` : place;
      return `${row} stays in aws-auth${isLive ? '' : ', and admits nobody'}: ${reason}.`;
    }),
    ...(mode === 'CONFIG_MAP' ? [CREATOR_NOTE] : []),
    ...(mode === 'API' ? ['The cluster ignores aws-auth, so none of its rows is migrated.'] : []),
    ...describeGaps(picture.gaps.filter(({ part }) => part !== 'creator')),
  ];
}

function describeOpening(plan: MigrationPlan, effects: readonly AccessChange[]): string {
  if (effects.length === 0) return '';
  const [, ...lines] = describeEffects({ ...plan, effects });
  const heading = 'EKS has made entries of its own, which differ from what could be seen before:';
  return asLines([heading, ...lines]);
}

function terraformNotes({ stages, before, after }: MigrationPlan): string[] {
  const hasNewAdmin = after
    .identities()
    .some((it) => it.policies?.length && before.identityOf(it.principal)?.mapping);
  return [
    before.picture.cluster.authenticationMode === 'CONFIG_MAP' &&
      'First set authentication_mode = "API_AND_CONFIG_MAP", which cannot be undone, and print this again.',
    hasNewAdmin &&
      "Terraform makes an admin's entry before its policy, and the admin has no rights in between. To avoid that, run `iamkube access migrate --approve`, and import with `iamkube access list -o terraform`.",
    stages.clear.length > 0 &&
      'Once this is applied, `iamkube access migrate --approve` compares it and cuts the rows.',
  ].filter((note) => note !== false);
}
