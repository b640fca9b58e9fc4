import { parsePrincipal } from '../../aws/arn.js';
import type { EksApi } from '../../aws/eks-client.js';
import { createEks } from '../../aws/eks-client.js';
import { IamKubeError } from '../../core/error.js';
import { type Target, type TargetOptions, withTarget } from '../setup/target.js';
import type { PodIdentityGrant } from './trustee.js';

/** A target that is known to EKS, with a client for its associations. */
export type EksTarget = Target & EksApi;

export function withEksTarget<T>(
  options: TargetOptions,
  work: (target: EksTarget) => Promise<T>,
): Promise<T> {
  return withTarget(options, async (target) => {
    const { cluster } = target;
    if (!cluster) throw new IamKubeError('internal', 'no EKS cluster was named');
    const client = createEks(options.aws, cluster.region);
    try {
      return await work({ ...target, cluster, client });
    } finally {
      client.destroy();
    }
  });
}

export function grantOf(
  { cluster }: EksTarget,
  { namespace, name, disableSessionTags }: Omit<PodIdentityGrant, 'clusterArn'>,
): PodIdentityGrant {
  return { namespace, name, clusterArn: cluster.arn, disableSessionTags };
}

/** Undefined for a role of another account. IAM would answer for its namesake in this one. */
export function ownRoleName({ partition, account }: Target, arn: string): string | undefined {
  const role = parsePrincipal(arn);
  const isOwn = role?.type === 'role' && role.partition === partition && role.account === account;
  return isOwn ? role.name : undefined;
}
