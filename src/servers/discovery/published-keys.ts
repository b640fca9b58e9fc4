// Trust: a published key can sign in as any ServiceAccount. A key that its source has stopped
// naming is withdrawn at once, even if the rest of that source is broken.
import type { Sources } from '../../config/sources.js';
import type { KubeClient } from '../../kube/client.js';
import {
  parseServiceAccountKeys,
  retainKeys,
  type ServiceAccountKey,
} from '../../pki/signing-keys.js';
import {
  type ClusterDocuments,
  fetchClusterDocuments,
  type IssuerKeys,
  MAX_KEY_FILE_BYTES,
  parseClusterDocuments,
} from '../../workload/irsa/discovery/sources.js';

export function followKeyFile(
  sources: Sources,
  path: string,
  onChange: () => void,
): { readonly current: readonly ServiceAccountKey[] } {
  return sources.followText<ServiceAccountKey[]>('signing-keys', path, {
    maxBytes: MAX_KEY_FILE_BYTES,
    parse: (text) => parseServiceAccountKeys(text, path),
    whileBroken: retainKeys,
    onChange,
  });
}

/** The API server has no watch for its keys, so `poll` has to be called from time to time. */
export async function followClusterKeys(
  sources: Sources,
  cluster: KubeClient,
  issuer: string | undefined,
  onChange: () => void,
): Promise<{ current(): IssuerKeys; poll(): Promise<void> }> {
  const parse = (documents: ClusterDocuments): IssuerKeys =>
    parseClusterDocuments(documents, issuer);
  const first = await fetchClusterDocuments(cluster);
  let seen = JSON.stringify(first);
  const follower = sources.follow(
    { kind: 'signing-keys', name: cluster.connection.server.origin },
    parse(first),
    { parse, whileBroken: (current) => ({ ...current, keys: [] }), onChange },
  );
  return {
    current: () => follower.current,
    poll: () =>
      fetchClusterDocuments(cluster).then(
        (documents) => {
          const text = JSON.stringify(documents);
          if (text === seen) follower.reachable();
          else follower.update(documents);
          seen = text;
        },
        (error: unknown) => follower.unreachable(error),
      ),
  };
}
