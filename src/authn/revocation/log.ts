// Trust: no line names a principal or key that may be of a scrubbed account, or a whole `jwt-id`,
// where someone may have pasted an opaque token.
import { logChanges } from '../../config/log-changes.js';
import type { Logger } from '../../core/log.js';

type Names = ReadonlyMap<string, string>;

/** Without `scrubbedAccounts`, any account may be a scrubbed one. */
export function logRevocationChanges(
  logger: Logger,
  source: string,
  [before, after]: readonly [Names, Names],
  scrubbedAccounts: ReadonlySet<string> | undefined,
): void {
  function describe(name: string): string {
    const [kind = '', value = ''] = name.split(' ');
    if (kind === 'jwt-id') return `${kind} ${value.slice(0, 8)}…`;
    const accounts = kind === 'aws-arn' || name.includes('arn:') ? name.match(/\d{12}/g) : [];
    const isScrubbed =
      kind === 'aws-access-key'
        ? scrubbedAccounts?.size !== 0
        : accounts?.some((account) => scrubbedAccounts?.has(account) ?? true);
    if (isScrubbed) return `${kind} [scrubbed]`;
    return name.replace(/eyJ[\w-]+\..*|k8s-aws-v1\..*/, '[token]');
  }
  // An entry that comes takes access away, so the two versions change places.
  logChanges(logger, source, [after, before], { describe });
}
