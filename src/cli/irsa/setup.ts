// The part of `irsa associate`, `create` and `delete` that loads the AWS SDK.
import type { ClusterConfig } from '../../workload/eksctl/cluster-config.js';
import { wellKnownFromFlag } from '../../workload/eksctl/role-settings.js';
import {
  serviceAccountFromFlags,
  serviceAccountsIn,
} from '../../workload/eksctl/service-accounts.js';
import { DEFAULT_SETTINGS } from '../../workload/irsa/settings.js';
import type { AccountOptions } from '../../workload/irsa/setup/account.js';
import { planAssociate } from '../../workload/irsa/setup/associate.js';
import { planCreate } from '../../workload/irsa/setup/create.js';
import { planDelete } from '../../workload/irsa/setup/delete.js';
import type { WorkloadPlan } from '../../workload/output/resources.js';
import { type Target, withTarget } from '../../workload/setup/target.js';
import type { Io } from '../io.js';
import { awsFrom, configFrom, deletionFrom, specsFrom } from '../workload-roles/accounts.js';
import {
  type AccountFlags,
  type DeleteFlags,
  isExport,
  type RoleFlags,
  type SetupFlags,
} from '../workload-roles/flags.js';
import { runPlan } from '../workload-roles/run-plan.js';

type AssociateFlags = SetupFlags & { audience?: string[]; thumbprint?: string[] };
type CreateFlags = AccountFlags & RoleFlags & AccountOptions & { subjectPattern?: string };

export function runAssociate(flags: AssociateFlags, io: Io): Promise<void> {
  const { audience: audiences = [DEFAULT_SETTINGS.audience], thumbprint: thumbprints = [] } = flags;
  const provider = { audiences, thumbprints };
  return run(flags, configFrom(flags), io, (target) => planAssociate(target, provider));
}

export function runCreate(name: string | undefined, flags: CreateFlags, io: Io): Promise<void> {
  const config = configFrom(flags);
  const specsIn = specsFrom(name, flags, config, {
    inFile: serviceAccountsIn,
    fromFlags: (metadata) =>
      serviceAccountFromFlags({
        metadata,
        roleOnly: `${!!flags.roleOnly}`,
        attachPolicyARNs: flags.attachPolicyArn,
        wellKnownPolicies: wellKnownFromFlag(flags.wellKnownPolicies),
        attachRoleARN: flags.attachRoleArn,
        roleName: flags.roleName,
        permissionsBoundary: flags.permissionsBoundary,
        subjectPattern: flags.subjectPattern,
        tags: flags.tags,
      }),
  });
  // An export overwrites nothing, so it may be about any account.
  const options = isExport(flags) ? { ...flags, overrideExistingServiceaccounts: true } : flags;
  return run(flags, config, io, (target) => {
    const specs = specsIn(target).map((it) => ({ ...it, roleOnly: flags.roleOnly || it.roleOnly }));
    return planCreate(target, specs, options);
  });
}

export function runDelete(
  name: string | undefined,
  flags: DeleteFlags & { annotationPrefix: string },
  io: Io,
): Promise<void> {
  const config = configFrom(flags);
  const deletion = deletionFrom(name, flags, config, serviceAccountsIn);
  return run(flags, config, io, (target) => planDelete(target, deletion, flags.annotationPrefix));
}

function run(
  flags: SetupFlags,
  config: ClusterConfig | undefined,
  io: Io,
  makePlan: (target: Target) => Promise<WorkloadPlan>,
): Promise<void> {
  const { kubeconfig, context } = flags;
  const aws = awsFrom(flags, config, io);
  const cluster = flags.issuer === undefined ? (flags.cluster ?? config?.cluster) : undefined;
  const options = { aws, env: io.env, cluster, issuer: flags.issuer, kubeconfig, context };
  return withTarget(options, (target) => {
    const { account, issuer, providerArn } = target;
    return runPlan(target, flags, io, {
      heading: `Account ${account}, issuer ${issuer}`,
      report: { account, issuer, providerArn },
      makePlan: () => makePlan(target),
    });
  });
}
