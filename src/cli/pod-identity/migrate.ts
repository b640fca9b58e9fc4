import type { ClusterConfig } from '../../workload/eksctl/cluster-config.js';
import { serviceAccountsIn } from '../../workload/eksctl/service-accounts.js';
import type { Selection } from '../../workload/pod-identity/migrate/candidates.js';
import { type MigrationPlan, planMigration } from '../../workload/pod-identity/migrate/plan.js';
import type { Filters } from '../../workload/setup/filter.js';
import { keyOf } from '../../workload/setup/names.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import { chosenEntries, configFrom, parseAccount } from '../workload-roles/accounts.js';
import { isExport } from '../workload-roles/flags.js';
import { runOnCluster } from './cluster.js';
import { reportRestarts, type WaitFlags } from './restarts.js';

interface MigrateFlags extends WaitFlags, Filters {
  namespace?: string;
  all?: boolean;
  settle: number;
}

export async function runMigrate(names: string[], flags: MigrateFlags, io: Io): Promise<void> {
  const config = configFrom(flags);
  const selection = selectionFrom(names, flags, config);
  let approved: MigrationPlan | undefined;
  const accountsAt = (...stages: string[]): MigrationPlan['accounts'] =>
    approved?.accounts.filter(({ stage }) => stages.includes(stage)) ?? [];

  await runOnCluster(flags, config, io, (target, fixTarget) => ({
    async makePlan() {
      const options = { selection, settleMs: flags.settle, isExport: isExport(flags), approved };
      const plan = await planMigration(target, options);
      approved ??= plan;
      return plan;
    },
    describe: () => ({ accounts: approved?.accounts }),
    finish: () =>
      reportRestarts(target, accountsAt('associate', 'waiting'), { flags, fixTarget }, io),
  }));
  // A search is expected to find accounts that cannot move. One that was named is a refusal.
  if (names.length > 0 && accountsAt('skipped').length > 0) io.setExitCode(1);
}

function selectionFrom(names: string[], flags: MigrateFlags, config?: ClusterConfig): Selection {
  const { namespace, all, include, exclude } = flags;
  if (config) return { accounts: chosenEntries(names[0], flags, config, serviceAccountsIn) };
  if (names.length > 0) {
    if (all || include || exclude) {
      throw usageError('names do not go with --all, --include or --exclude');
    }
    const accounts = names.map((name) => parseAccount(name, namespace));
    return { accounts: [...new Map(accounts.map((it) => [keyOf(it), it])).values()] };
  }
  if (all || include || namespace) return { namespace, filters: flags };
  throw usageError('name ServiceAccounts, or pass --namespace, --include, --config-file or --all');
}
