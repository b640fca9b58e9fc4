import type { Follower } from '../../config/follower.js';
import type { FileContent } from '../../config/sources.js';
import { IamKubeError } from '../../core/error.js';
import type { KubeClient } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import { apiPath } from '../../kube/path.js';
import type { ConfigMap } from '../../kube/types.js';

export const LIST_KEY = 'revocations';

/** `kubectl create configmap --from-file` puts a file that is not UTF-8 in `binaryData`. */
export type WithBinaryData = ConfigMap & { binaryData?: Record<string, string> };

/** Gives `follower` each version of the list in a ConfigMap. Returns the function that stops it. */
export function watchConfigMap(
  cluster: KubeClient,
  { namespace, name }: { namespace: string; name: string },
  follower: Follower<readonly FileContent[], unknown>,
): () => void {
  const informer = new Informer<WithBinaryData, Buffer | undefined>(cluster, {
    path: apiPath`/api/v1/namespaces/${namespace}/configmaps`,
    name,
    select: listIn,
    onChange() {
      const key = `${namespace}/${name}`;
      const bytes = informer.items.get(key);
      const fault = informer.items.has(key) ? `has no key "${LIST_KEY}"` : 'does not exist';
      if (bytes) follower.update([{ path: follower.name, bytes }]);
      else follower.broke(new IamKubeError('file-invalid', `${follower.name} ${fault}`));
    },
    onError: (error) => follower.unreachable(error),
  });
  return () => informer.close();
}

export function listIn({ data, binaryData }: Partial<WithBinaryData>): Buffer | undefined {
  const [text, base64] = [data?.[LIST_KEY], binaryData?.[LIST_KEY]];
  if (text !== undefined) return Buffer.from(text);
  return base64 === undefined ? undefined : Buffer.from(base64, 'base64');
}
