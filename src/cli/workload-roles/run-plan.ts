import type { JsonObject } from '../../core/json.js';
import type { WorkloadPlan } from '../../workload/output/resources.js';
import type { Target } from '../../workload/setup/target.js';
import { isUnsettled } from '../../workload/setup/unsettled.js';
import type { Io } from '../io.js';
import { carryOut, formatPlan } from '../plan.js';
import { asJson, terminalOf } from '../terminal.js';
import { exportPlan } from './export-plan.js';
import { isExport, type SetupFlags } from './flags.js';

export interface PlanRun {
  readonly heading: string;
  /** The first keys of `-o json`. */
  readonly report: JsonObject;
  makePlan(): Promise<WorkloadPlan>;
  /** Keys of `-o json` that planning has found. */
  describe?(): JsonObject;
  /** Runs once an approved plan has been carried out. Returns further keys of `-o json`. */
  finish?(): Promise<JsonObject>;
}

/** Prints the plan in the chosen form and, with --approve, carries it out. */
export async function runPlan(
  target: Target,
  flags: SetupFlags,
  io: Io,
  { heading, report, makePlan, describe, finish }: PlanRun,
): Promise<void> {
  const plan = await withProgress(target, io, 'Planning', makePlan);
  if (isExport(flags)) return exportPlan(plan, target.iam, flags.output, io);
  if (flags.output === 'text') io.out(formatPlan(heading, plan));
  const replan = (): Promise<WorkloadPlan> => withProgress(target, io, 'Reading back', makePlan);
  await carryOut(plan, flags, io, { replan, isUnsettled });
  const applied = flags.approve ?? false;
  const outcome = applied ? await finish?.() : undefined;
  if (flags.output === 'json') {
    const { changes, notes } = plan;
    const whole = { ...report, ...describe?.(), changes, notes, applied, ...outcome };
    io.out(asJson(whole));
  }
}

/** Shows on a terminal how far the reading has come. */
export function withProgress<T>(
  { progress }: Target,
  io: Io,
  label: string,
  work: () => Promise<T>,
): Promise<T> {
  Object.assign(progress, { done: 0, total: 0 });
  const counted = (): string =>
    progress.total > 1 ? `${label}: ${progress.done} of ${progress.total} read` : label;
  return terminalOf(io).progress(counted, work());
}
