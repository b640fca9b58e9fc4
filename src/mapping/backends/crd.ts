import { isDeepStrictEqual } from 'node:util';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import { IDENTITY_MAPPINGS_PATH, parseIdentityMappings } from '../formats/identity-mapping.js';
import type { RunningBackend } from './backend.js';
import { type IdentityMapping, statusWriter } from './crd-status.js';

/** Follows IAMIdentityMapping objects. Sign-ins depend on their spec alone, never on a status. */
export function followCrd(backend: RunningBackend, cluster: KubeClient): void {
  const follower = backend.follow('iamidentitymappings', parseIdentityMappings);
  let isInstalled = true;
  let pending: NodeJS.Immediate | undefined;

  // Edits that arrive together share one reload.
  function reloadSoon(): void {
    pending ??= setImmediate(() => {
      pending = undefined;
      if (isInstalled) follower.update(informer.items.values());
    });
  }

  let specChanged = false;
  const informer: Informer<IdentityMapping, IdentityMapping> = new Informer(cluster, {
    path: IDENTITY_MAPPINGS_PATH,
    select({ metadata: { name, uid, resourceVersion, creationTimestamp }, spec, status }) {
      specChanged = !isDeepStrictEqual(informer.items.get(name)?.spec, spec);
      return { metadata: { name, uid, resourceVersion, creationTimestamp }, spec, status };
    },
    onChange(name) {
      isInstalled = true;
      backend.reachable();
      // Writing a status is a change too, and must not cost a reload.
      if (name === undefined || !informer.items.has(name) || specChanged) reloadSoon();
      syncStatuses(name === undefined ? informer.items.keys() : [name]);
    },
    onError(error) {
      // With no definition there are no objects, so later backends need not wait for any.
      if (hasStatus(error, 404) && isInstalled) {
        isInstalled = false;
        follower.update([]);
      }
      backend.unreachable(error);
    },
  });
  const syncStatuses = statusWriter(backend, cluster, (name) => informer.items.get(name));
  backend.signal.addEventListener('abort', () => {
    clearImmediate(pending);
    informer.close();
  });
}
