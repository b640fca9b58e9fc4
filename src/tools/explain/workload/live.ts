import type { IAMClient } from '@aws-sdk/client-iam';
import { parseArn, parsePrincipal } from '../../../aws/arn.js';
import type { AwsContext } from '../../../aws/credentials/resolve.js';
import {
  attachedPolicyArns,
  getProvider,
  getRole,
  inlinePolicyNames,
  providerArns,
} from '../../../aws/iam.js';
import { callerAccount, createIam } from '../../../aws/iam-client.js';
import { simulatePolicy, simulateRole } from '../../../aws/iam-simulation.js';
import type { Parts } from '../../../core/parts.js';
import { hasStatus, type KubeClient } from '../../../kube/client.js';
import { apiPath } from '../../../kube/path.js';
import type { ConfigMap } from '../../../kube/types.js';
import { fetchIssuerKeys, type Get } from '../../../pki/issuer.js';
import { loadDocuments } from '../../../workload/irsa/discovery/sources.js';
import { admitTrialPod, controllerOf, podsOf, podsPath } from '../../../workload/live-pods.js';
import { serviceAccountPath } from '../../../workload/setup/service-account.js';
import { issuerOfCluster } from '../../../workload/setup/target.js';
import { checkTrust } from '../../../workload/setup/trust-change.js';
import { reasonOf } from '../step.js';
import { type ClusterEvidence, type IamEvidence, NoEvidence } from './evidence.js';

export function liveCluster(kube: KubeClient, get: Get): ClusterEvidence {
  return {
    serviceAccount: (account) => kube.get(serviceAccountPath(account)),
    pod: (namespace, name) => kube.get(podsPath(namespace) + apiPath`/${name}`),
    controllerOf: (pod) => controllerOf(kube, pod),
    pods: (account) => podsOf(kube, account),
    configMapData: async (namespace, name) =>
      (await kube.get<ConfigMap>(apiPath`/api/v1/namespaces/${namespace}/configmaps/${name}`))
        ?.data,
    async trialPod(account) {
      try {
        return await admitTrialPod(kube, account);
      } catch (error) {
        // An admission policy may refuse the trial pod for its image or labels, and still admit real pods.
        if (!hasStatus(error, 400, 422)) throw error;
        throw new NoEvidence(`the cluster would not admit a trial pod: ${error.message}`);
      }
    },
    issuer: () => issuerOfCluster(kube),
    async keyIds() {
      const documents = await loadDocuments({ cluster: kube });
      return documents['keys.json'].keys.map(({ kid }) => `${kid}`);
    },
    async publishedKeyIds(issuer) {
      const keys = await fetchIssuerKeys(issuer, get);
      return keys.flatMap(({ kid }) => kid ?? []);
    },
  };
}

/** Connects on first use. Without AWS credentials, the checks of the cluster still run. */
export function liveIam(
  resolve: () => AwsContext,
  parts: Parts,
  profileFlag = '--profile',
): IamEvidence {
  let session: Promise<{ iam: IAMClient; account: string }> | undefined;

  async function connect(): Promise<{ iam: IAMClient; account: string }> {
    try {
      const aws = resolve();
      const iam = createIam(aws);
      parts.own({ close: () => iam.destroy() });
      return { iam, ...(await callerAccount(aws)) };
    } catch (error) {
      throw new NoEvidence(`cannot read IAM: ${reasonOf(error).message}`);
    }
  }

  // IAM looks a role up by its name alone, and would answer with a role of that name in the wrong account.
  async function iamOf(arn: string): Promise<IAMClient> {
    session ??= connect();
    const { iam, account } = await session;
    const owner = parseArn(arn)?.account;
    if (owner === account) return iam;
    throw new NoEvidence(
      `it is in account ${owner}, and these credentials are for ${account}; pass ${profileFlag}`,
    );
  }

  const nameOf = (arn: string): string => parsePrincipal(arn)?.name ?? '';
  return {
    role: async (arn) => getRole(await iamOf(arn), nameOf(arn)),
    provider: async (arn) => getProvider(await iamOf(arn), arn),
    providersInAccountOf: async (arn) => providerArns(await iamOf(arn)),
    permissions: {
      async policyNames(arn) {
        const iam = await iamOf(arn);
        const [attached, inline] = await Promise.all([
          attachedPolicyArns(iam, nameOf(arn)),
          inlinePolicyNames(iam, nameOf(arn)),
        ]);
        return [...attached.map((it) => it.slice(it.lastIndexOf('/') + 1)), ...inline];
      },
      checkTrustFits: async (arn, trustee, policy) =>
        checkTrust({ iam: await iamOf(arn) }, trustee, nameOf(arn), policy),
      simulateRole: async (arn, request) => simulateRole(await iamOf(arn), arn, request),
      simulatePolicy: async (arn, policy, request) =>
        simulatePolicy(await iamOf(arn), policy, request),
    },
  };
}
