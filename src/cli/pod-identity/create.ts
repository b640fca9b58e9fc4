import { associationFromFlags, associationsIn } from '../../workload/eksctl/associations.js';
import { wellKnownFromFlag } from '../../workload/eksctl/role-settings.js';
import { type CreateOptions, planCreate } from '../../workload/pod-identity/create.js';
import type { Io } from '../io.js';
import { configFrom, specsFrom } from '../workload-roles/accounts.js';
import { type AccountFlags, isExport, type RoleFlags } from '../workload-roles/flags.js';
import { runOnCluster } from './cluster.js';
import { reportRestarts, type WaitFlags } from './restarts.js';

interface CreateFlags
  extends AccountFlags,
    RoleFlags,
    WaitFlags,
    Pick<CreateOptions, 'overrideExistingServiceaccounts'> {
  targetRoleArn?: string;
  disableSessionTags?: boolean;
  policy?: string;
  createServiceAccount?: boolean;
}

export function runCreate(name: string | undefined, flags: CreateFlags, io: Io): Promise<void> {
  const config = configFrom(flags);
  const specsIn = specsFrom(name, flags, config, {
    inFile: associationsIn,
    fromFlags: (account) =>
      associationFromFlags({
        namespace: account.namespace,
        serviceAccountName: account.name,
        createServiceAccount: `${flags.createServiceAccount ?? true}`,
        roleARN: flags.attachRoleArn,
        roleName: flags.roleName,
        permissionPolicyARNs: flags.attachPolicyArn,
        wellKnownPolicies: wellKnownFromFlag(flags.wellKnownPolicies),
        permissionsBoundaryARN: flags.permissionsBoundary,
        targetRoleARN: flags.targetRoleArn,
        disableSessionTags: `${!!flags.disableSessionTags}`,
        policy: flags.policy,
        tags: flags.tags,
      }),
  });
  // An export overwrites nothing, so it may be about any account.
  const options = isExport(flags) ? { ...flags, overrideExistingServiceaccounts: true } : flags;
  return runOnCluster(flags, config, io, (target, fixTarget) => {
    const specs = specsIn(target);
    return {
      makePlan: () => planCreate(target, specs, options),
      finish: () => reportRestarts(target, flags.roleOnly ? [] : specs, { flags, fixTarget }, io),
    };
  });
}
