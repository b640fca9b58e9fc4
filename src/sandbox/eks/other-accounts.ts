// Further accounts of the organization. Each has permission sets and clusters, and no IAM of its own.
import { hash } from 'node:crypto';
import { ACCESS_POLICIES, accessPolicyArn } from '../../access/model/policies.js';
import { isAccountId } from '../../aws/arn.js';
import { partitionOfRegion } from '../../aws/partitions.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import type { Directory } from '../iam/directory.js';
import type { Assignment } from '../identity-center/portal.js';
import { EksCluster, type EntrySeed } from './cluster.js';
import type { ControlPlane } from './shapes.js';

export interface OtherAccount {
  readonly accountId: string;
  readonly name: string;
  /** By permission set, the access policy that it has in each of the account's clusters, if any. */
  readonly permissionSets: Readonly<Record<string, keyof typeof ACCESS_POLICIES | null>>;
  readonly clusters: readonly OtherCluster[];
}

/** Unless it says otherwise, a cluster has the region, endpoint and CA of the sandbox's own. */
export interface OtherCluster
  extends Partial<Pick<ControlPlane, 'endpoint' | 'certificateAuthority'>> {
  readonly name: string;
  readonly region?: string;
}

export interface OpenAccount {
  readonly assignment: Assignment;
  readonly clusters: readonly { cluster: EksCluster; overrides: Partial<ControlPlane> }[];
}

export function clusterArnOf(
  { account, partition }: { account: string; partition: string },
  region: string,
  name: string,
): string {
  if (partitionOfRegion(region)?.id !== partition) {
    const message = `${quote(region)} is not a region of the partition ${partition}`;
    throw new IamKubeError('usage', message);
  }
  if (!/^[\da-z][\w-]{0,99}$/i.test(name)) {
    throw new IamKubeError('usage', `${quote(name)} is not the name of an EKS cluster`);
  }
  return `arn:${partition}:eks:${region}:${account}:cluster/${name}`;
}

/** `directory` is that of the sandbox's own account, to which every foreign role exists. */
export function openAccount(
  { accountId, name, permissionSets, clusters }: OtherAccount,
  directory: Directory,
  defaultRegion: string,
): OpenAccount {
  const { account: own, partition } = directory.account;
  if (!isAccountId(accountId) || accountId === own) {
    throw new IamKubeError('usage', `${quote(accountId)} is not the ID of another account`);
  }
  const roles = Object.keys(permissionSets).map((permissionSet) => {
    const suffix = hash('sha256', `${accountId} ${permissionSet}`).slice(0, 16);
    return { permissionSet, roleName: `AWSReservedSSO_${permissionSet}_${suffix}` };
  });
  const accessEntries = roles.flatMap(({ permissionSet, roleName }): EntrySeed[] => {
    const policy = permissionSets[permissionSet];
    if (!policy) return [];
    const principalArn = `arn:${partition}:iam::${accountId}:role/aws-reserved/sso.amazonaws.com/${roleName}`;
    const policyArn = accessPolicyArn(partition, ACCESS_POLICIES[policy].name);
    return [{ principalArn, policies: [{ policyArn }] }];
  });
  const seed = { authenticationMode: 'API', accessEntries } as const;
  return {
    assignment: { accountId, accountName: name, roles },
    clusters: clusters.map(({ name: clusterName, region = defaultRegion, ...overrides }) => {
      const arn = clusterArnOf({ account: accountId, partition }, region, clusterName);
      return { cluster: new EksCluster(arn, seed, directory, () => 0), overrides };
    }),
  };
}
