// Trust: `--prune` deletes what `isGone` names. So a cluster is gone only if every page of its
// region's listing was read and lacks it. A failure costs one account, region or cluster, not the rest.
import { DescribeClusterCommand, type EKSClient, paginateListClusters } from '@aws-sdk/client-eks';
import { parseArn } from '../../../aws/arn.js';
import { type EksCluster, eksClusterOf } from '../../../aws/eks.js';
import { createEks, present } from '../../../aws/eks-client.js';
import { awsCodeOf } from '../../../aws/iam-client.js';
import { createPacer } from '../../../aws/pacing.js';
import { allPages } from '../../../aws/replies.js';
import { codeOf, IamKubeError } from '../../../core/error.js';
import { quote } from '../../../core/quote.js';
import { whyNotReady } from '../entries.js';
import {
  type AccountSource,
  type Fleet,
  type FleetAccount,
  type FoundCluster,
  failureIn,
} from './model.js';

export interface Tally {
  accountsRead: number;
  clusters: number;
}

/** Lists and describes every cluster. `tally` is kept up to date meanwhile. */
export async function discoverFleet(
  source: AccountSource,
  regions: readonly string[] | undefined,
  tally: Tally,
): Promise<Fleet> {
  const clusters: FoundCluster[] = [];
  const failures: IamKubeError[] = [];
  const notes: string[] = [];
  /** The names that the complete listings gave, by account and region. */
  const listings = new Map<string, Set<string>>();
  const searched = new Set<string>();
  const paced = createPacer();

  async function readRegion(account: FleetAccount, region: string): Promise<void> {
    searched.add(region);
    const place = `${account.label} in ${region}`;
    const clients = account.identities.map(({ aws }) => createEks(aws, region));
    const readCluster = async (name: string): Promise<void> => {
      try {
        const cluster = await askInTurn(clients, (client) => describe(client, name));
        const fault = whyNotReady(cluster);
        if (fault) notes.push(`skipped the cluster ${quote(name)} of ${place}: ${fault}`);
        else tally.clusters = clusters.push({ account, cluster });
      } catch (error) {
        // It was deleted a moment ago. The next run prunes it.
        if (awsCodeOf(error) === 'ResourceNotFound') return;
        failures.push(failureIn(`the cluster ${quote(name)} of ${place}`, error));
      }
    };
    try {
      const names = await askInTurn(clients, listNames);
      const key = `${account.id}/${region}`;
      listings.set(key, new Set([...(listings.get(key) ?? []), ...names]));
      await Promise.all([...names].map(readCluster));
    } catch (error) {
      failures.push(failureIn(place, error));
    } finally {
      for (const client of clients) client.destroy();
    }
  }

  async function readAccount(open: AccountSource['accounts'][number]): Promise<void> {
    try {
      const account = await open();
      await Promise.all(account?.regions.map((region) => readRegion(account, region)) ?? []);
    } catch (error) {
      if (!(error instanceof IamKubeError)) throw error;
      failures.push(error);
    }
    tally.accountsRead++;
  }

  await Promise.all(source.accounts.map((open) => paced('account', () => readAccount(open))));
  return {
    clusters,
    regions: regions ?? [...searched].sort(),
    failures: failures.sort((a, b) => a.message.localeCompare(b.message)),
    notes: [...source.notes(), ...notes.sort()],
    isGone(clusterArn, signIn) {
      const { account = '', region = '', resource = '' } = parseArn(clusterArn) ?? {};
      const status = source.statusOf(signIn, account);
      if (status !== 'present') return status === 'gone' && !!regions?.includes(region);
      return listings.get(`${account}/${region}`)?.has(resource.replace('cluster/', '')) === false;
    },
  };
}

/** A person's first role may be one for billing, say, that EKS refuses. */
async function askInTurn<T>(
  clients: readonly EKSClient[],
  ask: (client: EKSClient) => Promise<T>,
): Promise<T> {
  let refusal: unknown;
  for (const client of clients) {
    try {
      return await ask(client);
    } catch (error) {
      if (awsCodeOf(error) !== 'AccessDenied' && codeOf(error) !== 'sso-request-failed')
        throw error;
      refusal ??= error;
    }
  }
  throw refusal;
}

async function listNames(client: EKSClient): Promise<Set<string>> {
  const pages = paginateListClusters({ client, pageSize: 100 }, {});
  return new Set(await allPages(pages, (page) => present(page.clusters, 'clusters')));
}

async function describe(client: EKSClient, name: string): Promise<EksCluster> {
  const { cluster } = await client.send(new DescribeClusterCommand({ name }));
  return eksClusterOf(name, cluster);
}
