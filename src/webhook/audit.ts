import { infoWith, type Log, type Logger } from '../serving/log.js';
import type { Authenticated, Refusal, UserInfo } from '../verdict/verdict.js';

export type Audit = (client: string, verdict: Authenticated | Refusal) => void;

/** One line for each decision, with the Go server's messages, levels and field names. */
export function createAudit(logger: Logger): Audit {
  const known = new WeakMap<UserInfo, Pick<Authenticated, 'method' | 'details'> & { log: Log }>();

  function logOf({ method, user, details }: Authenticated): Log {
    const last = known.get(user);
    if (last?.method === method && last.details === details) return last.log;
    const { username, uid, groups } = user;
    const log = infoWith(logger, { authenticator: method, username, uid, groups, ...details });
    known.set(user, { method, details, log });
    return log;
  }

  return (client, verdict) => {
    if (verdict.kind === 'authenticated') return logOf(verdict)('access granted', { client });
    const { code, message, details } = verdict.reason;
    const fields = { client, verdict: verdict.kind, reason: code, error: message, ...details };
    logger.warn('access denied', fields);
  };
}
