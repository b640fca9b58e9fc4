import type { Launch } from './exec-command.js';
import type { Provider } from './plugin/service.js';
import { openSession, type Session } from './session.js';
import { settingsBlock, settingsOf } from './settings.js';
import { cluster } from './sources/cluster.js';
import { clusterAuth } from './sources/cluster-auth.js';
import { clusterExec } from './sources/cluster-exec.js';

export function createProvider(launch: Launch): Provider<Session> {
  return {
    settings: settingsBlock,
    configure: (config) => openSession(settingsOf(config), launch.env),
    dataSources: {
      iamkube_eks_cluster: cluster,
      iamkube_eks_cluster_auth: clusterAuth,
      iamkube_eks_cluster_exec: clusterExec(launch),
    },
    ephemeralResources: { iamkube_eks_cluster_auth: clusterAuth },
  };
}
