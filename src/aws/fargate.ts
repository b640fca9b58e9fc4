// Which pods a cluster's Fargate profiles take.
import { DescribeFargateProfileCommand, paginateListFargateProfiles } from '@aws-sdk/client-eks';
import type { EksApi } from './eks-client.js';
import { present } from './eks-client.js';
import { ifExists } from './iam-client.js';
import { allPages } from './replies.js';

/** Its namespace, and the keys and values of its labels, may hold `*` and `?`. */
export interface FargateSelector {
  readonly profile: string;
  readonly namespace: string;
  readonly labels: Readonly<Record<string, string>>;
}

export async function fargateSelectors({
  cluster: { name: clusterName },
  client,
}: EksApi): Promise<FargateSelector[]> {
  const profiles = await allPages(
    paginateListFargateProfiles({ client }, { clusterName }),
    (page) => present(page.fargateProfileNames, 'the Fargate profiles'),
  );
  async function selectorsOf(profile: string): Promise<FargateSelector[]> {
    const command = new DescribeFargateProfileCommand({ clusterName, fargateProfileName: profile });
    const reply = await ifExists(client.send(command));
    const selectors = reply ? present(reply.fargateProfile, 'the Fargate profile').selectors : [];
    return (selectors ?? []).map(({ namespace = '*', labels = {} }) => ({
      profile,
      namespace,
      labels,
    }));
  }
  return (await Promise.all(profiles.map(selectorsOf))).flat();
}
