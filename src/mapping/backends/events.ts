import { hash } from 'node:crypto';
import { messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { apiPath } from '../../kube/path.js';
import type { ObjectMeta } from '../../kube/types.js';
import { describeFinding, isError, type MappingFinding } from '../model.js';

const MAX_MESSAGE_LENGTH = 1024;

export interface MappingEvent {
  about: { apiVersion: string; kind: string; metadata: ObjectMeta };
  /** Events with the same object, version and reason are recorded once. */
  version: string;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Records a Kubernetes Event, once however many replicas see the same thing. Never rejects. */
export async function postEvent(
  cluster: KubeClient,
  logger: Logger,
  { about, version, type, reason, message }: MappingEvent,
): Promise<void> {
  const { name, namespace, uid } = about.metadata;
  const now = new Date().toISOString();
  try {
    // Kubernetes keeps the events of cluster-wide objects in `default`.
    await cluster.create(apiPath`/api/v1/namespaces/${namespace ?? 'default'}/events`, {
      metadata: { name: `iamkube.${hash('sha256', `${uid} ${version} ${reason}`).slice(0, 32)}` },
      involvedObject: { apiVersion: about.apiVersion, kind: about.kind, name, namespace, uid },
      type,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component: 'aws-iam-authenticator' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    });
  } catch (error) {
    if (!hasStatus(error, 409)) logger.warn('event not recorded', { error: messageOf(error) });
  }
}

/** The first error and the number of others, or undefined if there is none. */
export function summariseErrors(
  findings: readonly MappingFinding[],
  count = findings.filter(isError).length,
): string | undefined {
  const first = findings.find(isError);
  return first && describeFinding(first) + (count > 1 ? ` (and ${count - 1} more)` : '');
}
