import type { Decision } from '../../authn/authenticator.js';
import type { Logger } from '../../core/log.js';
import { scrub } from '../../core/scrub.js';

/** One line for each decision, with the Go server's messages, levels and field names. */
export function audit(logger: Logger, client: string, verdict: Decision): void {
  if (verdict.kind === 'authenticated') {
    const { method: authenticator, user, details } = verdict;
    const [username, uid] = [user.username, user.uid].map((text) => scrub(text, verdict));
    const { groups } = user;
    logger.info('access granted', { client, authenticator, username, uid, groups, ...details });
  } else {
    const { code, message, details } = verdict.reason;
    const fields = { client, verdict: verdict.kind, reason: code, error: message, ...details };
    logger.warn('access denied', fields);
  }
}
