import { type EksLookup, findEksCluster } from '../../../access/read/eks-cluster.js';
import type { EksCluster } from '../../../aws/eks.js';
import { createEks } from '../../../aws/eks-client.js';
import { agentAddonStatus, listAssociations, readAssociations } from '../../../aws/pod-identity.js';
import { codeOf, IamKubeError, messageOf } from '../../../core/error.js';
import type { Parts } from '../../../http/server/parts.js';
import type { KubeClient } from '../../../kube/client.js';
import type { KubeObject } from '../../../kube/types.js';
import { AGENT_QUERY, listNodes } from '../../../workload/pod-identity/nodes.js';
import { type EksEvidence, NoEvidence } from './evidence.js';

/** `known` is the cluster, if the caller has already had it described. */
export async function liveEks(
  kube: KubeClient,
  lookup: EksLookup,
  parts: Parts,
  known?: EksCluster,
): Promise<EksEvidence | undefined> {
  const cluster = known ?? (await findEksCluster(kube, lookup).catch(cannotAsk));
  if (!cluster) return undefined;
  const api = { cluster, client: createEks(lookup.aws(), cluster.region) };
  parts.own({ close: () => api.client.destroy() });
  return {
    cluster,
    async association({ namespace, name }) {
      const filter = { namespace, serviceAccount: name };
      return (await readAssociations(api, filter).catch(cannotAsk))[0];
    },
    associations: () => listAssociations(api),
    nodes: () => listNodes(kube),
    agentPods: () => kube.list('/api/v1/pods', { query: AGENT_QUERY }),
    async agentInstallation() {
      const [set] = await kube.list<KubeObject>('/apis/apps/v1/daemonsets', { query: AGENT_QUERY });
      if (set) return `its DaemonSet is ${set.metadata.namespace}/${set.metadata.name}`;
      const status = await agentAddonStatus(api).catch(cannotAsk);
      return status && `its add-on is ${status}`;
    },
  };
}

/** That EKS will not answer us says nothing about the workload. */
function cannotAsk(error: unknown): never {
  if (!(error instanceof IamKubeError)) throw error;
  const cause = error.code === 'eks-mode-unknown' ? error.cause : error;
  const hint = codeOf(cause) === 'usage' ? '; pass --cluster' : '';
  throw new NoEvidence(`cannot ask EKS: ${messageOf(cause)}${hint}`);
}
