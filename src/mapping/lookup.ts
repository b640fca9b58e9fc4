// Finds the entry for a caller. Trusts the identity, which STS has vouched for. Every key holds
// the partition and the account, so a role of the same name elsewhere never matches.
import type { AwsIdentity } from '../aws/identity.js';
import type { Entry } from './model.js';
import { ssoKeyOf, userIdKey } from './subject.js';
import { forEachInSteps, type Work } from './work.js';

export type Caller = Pick<AwsIdentity, 'canonicalArn' | 'accountId' | 'userId'>;

export interface IndexOptions {
  /** The SSORoleMatch feature gate. Without it, `sso` entries match no one. */
  ssoRoleMatch?: boolean;
}

/**
 * Of entries for one caller the highest rank wins, and then the last. The Go server tries roles
 * before users and never matches a path, so what is live there stays the winner here.
 */
function rank(entry: Entry): number {
  if (entry.match === 'role-with-path') return entry.section === 'mapRoles' ? 1 : 0;
  if (entry.match === 'sso') return 3;
  return entry.section === 'mapRoles' ? 4 : 2;
}

export class MappingIndex {
  /** The entries that count, by key. */
  readonly winners: ReadonlyMap<string, Entry>;
  readonly #strict: boolean;

  constructor(winners: ReadonlyMap<string, Entry> = new Map(), strict = false) {
    this.winners = winners;
    this.#strict = strict;
  }

  /** The caller's own entry, or else that of its account. */
  find(caller: Caller): Entry | undefined {
    const arn = caller.canonicalArn.toLowerCase();
    const own = this.#strict ? this.#byUserId(caller.userId, arn) : this.#byArn(arn);
    return own ?? this.winners.get(caller.accountId);
  }

  #byUserId(userId: string, arn: string): Entry | undefined {
    const entry = this.winners.get(userIdKey(userId));
    return (entry?.requiredArn ?? arn) === arn ? entry : undefined;
  }

  #byArn(arn: string): Entry | undefined {
    const exact = this.winners.get(arn);
    const ssoKey = ssoKeyOf(arn);
    const sso = ssoKey ? this.winners.get(ssoKey) : undefined;
    return sso && (!exact || rank(sso) > rank(exact)) ? sso : exact;
  }
}

export function* buildIndex(
  entries: Iterable<Entry>,
  options: IndexOptions = {},
): Work<MappingIndex> {
  const winners = new Map<string, Entry>();
  let strict = false;
  yield* forEachInSteps(entries, (entry) => {
    if (entry.match === 'sso' && !options.ssoRoleMatch) return;
    strict ||= entry.match === 'user-id';
    const rival = winners.get(entry.key);
    if (!rival || rank(entry) >= rank(rival)) winners.set(entry.key, entry);
  });
  return new MappingIndex(winners, strict);
}
