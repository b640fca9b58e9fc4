// Step one of an answer: which Kubernetes user each AWS principal becomes. The mode decides whether
// access entries and mappings count, and an entry replaces its principal's mapping whole.

import { arnAtSts, parsePrincipal, withoutPath } from '../../aws/arn.js';
import { AUTHENTICATED } from '../../kube/names.js';
import { MappingIndex } from '../../mapping/lookup.js';
import { describePlace, type Entry } from '../../mapping/model.js';
import type { AccessEntry, AccessPicture, AssociatedPolicy } from './picture.js';

/** Someone whom the authorizers judge. The username and groups may be templates. */
export interface Identity {
  readonly username: string;
  readonly groups: readonly string[];
  /** Only a principal that signs in by an access entry has any. Impersonation drops them. */
  readonly policies?: readonly AssociatedPolicy[];
}

export interface MappedIdentity extends Identity {
  /** A role's or user's ARN. For a mapping it may be an account ID or a permission set's pattern. */
  readonly principal: string;
  /** Where this comes from, for people. */
  readonly via: string;
  readonly accessEntry?: AccessEntry;
  readonly mapping?: Entry;
}

/** Without the group that everyone who signs in has. */
export function ownGroupsOf({ groups }: Identity): string[] {
  return groups.filter((group) => group && group !== AUTHENTICATED);
}

/** Equal for the ways to write one principal: STS drops a role's path, and IAM ignores case. */
export function principalKey(arn: string): string {
  const principal = parsePrincipal(arn);
  return (principal ? arnAtSts(principal) : arn).toLowerCase();
}

export class Identities {
  readonly #entries = new Map<string, AccessEntry>();
  readonly #indexes: readonly MappingIndex[];

  constructor({ cluster, accessEntries, mappings }: AccessPicture) {
    const mode = cluster.authenticationMode;
    for (const entry of mode === 'CONFIG_MAP' ? [] : accessEntries) {
      if (!entry.stale) this.#entries.set(principalKey(entry.principalArn), entry);
    }
    // EKS runs the Go server without the feature gate for `sso` entries.
    const options = { ssoRoleMatch: cluster.arn === undefined };
    this.#indexes =
      mode === 'API' ? [] : mappings.map((it) => new MappingIndex(it.entries, options));
  }

  /** Every principal that the picture names and that can sign in. */
  all(): MappedIdentity[] {
    const named = [
      ...Array.from(this.#entries.values(), ({ principalArn }) => principalArn),
      ...this.#indexes.flatMap(({ winners }) => Array.from(winners.values(), (it) => it.subject)),
    ];
    const unique = new Map(named.toReversed().map((name) => [principalKey(name), name]));
    return [...unique.values()].reverse().flatMap((name) => this.of(name) ?? []);
  }

  /** Takes the ARN of a role, session or user, or what `all` gives as a `principal`. */
  of(principal: string): MappedIdentity | undefined {
    const key = principalKey(principal);
    const accessEntry = this.#entries.get(key);
    if (accessEntry) {
      const { principalArn, username, groups, policies } = accessEntry;
      const filled = withAccount({ username, groups }, principalArn);
      return { principal: principalArn, via: 'access entry', accessEntry, policies, ...filled };
    }

    const parsed = parsePrincipal(principal);
    const accountId = key.split(':')[4] ?? key;
    // Any suffix stands for a permission set's roles.
    const caller = {
      canonicalArn: key.replace(/_\*$/, `_${'0'.repeat(16)}`),
      accountId,
      userId: '',
    };
    const mapping = this.#indexes.map((index) => index.find(caller)).find(Boolean);
    if (!mapping || mapping.username === null) return undefined;
    const arn = parsed ? arnAtSts(parsed) : withoutPath(principal);
    const identity = { username: mapping.username || arn, groups: mapping.groups };
    return {
      principal: arn,
      via: describePlace(mapping),
      mapping,
      ...withAccount(identity, principal),
    };
  }
}

/** The account is the one placeholder that is the same for every session. */
function withAccount({ username, groups }: Identity, principal: string): Identity {
  const account = principal.split(':')[4] ?? principal;
  const fill = (template: string): string => template.replaceAll('{{AccountID}}', account);
  return { username: fill(username), groups: groups.map(fill) };
}
