import { CREDENTIAL_ID } from '../../authn/extra.js';
import type { LogFields, Logger } from '../../core/log.js';
import { scrub } from '../../core/scrub.js';
import type { Authenticated, Refusal } from '../../core/verdict.js';
import { pathOf, type Request } from '../../http/server/http.js';
import type { Exchange, Observer } from './exchange.js';

const MAX_PATH_LENGTH = 512;

/** One line for each request, and one more if its reply is cut. */
export function createAudit(logger: Logger): Observer {
  return {
    answered(exchange, status, refusal) {
      const fields = fieldsOf(exchange, status);
      if (refusal) logger.warn('request refused', withReason(fields, refusal));
      else logger.info(status === 0 ? 'request abandoned' : 'request forwarded', fields);
    },
    cut: (exchange, refusal) => logger.warn('reply cut', withReason(fieldsOf(exchange), refusal)),
  };
}

/** Never the query, which holds the command of an exec, nor a target that could hold a password. */
export function loggedPathOf(request: Request): string | undefined {
  return request.url?.startsWith('/') ? pathOf(request).slice(0, MAX_PATH_LENGTH) : undefined;
}

function fieldsOf(
  { id, address, request, caller, impersonated }: Exchange,
  status?: number,
): LogFields {
  const shown = caller?.isScrubbed ? undefined : caller;
  return {
    requestId: id,
    client: address,
    method: request.method,
    path: loggedPathOf(request),
    status: status || undefined,
    authenticator: caller?.method,
    username: caller && scrub(caller.user.username, caller),
    groups: caller?.user.groups,
    credential: shown && credentialId(shown),
    arn: shown?.credential?.aws?.arn,
    as: impersonated?.username,
    asGroups: impersonated?.groups,
  };
}

function withReason(fields: LogFields, { kind, reason }: Refusal): LogFields {
  const known = Object.entries(fields).filter(([, value]) => value !== undefined);
  const details = Object.entries(reason.details ?? {}).filter(([key]) => fields[key] === undefined);
  const why = { verdict: kind, reason: reason.code, error: reason.message };
  return { ...Object.fromEntries([...known, ...details]), ...why };
}

/** What a revocation list takes to name this one credential. */
function credentialId({ credential, user }: Authenticated): string | undefined {
  return credential?.aws?.accessKeyId ?? user.extra[CREDENTIAL_ID]?.[0] ?? credential?.jwt?.id;
}
