import { Limiter } from '../../core/limiter.js';
import { WorkloadPlan } from '../output/resources.js';
import type { Target } from './target.js';

/** The AWS clients bound their own calls. This also bounds those to the cluster. */
const MAX_AT_ONCE = 32;

/**
 * Plans many items at once, and adds their parts to `plan` in the order of the items. After a
 * failure no further item starts, and the fault of the earliest item is thrown.
 */
export async function planEach<T, R>(
  plan: WorkloadPlan,
  { progress }: Pick<Target, 'progress'>,
  items: readonly T[],
  planOne: (part: WorkloadPlan, item: T) => Promise<R>,
): Promise<R[]> {
  const limiter = Limiter.queueing(MAX_AT_ONCE);
  let failure: { error: unknown } | undefined;
  progress.total += items.length;
  const outcomes = await Promise.allSettled(
    items.map((item) =>
      limiter.run(async () => {
        if (failure) throw failure.error;
        const part = new WorkloadPlan();
        const result = await planOne(part, item).catch((error: unknown) => {
          failure ??= { error };
          throw error;
        });
        progress.done++;
        return { part, result };
      }),
    ),
  );

  // Several items may ask for the same change, such as their namespace.
  const summaries = new Set(plan.changes.map(({ summary }) => summary));
  return outcomes.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    const { part, result } = outcome.value;
    for (const change of part.changes) {
      if (!summaries.has(change.summary)) plan.changes.push(change);
      summaries.add(change.summary);
    }
    plan.notes.push(...part.notes);
    plan.resources.push(...part.resources);
    return result;
  });
}
