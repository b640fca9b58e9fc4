// The cluster entries of a fleet. They are named by ARN, as the AWS CLI names its own, and shared.
import type { EksCluster } from '../../../aws/eks.js';
import type { KubeCluster } from '../../../kube/kubeconfig/schema.js';
import { clusterFor } from '../entries.js';
import { connectsAlike, firstUsable } from '../update.js';
import { isMarked, withMark } from './marks.js';
import type { EntryOf, MergedList } from './merged.js';

/** Whether an entry has the address and the CA that the cluster has now. */
export function isUpToDate(entry: KubeCluster, cluster: EksCluster): boolean {
  return (
    entry.server === cluster.endpoint &&
    entry['certificate-authority-data'] === (cluster.certificateAuthorityData ?? '')
  );
}

/**
 * The name of an entry that leads to the cluster. One is added if the edited file has none, since
 * an entry in another file may not be refreshed.
 */
export function clusterEntryFor(
  cluster: EksCluster,
  entries: MergedList<'clusters'>,
  proxyUrl: string | undefined,
): string {
  const wanted = clusterFor(cluster, proxyUrl);
  const fits = (entry: EntryOf<'clusters'> | undefined): boolean =>
    entries.canEdit(entry) &&
    connectsAlike(entry.cluster, wanted) &&
    isUpToDate(entry.cluster ?? {}, cluster);
  const name = firstUsable(cluster.arn, (it) => entries.isFree(it) || fits(entries.get(it)));
  if (entries.isFree(name)) {
    entries.add({ name: entries.claim(name), cluster: { ...wanted, extensions: withMark() } });
  }
  return name;
}

/**
 * Brings an entry up to date, and says what changed. Only an entry of ours follows a cluster to a
 * new address: another's may be a tunnel's. A way of checking the server that is not a CA of the
 * entry's own was chosen by hand, and stays.
 */
export function refreshCluster(entry: KubeCluster, cluster: EksCluster): string | undefined {
  const { server, 'certificate-authority-data': ca } = clusterFor(cluster);
  if (!entry['certificate-authority-data'] || !ca) return undefined;
  const isOurs = isMarked(entry);
  const hasMoved = isOurs && !entry['tls-server-name'] && entry.server !== server;
  if (hasMoved) entry.server = server;
  if (!isOurs && entry.server !== server) return undefined;
  const hasNewCa = entry['certificate-authority-data'] !== ca;
  entry['certificate-authority-data'] = ca;
  return [hasMoved && 'address', hasNewCa && 'CA'].filter(Boolean).join(' and ') || undefined;
}
