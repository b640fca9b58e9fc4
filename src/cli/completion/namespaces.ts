import { KubeClient } from '../../kube/client.js';
import { type KubeconfigOptions, loadContext } from '../../kube/kubeconfig/load.js';
import { withoutLogin } from '../../kube/oidc-plugin.js';
import type { KubeList, KubeObject } from '../../kube/types.js';

const TIMEOUT_MS = 2000;
const MAX_NAMESPACES = 5000;

/** Asks the context's cluster, briefly, and starts no login. */
export async function listNamespaces(options: KubeconfigOptions): Promise<string[]> {
  const context = loadContext(options);
  const exec = context.user.exec && withoutLogin(context.user.exec);
  const client = new KubeClient(
    { ...context, user: { ...context.user, exec } },
    options.env,
    TIMEOUT_MS,
  );
  const call = { query: { limit: `${MAX_NAMESPACES}` }, timeoutMs: TIMEOUT_MS };
  const { items } = await client
    .call<KubeList<KubeObject>>('GET', '/api/v1/namespaces', call)
    .finally(() => client.close());
  return items?.map(({ metadata }) => metadata.name) ?? [];
}
