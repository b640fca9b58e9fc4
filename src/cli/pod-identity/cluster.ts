// Finds the EKS cluster that a `pod-identity` command is about.

import { findEksCluster } from '../../access/read/eks-cluster.js';
import type { AwsContext } from '../../aws/credentials/resolve.js';
import type { EksCluster } from '../../aws/eks.js';
import { codeOf, IamKubeError, messageOf } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import type { KubeClient } from '../../kube/client.js';
import type { WorkloadFixTarget } from '../../tools/explain/workload/fixes.js';
import type { ClusterConfig } from '../../workload/eksctl/cluster-config.js';
import { type EksTarget, withEksTarget } from '../../workload/pod-identity/eks-target.js';
import { withCluster } from '../audit/cluster.js';
import type { Io } from '../io.js';
import { awsFrom } from '../workload-roles/accounts.js';
import type { SetupFlags } from '../workload-roles/flags.js';
import { type PlanRun, runPlan } from '../workload-roles/run-plan.js';

/** Runs the plan that `define` describes. `fixTarget` aims printed commands at the same cluster. */
export async function runOnCluster(
  flags: SetupFlags,
  config: ClusterConfig | undefined,
  io: Io,
  define: (
    target: EksTarget,
    fixTarget: WorkloadFixTarget,
  ) => Pick<PlanRun, 'makePlan' | 'finish' | 'describe'>,
): Promise<void> {
  const { kubeconfig, context, profile } = flags;
  const aws = awsFrom(flags, config, io);
  const cluster = flags.cluster ?? config?.cluster;
  const found =
    cluster === undefined
      ? await withCluster(flags, io, (kube) => eksClusterOf(kube, aws))
      : undefined;
  return withEksTarget({ aws, env: io.env, kubeconfig, context, cluster, found }, (target) => {
    const { arn, region } = target.cluster;
    const kube = found || kubeconfig || context ? { kubeconfig, context } : { cluster };
    return runPlan(target, flags, io, {
      heading: `Cluster ${arn}`,
      report: { account: target.account, cluster: arn },
      ...define(target, { kube, aws: { profile, region } }),
    });
  });
}

async function eksClusterOf(kube: KubeClient, aws: AwsContext): Promise<EksCluster> {
  const { name } = kube.connection.context;
  const unknown = (why: string): IamKubeError =>
    new IamKubeError('pod-identity-needs-eks', `context ${quote(name)} ${why}`);
  const found = await findEksCluster(kube, { aws: () => aws }).catch((error: unknown) => {
    if (codeOf(error) !== 'eks-mode-unknown') throw error;
    throw unknown(`was not found in EKS: ${messageOf((error as Error).cause)}`);
  });
  if (!found) throw unknown('is not of an EKS cluster');
  return found;
}
