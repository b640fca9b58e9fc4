// The end of `create` and `migrate`: which pods get their role now, and how to restart the others.
import type { JsonObject } from '../../core/json.js';
import { templateFix, type WorkloadFixTarget } from '../../tools/explain/workload/fixes.js';
import { awaitInjection } from '../../workload/pod-identity/injection.js';
import { keyOf, type ServiceAccountName } from '../../workload/setup/names.js';
import type { Target } from '../../workload/setup/target.js';
import type { Io } from '../io.js';
import { asLines } from '../terminal.js';
import type { SetupFlags } from '../workload-roles/flags.js';
import { withProgress } from '../workload-roles/run-plan.js';

export interface WaitFlags extends SetupFlags {
  wait: boolean;
}

/** Prints the text form, and returns the keys for `-o json`. */
export async function reportRestarts(
  target: Target,
  accounts: readonly ServiceAccountName[],
  { flags, fixTarget }: { flags: WaitFlags; fixTarget: WorkloadFixTarget },
  io: Io,
): Promise<JsonObject> {
  if (!flags.wait) return {};
  const found = await withProgress(target, io, 'Waiting for new pods to be injected', () =>
    awaitInjection(target, accounts, flags.timeout),
  );
  const injection = found.map((it) => ({
    ...it,
    restart: it.restart.map((stale) => ({
      ...stale,
      command: templateFix(fixTarget, it.namespace, stale.controller, { kind: 'restart' }),
    })),
  }));

  const lines = injection.flatMap(({ injected, restart, unknown, ...account }) => [
    ...(injected ? [`New pods of ${keyOf(account)} get Pod Identity.`] : []),
    ...unknown.map((what) => `Unknown for ${keyOf(account)}: ${what}`),
    ...restart.flatMap(({ pods, command }) => {
      const stale = `Made without it, in ${account.namespace}: ${pods.join(', ')}.`;
      // Deleting a pod that has no controller, or that of a Job, could lose work.
      return command
        ? [`${stale} Restart with:`, `    ${command}`]
        : [`${stale} Make these again.`];
    }),
  ]);
  if (flags.output === 'text') io.out(asLines(lines));
  return { injection };
}
