// Trust: the identity, which STS has vouched for. This file finds the entry for a caller. Every ARN
// key holds the partition and the account, so a role of the same name elsewhere never matches.
import type { AwsIdentity } from '../aws/identity.js';
import type { Entry } from './model.js';
import { ssoKeyOf, userIdKey } from './subject.js';

/** What STS's GetCallerIdentity says of a caller. */
export type CallerIdentity = Pick<AwsIdentity, 'canonicalArn' | 'accountId' | 'userId'>;

export interface IndexOptions {
  /** The SSORoleMatch feature gate. Without it, `sso` entries match no one. */
  ssoRoleMatch?: boolean;
  /** Lets entries match that the Go server ignores, such as a role ARN with a path. Default: false. */
  lenientMappings?: boolean;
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
  readonly winners = new Map<string, Entry>();
  /** The entries that only `lenientMappings` would let match. They explain refusals. */
  readonly #dead = new Map<string, Entry>();
  readonly options: IndexOptions;

  constructor(entries: Iterable<Entry> = [], options: IndexOptions = {}) {
    this.options = options;
    for (const entry of entries) {
      if (entry.match === 'sso' && !options.ssoRoleMatch) continue;
      const table = entry.upstreamFault && !options.lenientMappings ? this.#dead : this.winners;
      const rival = table.get(entry.key);
      if (!rival || rank(entry) >= rank(rival)) table.set(entry.key, entry);
    }
  }

  /** The caller's own entry, or else that of its account. */
  find(caller: CallerIdentity): Entry | undefined {
    return findIn(this.winners, caller);
  }

  /** The entry that would be the caller's, were it not dead on the Go server. */
  findDead(caller: CallerIdentity): Entry | undefined {
    return findIn(this.#dead, caller);
  }

  /**
   * An `sso` entry for another permission set that the Go server would give this caller: its
   * pattern for `Admin` also matches `Admin_ReadOnly`. With `lenientMappings`, there is none.
   */
  findSsoPrefix(caller: CallerIdentity): Entry | undefined {
    if (this.options.lenientMappings) return undefined;
    const arn = caller.canonicalArn.toLowerCase();
    const keys = Array.from(arn.matchAll(/_/g), ({ index }) => `${arn.slice(0, index)}_*`);
    return keys.map((key) => this.winners.get(key)).findLast(Boolean);
  }
}

/** A source has either entries by user ID or entries by ARN, never both. */
function findIn(table: ReadonlyMap<string, Entry>, caller: CallerIdentity): Entry | undefined {
  const arn = caller.canonicalArn.toLowerCase();
  const byId = table.get(userIdKey(caller.userId));
  if (byId && (byId.requiredArn ?? arn) === arn) return byId;
  const exact = table.get(arn);
  const sso = table.get(ssoKeyOf(arn) ?? '');
  const own = sso && (!exact || rank(sso) > rank(exact)) ? sso : exact;
  return own ?? table.get(caller.accountId);
}
