// Trust: no line names a principal of a scrubbed account.
import { isDeepStrictEqual } from 'node:util';
import { logChanges } from '../../config/log-changes.js';
import type { Logger } from '../../core/log.js';
import type { MappingIndex } from '../lookup.js';
import { type BackendMode, describePlace, type Entry, type MappingFinding } from '../model.js';

const SCRUBBED = '[scrubbed]';

export interface LogContext {
  logger: Logger;
  /** Read at each load, since an edit may add an account together with its mappings. */
  restrictions?: { readonly scrubbedAccounts: ReadonlySet<string> };
}

export function logFinding(
  context: LogContext,
  backend: BackendMode,
  finding: MappingFinding,
): void {
  const { code: reason, message, severity } = finding;
  const fields = { backend, at: describePlace(finding), reason, error: scrub(message, context) };
  context.logger[severity === 'error' ? 'error' : 'warn']('mapping problem', fields);
}

/** Says who gains and loses when one index takes the place of another. */
export function logAccessChanges(
  context: LogContext,
  backend: BackendMode,
  before: MappingIndex,
  after: MappingIndex,
): void {
  const effectOf = (entry: Entry): unknown => [entry.username, entry.groups, entry.requiredArn];
  logChanges(context.logger, backend, [before.winners, after.winners], {
    describe: (entry) => describeEntry(entry, context),
    isSame: (one, other) => isDeepStrictEqual(effectOf(one), effectOf(other)),
  });
}

function describeEntry(entry: Entry, context: LogContext): string {
  const { match, subject, requiredArn, username, groups } = entry;
  // A user ID alone does not show which account it is in.
  const isUnknown =
    match === 'user-id' && !requiredArn && context.restrictions?.scrubbedAccounts.size;
  const who = isUnknown ? SCRUBBED : scrub(requiredArn ?? subject, context);
  if (username === null) return `${who} (refused)`;
  const as = username ? ` as ${scrub(username, context)}` : '';
  const names = groups.map((group) => scrub(group, context));
  return `${who}${as}${names.length > 0 ? ` in ${names.join(', ')}` : ''}`;
}

function scrub(text: string, { restrictions }: LogContext): string {
  const accounts = text.match(/\d{12}/g) ?? [];
  return accounts.some((account) => restrictions?.scrubbedAccounts.has(account)) ? SCRUBBED : text;
}
