// A list in a ConfigMap. Edits that run at once lose nothing, because each is a compare-and-swap.
import { LIST_KEY, listIn, type WithBinaryData } from '../../authn/revocation/config-map.js';
import { IamKubeError } from '../../core/error.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/conflict.js';
import { apiPath } from '../../kube/path.js';
import type { ListStore } from './store.js';

const MAX_ATTEMPTS = 50;

export function configMapStore(
  client: Pick<KubeClient, 'get' | 'create' | 'patch'>,
  metadata: { namespace: string; name: string },
): ListStore {
  const name = `ConfigMap ${metadata.namespace}/${metadata.name}`;
  const collection = apiPath`/api/v1/namespaces/${metadata.namespace}/configmaps`;
  const path = collection + apiPath`/${metadata.name}`;

  function write(current: WithBinaryData | undefined, bytes: Buffer): Promise<unknown> {
    const content =
      current?.binaryData?.[LIST_KEY] !== undefined
        ? { binaryData: { [LIST_KEY]: bytes.toString('base64') } }
        : { data: { [LIST_KEY]: bytes.toString() } };
    if (!current) return client.create(collection, { metadata, ...content });
    const { resourceVersion } = current.metadata;
    return client.patch(path, { metadata: { resourceVersion }, ...content });
  }

  return {
    name,
    async read() {
      const current = await client.get<WithBinaryData>(path);
      const bytes = current && listIn(current);
      if (bytes) return { path: name, bytes };
      const fault = current ? `has no key "${LIST_KEY}"` : 'does not exist';
      throw new IamKubeError('file-invalid', `${name} ${fault}`);
    },
    edit: (change) =>
      retryOnConflict(name, MAX_ATTEMPTS, async () => {
        const current = await client.get<WithBinaryData>(path);
        const result = change({ path: name, bytes: (current && listIn(current)) ?? Buffer.of() });
        if (result.bytes) await write(current, result.bytes);
        return result;
      }),
  };
}
