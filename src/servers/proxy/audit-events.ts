import { appendFileSync } from 'node:fs';
import { cannotWrite } from '../../config/write.js';
import { messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { printable } from '../../core/quote.js';
import { scrub } from '../../core/scrub.js';
import type { Authenticated } from '../../core/verdict.js';
import { loggedPathOf } from './audit.js';
import type { Observer } from './exchange.js';
import { attributesOf } from './request-attributes.js';
import { staysOpen } from './request-shape.js';

/** Opens the file anew for each line, so that it can be rotated by a rename. Throws if it cannot. */
export function appendingTo(path: string): (line: string) => void {
  function append(line: string): void {
    try {
      appendFileSync(path, line, { mode: 0o600 });
    } catch (cause) {
      throw cannotWrite(path, cause);
    }
  }
  append('');
  return append;
}

/** One Kubernetes audit Event for each request, at the level Metadata, when its reply starts. */
export function createAuditEvents(write: (line: string) => void, logger: Logger): Observer {
  return {
    answered({ id, request, upgrading, startedAt, address, caller, impersonated }, code, refusal) {
      const { method = '', url = '' } = request;
      const access = attributesOf(method, url);
      const resource = access && 'resource' in access ? access : undefined;
      const event = {
        kind: 'Event',
        apiVersion: 'audit.k8s.io/v1',
        level: 'Metadata',
        auditID: id,
        stage:
          code > 0 && code < 300 && (upgrading || staysOpen(request))
            ? 'ResponseStarted'
            : 'ResponseComplete',
        requestURI: loggedPathOf(request) ?? '',
        verb: access?.verb ?? method.toLowerCase(),
        user: caller ? userOf(caller) : {},
        impersonatedUser: impersonated,
        sourceIPs: [address],
        userAgent: request.headers['user-agent']?.slice(0, 1024),
        objectRef: resource && {
          resource: resource.resource,
          namespace: resource.namespace,
          name: resource.name,
          apiGroup: resource.group || undefined,
          apiVersion: resource.version,
          subresource: resource.subresource,
        },
        responseStatus: code ? { metadata: {}, code } : undefined,
        requestReceivedTimestamp: microTime(Date.now() - (performance.now() - startedAt)),
        stageTimestamp: microTime(Date.now()),
        annotations: refusal && { 'iamkube.local/reason': refusal.reason.code },
      };
      try {
        write(`${printable(JSON.stringify(event))}\n`);
      } catch (error) {
        // As in kube-apiserver's default mode, a full disk does not stop the cluster.
        logger.error('audit event lost', { requestId: id, error: messageOf(error) });
      }
    },
    cut() {},
  };
}

function userOf(caller: Authenticated): object {
  const { user, isScrubbed } = caller;
  return isScrubbed ? { username: scrub(user.username, caller), groups: user.groups } : user;
}

/** Kubernetes parses these times only with six decimals. */
function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
