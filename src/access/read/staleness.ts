// EKS ties an entry to its principal's hidden ID, and does not show it. Only IAM can tell that the
// principal is gone, or is newer than its entry.
import type { IAMClient } from '@aws-sdk/client-iam';
import { parsePrincipal } from '../../aws/arn.js';
import { type IamPrincipal, principalFinder } from '../../aws/iam-principals.js';
import type { AccessEntry } from '../model/picture.js';
import type { Gaps } from './gaps.js';

/** The entries, with `stale` set where IAM shows it. `account` is the one that `iam` reaches. */
export function withStaleness(
  entries: readonly AccessEntry[],
  { iam, account }: { iam: IAMClient; account: string },
  gaps: Gaps,
): Promise<AccessEntry[]> {
  const find = principalFinder(iam, entries.length);
  return Promise.all(
    entries.map(async (entry) => {
      const { principalArn } = entry;
      const where = { part: 'principals', principalArn } as const;
      const principal = parsePrincipal(principalArn);
      if (principal?.type !== 'role' && principal?.type !== 'user') return entry;
      if (principal.account === account) {
        const marked = find(principal.type, principal.name).then((it) => markIfStale(entry, it));
        return (await gaps.attempt(where, marked)) ?? entry;
      }
      gaps.all.push({ ...where, message: 'IAM cannot be asked about another account' });
      return entry;
    }),
  );
}

function markIfStale(entry: AccessEntry, found: IamPrincipal | undefined): AccessEntry {
  if (!found) return { ...entry, stale: 'principal-deleted' };
  const isNewer = (found.createdAt?.getTime() ?? 0) > Date.parse(entry.createdAt ?? '');
  const hasMoved = found.arn.toLowerCase() !== entry.principalArn.toLowerCase();
  return isNewer || hasMoved ? { ...entry, stale: 'principal-recreated' } : entry;
}
