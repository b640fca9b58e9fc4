// Printing a plan and carrying it out, for every command that takes --approve.
import { type ConvergeOptions, converge, type Plan, type PlannedChange } from '../core/plan.js';
import { printable } from '../core/quote.js';
import type { Io } from './io.js';
import { asLines } from './terminal.js';

const MARKS = { create: '+', update: '~', delete: '-' };

/** `effects` are lines that say what the changes lead to. */
export function formatPlan(heading: string, plan: Plan, effects: readonly string[] = []): string {
  const linesOf = ({ action, summary, details = [] }: PlannedChange): string[] => [
    `${MARKS[action]} ${summary}`,
    ...details.map((detail) => `    ${detail}`),
  ];
  return asLines([
    heading,
    ...(plan.changes.length > 0 ? plan.changes.flatMap(linesOf) : ['Nothing to change.']),
    ...effects,
    ...plan.notes.map((note) => `Note: ${note}`),
  ]);
}

/** Applies the plan if it is approved. Each change is reported once made, so a failure hides none. */
export async function carryOut(
  plan: Plan,
  flags: { approve?: boolean; timeout: number },
  io: Io,
  options: Pick<ConvergeOptions, 'replan' | 'isUnsettled'> &
    Partial<Pick<ConvergeOptions, 'onApplied'>>,
): Promise<void> {
  if (flags.approve) {
    const onApplied = (change: PlannedChange): void => {
      io.err(`done: ${printable(change.summary)}\n`);
      options.onApplied?.(change);
    };
    await converge(plan, { ...options, timeoutMs: flags.timeout, onApplied });
  } else if (plan.changes.length > 0) {
    io.err('Nothing was changed. Run it again with --approve to apply this plan.\n');
  }
}
