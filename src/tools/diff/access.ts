import { type CallerIdentity, MappingIndex } from '../../mapping/lookup.js';
import { type Backend, findEntry } from '../../mapping/mapper.js';
import type { Entry, Mappings } from '../../mapping/model.js';

/** What a caller gets. Templates are not filled in. */
export interface MappedUser {
  /** Empty for the caller's own ARN. */
  readonly username: string;
  readonly groups: readonly string[];
  /** Set when no entry of the caller's own applies, but that of its account. */
  readonly viaAccount?: true;
  /** Set for an entry of aws-auth that only `iamkube server` honours. */
  readonly notOnEks?: true;
}

/** Who gets what from some sources, tried in order. It asks the index that the server uses. */
export class AccessTable {
  readonly #backends: readonly Backend[];
  /** The entries that count in their own source. */
  readonly entries: readonly Entry[];

  constructor(sources: readonly Mappings[], lenientMappings = false) {
    const backends = sources.map(({ mode, entries }) => {
      return { mode, index: new MappingIndex(entries, { ssoRoleMatch: true, lenientMappings }) };
    });
    this.#backends = backends;
    this.entries = backends.flatMap(({ index }) => [...index.winners.values()]);
  }

  /** What the callers that `named` describes get here. That entry may be from another table. */
  of(named: Entry): MappedUser | undefined {
    return this.#find(callerOf(named), named.match === 'account');
  }

  /** What the caller with this canonical ARN gets. */
  ofArn(canonicalArn: string): MappedUser | undefined {
    return this.#find({ canonicalArn, accountId: canonicalArn.split(':')[4] ?? '', userId: '' });
  }

  #find(caller: CallerIdentity, isWholeAccount = false): MappedUser | undefined {
    const hit = findEntry(caller, this.#backends);
    if (!hit || hit.entry.username === null) return undefined;
    const { username, groups, match, upstreamFault } = hit.entry;
    const onlyOurs = upstreamFault !== undefined || match === 'sso';
    return {
      username,
      groups,
      ...(match === 'account' && !isWholeAccount && { viaAccount: true }),
      ...(onlyOurs && hit.backend.mode === 'EKSConfigMap' && { notOnEks: true }),
    };
  }
}

/** A caller that the entry is for. */
function callerOf({ match, key, subject, requiredArn }: Entry): CallerIdentity {
  if (match === 'account') return { canonicalArn: '', accountId: key, userId: '' };
  const arn = match === 'user-id' ? (requiredArn ?? '') : key;
  return {
    canonicalArn: match === 'sso' ? arn.replace('*', '0'.repeat(16)) : arn,
    accountId: arn.split(':')[4] ?? '',
    userId: match === 'user-id' ? subject : '',
  };
}
