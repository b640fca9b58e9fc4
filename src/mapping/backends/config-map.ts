import type { KubeClient } from '../../kube/client.js';
import { Informer, keyOf } from '../../kube/informer.js';
import { apiPath } from '../../kube/path.js';
import type { ConfigMap, ObjectMeta } from '../../kube/types.js';
import { AWS_AUTH, AWS_AUTH_NAME, parseAwsAuth } from '../formats/aws-auth.js';
import type { LoadedMappings } from '../load.js';
import type { RunningBackend } from './backend.js';
import { type MappingEvent, postEvent, summariseErrors } from './events.js';

/** Follows kube-system/aws-auth. Versions apply in order, so that "last good" skips none. */
export function followConfigMap(backend: RunningBackend, cluster: KubeClient): void {
  const { logger } = backend.context;
  const follower = backend.follow(AWS_AUTH_NAME, parseAwsAuth);
  let applied: ObjectMeta | undefined;

  function apply(configMap: ConfigMap | undefined): void {
    const previous = applied;
    applied = configMap?.metadata;
    const isSameObject = backend.loaded && previous?.uid === applied?.uid;
    if (isSameObject && previous?.resourceVersion === applied?.resourceVersion) return;
    // A ConfigMap that was deleted and made again while the watch was away has no last good entries.
    if (!configMap || (previous && !isSameObject)) follower.update({});
    if (!configMap) {
      logger.warn('mappings not found', { backend: backend.mode });
      return;
    }

    const { metadata, data = {} } = configMap;
    follower.update(data);
    const warning = backend.loaded && warningOf(backend.loaded, follower.fault);
    if (!warning) return;
    const about = { apiVersion: 'v1', kind: 'ConfigMap', metadata };
    const version = metadata.resourceVersion ?? '';
    void postEvent(cluster, logger, { about, version, type: 'Warning', ...warning });
  }

  const informer: Informer<ConfigMap, ConfigMap> = new Informer(cluster, {
    path: apiPath`/api/v1/namespaces/${AWS_AUTH.namespace}/configmaps`,
    name: AWS_AUTH.name,
    select: ({ metadata: { name, namespace, uid, resourceVersion }, data }) => ({
      metadata: { name, namespace, uid, resourceVersion },
      data,
    }),
    onChange() {
      backend.reachable();
      apply(informer.items.get(keyOf({ metadata: AWS_AUTH })));
    },
    onError: (error) => backend.unreachable(error),
  });
  backend.signal.addEventListener('abort', () => informer.close());
}

function warningOf(
  { findings, errorCount, brokenSections, kept }: LoadedMappings,
  fault: string | undefined,
): Pick<MappingEvent, 'reason' | 'message'> | undefined {
  if (fault) {
    const state = `Cannot read ${brokenSections.join(', ')}; last good entries in use: ${kept}.`;
    return { reason: 'BrokenSection', message: `${state} ${fault}` };
  }
  const message = summariseErrors(findings, errorCount);
  return message ? { reason: 'InvalidMapping', message } : undefined;
}
