import { associationsIn } from '../../workload/eksctl/associations.js';
import { planDelete } from '../../workload/pod-identity/delete.js';
import type { Io } from '../io.js';
import { configFrom, deletionFrom } from '../workload-roles/accounts.js';
import type { DeleteFlags } from '../workload-roles/flags.js';
import { runOnCluster } from './cluster.js';

export function runDelete(name: string | undefined, flags: DeleteFlags, io: Io): Promise<void> {
  const config = configFrom(flags);
  const deletion = deletionFrom(name, flags, config, associationsIn);
  return runOnCluster(flags, config, io, (target) => ({
    makePlan: () => planDelete(target, deletion),
  }));
}
