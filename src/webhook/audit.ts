import type { Logger } from '../serving/log.js';
import type { Authenticated, Refusal } from '../verdict/verdict.js';

/** One line for each decision, with the Go server's messages, levels and field names. */
export function audit(logger: Logger, client: string, verdict: Authenticated | Refusal): void {
  if (verdict.kind === 'authenticated') {
    const { username, uid, groups } = verdict.user;
    const authenticator = verdict.method;
    const fields = { client, authenticator, username, uid, groups, ...verdict.details };
    logger.info('access granted', fields);
  } else {
    const { code, message, details } = verdict.reason;
    const fields = { client, verdict: verdict.kind, reason: code, error: message, ...details };
    logger.warn('access denied', fields);
  }
}
