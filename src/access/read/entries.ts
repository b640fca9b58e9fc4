// Reads an EKS cluster's access entries with their policies: two calls for each, and the list.
import {
  DescribeAccessEntryCommand,
  paginateListAccessEntries,
  paginateListAssociatedAccessPolicies,
} from '@aws-sdk/client-eks';
import type { EksCluster } from '../../aws/eks.js';
import type { EksApi } from '../../aws/eks-client.js';
import { present } from '../../aws/eks-client.js';
import { ifExists } from '../../aws/iam-client.js';
import { allPages } from '../../aws/replies.js';
import type { AccessEntry, AssociatedPolicy, AuthenticationMode } from '../model/picture.js';
import type { Gaps } from './gaps.js';

/** Modes only ever move away from aws-auth, so one that is not known here counts as `API`. */
export function modeOf({
  authenticationMode: mode = 'CONFIG_MAP',
}: EksCluster): AuthenticationMode {
  return mode === 'CONFIG_MAP' || mode === 'API_AND_CONFIG_MAP' ? mode : 'API';
}

export async function listEntryPrincipals({ cluster, client }: EksApi): Promise<string[]> {
  if (modeOf(cluster) === 'CONFIG_MAP') return [];
  const pages = paginateListAccessEntries({ client, pageSize: 100 }, { clusterName: cluster.name });
  return allPages(pages, (page) => present(page.accessEntries, 'the entries'));
}

/** An entry that cannot be read whole is left out, and has a gap. */
export async function readEntries(
  eks: EksApi,
  gaps: Gaps,
  only: (principalArn: string) => boolean = () => true,
): Promise<AccessEntry[]> {
  const part = 'access-entries';
  const principals = (await gaps.attempt({ part }, listEntryPrincipals(eks))) ?? [];
  // An entry that was deleted since it was listed leaves no gap.
  const read = (principalArn: string): Promise<AccessEntry | undefined> =>
    gaps.attempt({ part, principalArn }, ifExists(readEntry(eks, principalArn)));
  const entries = await Promise.all(principals.filter(only).map(read));
  return entries.filter((entry) => entry !== undefined);
}

async function readEntry({ cluster, client }: EksApi, principalArn: string): Promise<AccessEntry> {
  const input = { clusterName: cluster.name, principalArn };
  const reply = await client.send(new DescribeAccessEntryCommand(input));
  const entry = present(reply.accessEntry, 'the entry');
  const pages = paginateListAssociatedAccessPolicies({ client }, { ...input });
  const listed = await allPages(pages, (it) =>
    present(it.associatedAccessPolicies, 'the policies'),
  );
  const policies = listed.map(
    ({ policyArn = '', accessScope }): AssociatedPolicy => ({
      policyArn,
      ...(accessScope?.type === 'namespace' && { namespaces: accessScope.namespaces ?? [] }),
    }),
  );
  return {
    principalArn,
    type: entry.type ?? 'STANDARD',
    username: entry.username ?? '',
    groups: entry.kubernetesGroups ?? [],
    policies,
    createdAt: entry.createdAt?.toISOString(),
    tags: entry.tags,
  };
}
