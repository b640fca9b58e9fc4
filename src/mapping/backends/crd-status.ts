import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../core/backoff.js';
import { messageOf } from '../../core/error.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { apiPath } from '../../kube/path.js';
import type { KubeObject } from '../../kube/types.js';
import {
  IDENTITY_MAPPING_API,
  IDENTITY_MAPPINGS_PATH,
  parseIdentityMappings,
} from '../formats/identity-mapping.js';
import type { RunningBackend } from './backend.js';
import { type MappingEvent, postEvent, summariseErrors } from './events.js';

const KIND = { apiVersion: IDENTITY_MAPPING_API, kind: 'IAMIdentityMapping' };

export interface IdentityMapping extends KubeObject {
  spec?: unknown;
  status?: { canonicalARN?: string };
}

/**
 * Keeps `status.canonicalARN` in step with each spec, one write at a time, and raises Events. The
 * result takes the names of the objects to look at.
 */
export function statusWriter(
  { context: { logger }, signal }: RunningBackend,
  cluster: KubeClient,
  find: (name: string) => IdentityMapping | undefined,
): (names: Iterable<string>) => void {
  const waiting = new Set<string>();
  let isRunning = false;

  async function run(): Promise<void> {
    let failures = 0;
    isRunning = true;
    // A set's iterator also visits what is added meanwhile.
    for (const name of waiting) {
      await setImmediate();
      if (signal.aborted) return;
      waiting.delete(name);
      try {
        await sync(find(name));
        failures = 0;
      } catch (error) {
        // The object has changed or gone, and the watch will say which.
        if (hasStatus(error, 404, 409) || signal.aborted) continue;
        logger.warn('status not written', { name, error: messageOf(error) });
        waiting.add(name);
        await sleep(backoffMs(failures++, 500, 60_000), undefined, { signal }).catch(() => {});
      }
    }
    isRunning = false;
  }

  async function sync(object: IdentityMapping | undefined): Promise<void> {
    if (!object) return;
    const { metadata, spec, status } = object;
    const { entries, findings } = parseIdentityMappings([object]);
    const event = { about: { ...KIND, metadata }, version: JSON.stringify(spec) };
    const post = (type: MappingEvent['type'], reason: string, message: string): Promise<void> =>
      postEvent(cluster, logger, { ...event, type, reason, message });
    const fault = summariseErrors(findings);
    if (fault) await post('Warning', 'InvalidMapping', fault);

    const canonicalARN = entries[0]?.key ?? '';
    if (canonicalARN === (status?.canonicalARN ?? '')) return;
    await cluster.patch(IDENTITY_MAPPINGS_PATH + apiPath`/${metadata.name}/status`, {
      metadata: { resourceVersion: metadata.resourceVersion },
      status: { canonicalARN },
    });
    if (!fault) await post('Normal', 'Synced', 'Identity synced successfully');
  }

  return (names) => {
    for (const name of names) waiting.add(name);
    if (!isRunning) void run();
  };
}
