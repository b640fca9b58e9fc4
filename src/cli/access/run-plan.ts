// Reads the cluster, prints the plan and, with --approve, carries it out and reads it back.
import { describeGaps } from '../../access/model/gaps.js';
import type { AccessPicture } from '../../access/model/picture.js';
import { type AccessPlan, finishPlan, isUnsettled } from '../../access/plan/access-plan.js';
import { Draft } from '../../access/plan/draft.js';
import type { ReadOptions } from '../../access/read/picture.js';
import type { AccessTarget } from '../../access/read/target.js';
import { codeOf, IamKubeError, messageOf } from '../../core/error.js';
import { Plan } from '../../core/plan.js';
import { printable } from '../../core/quote.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import { carryOut, formatPlan } from '../plan.js';
import { asJson, terminalOf } from '../terminal.js';
import type { PlanFlags } from './flags.js';
import { describeCluster, describeEffects, describeRemainder, planReport } from './print.js';
import { pictureOf, withAccessTarget } from './target.js';
import { planAsTerraform } from './terraform.js';

export interface PlanRequest extends ReadOptions {
  /** Whether to say what is left of the principals' access. */
  readonly isRevocation?: boolean;
  /** Runs once. What it returns writes the changes into a draft, anew after each reading. */
  prepare(
    target: AccessTarget,
    picture: AccessPicture,
  ): Promise<(draft: Draft) => Promise<void> | void>;
}

export async function runPlan(flags: PlanFlags, io: Io, request: PlanRequest): Promise<void> {
  checkOutput(flags);
  const { progress } = terminalOf(io);
  await withAccessTarget(flags, io, async (target) => {
    const first = await pictureOf(target, io, request);
    const write = await progress('Asking IAM', request.prepare(target, first));
    async function planFor(picture: AccessPicture): Promise<AccessPlan> {
      const draft = new Draft(target, picture);
      await write(draft);
      return progress('Checking the plan', finishPlan(draft));
    }

    const plan = await planFor(first);
    const remainder = request.isRevocation ? describeRemainder(plan) : [];
    const unsaid = first.gaps.filter((gap) => !remainder.some((it) => it.includes(gap.message)));
    plan.notes.push(...remainder, ...describeGaps(unsaid));

    async function replan(done: ReadonlySet<string>): Promise<Plan> {
      try {
        const next = await planFor(await pictureOf(target, io, request));
        if (next.changes.some(({ summary }) => !done.has(summary))) refuseHazards(next, flags, io);
        return next;
      } catch (error) {
        // Whoever revokes their own access cannot read the result.
        if (codeOf(error) !== 'access-unknown' || done.size < plan.changes.length) throw error;
        io.err(`Every change was accepted, but not read back: ${printable(messageOf(error))}\n`);
        return new Plan();
      }
    }
    await presentPlan(plan, flags, io, (done) =>
      carryOut(plan, flags, io, {
        replan: () => replan(done),
        isUnsettled,
        onApplied: ({ summary }) => done.add(summary),
      }),
    );
  });
}

export function checkOutput({ approve, output }: PlanFlags): void {
  if (!approve || output !== 'terraform') return;
  throw usageError('with -o terraform it is Terraform that makes the changes; drop --approve');
}

/**
 * Prints a plan in the format that was asked for, around `apply`, which adds the summary of each
 * change that it makes to `done`. `more` has further fields for the JSON, and is read at the end.
 */
export async function presentPlan(
  plan: AccessPlan,
  flags: PlanFlags,
  io: Io,
  apply: (done: Set<string>) => Promise<void>,
  more: object = {},
): Promise<void> {
  if (flags.output === 'text') {
    io.out(formatPlan(describeCluster(plan.before.picture), plan, describeEffects(plan)));
  }
  if (flags.output === 'terraform') {
    for (const note of plan.notes) io.err(`Note: ${printable(note)}\n`);
    refuseHazards(plan, flags, io);
    return io.out(planAsTerraform(plan));
  }

  const done = new Set<string>();
  let isApplied = false;
  try {
    refuseHazards(plan, flags, io);
    await apply(done);
    isApplied = flags.approve ?? false;
  } catch (error) {
    const left = done.size > 0 ? plan.changes.filter(({ summary }) => !done.has(summary)) : [];
    for (const { summary } of left) io.err(`not done: ${printable(summary)}\n`);
    throw error;
  } finally {
    const report = { ...planReport(plan), ...more, done: [...done], applied: isApplied };
    if (flags.output === 'json') io.out(asJson(report));
  }
}

function refuseHazards({ hazards }: AccessPlan, { force }: PlanFlags, io: Io): void {
  const last = force ? undefined : hazards.at(-1);
  for (const hazard of hazards) {
    if (hazard !== last) io.err(`warning: ${printable(hazard.message)} [${hazard.code}]\n`);
  }
  if (last) throw new IamKubeError(last.code, `${last.message}; pass --force if you mean it`);
}
