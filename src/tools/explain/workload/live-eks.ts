import type { AccessTarget } from '../../../access/read/target.js';
import { agentAddonStatus, listAssociations, readAssociations } from '../../../aws/pod-identity.js';
import { codeOf, IamKubeError, messageOf } from '../../../core/error.js';
import type { KubeObject } from '../../../kube/types.js';
import { AGENT_QUERY, listNodes } from '../../../workload/pod-identity/nodes.js';
import { type EksEvidence, NoEvidence } from './evidence.js';

/** Undefined for a cluster that is not EKS's. */
export async function liveEks(target: Promise<AccessTarget>): Promise<EksEvidence | undefined> {
  const { kube, eks: api, eksFault } = await target.catch(cannotAsk);
  if (eksFault) cannotAsk(eksFault);
  if (!api) return undefined;
  return {
    cluster: api.cluster,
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
