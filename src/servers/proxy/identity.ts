// Trust: the API server acts as whoever these headers name, and as the proxy itself if they name
// nobody. So an identity is either sent exactly, or refused.

import { quote } from '../../core/quote.js';
import { type Denied, denied, type UserInfo } from '../../core/verdict.js';
import { encodeImpersonation } from '../../kube/impersonation.js';
import { ANONYMOUS, AUTHENTICATED, UNAUTHENTICATED } from '../../kube/names.js';
import type { HeaderFields } from './headers.js';

export type IdentityHeaders = {
  readonly kind: 'headers';
  readonly headers: Readonly<HeaderFields>;
};

/** HTTP parsers trim outer blanks and reject control characters, and half a surrogate pair has no UTF-8. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const ALTERED_IN_A_HEADER = /^[ \t]|[ \t]$|[\x00-\x08\x0a-\x1f\x7f]|\p{Surrogate}/u;

/** The headers after which the API server sees exactly this user. */
export function callerHeaders(user: UserInfo): IdentityHeaders | Denied {
  const groups = groupsToSend(user);
  return groups
    ? impersonationHeaders({ ...user, groups })
    : refuse('the API server would add a group');
}

/** The headers that ask for this user. The API server adds its usual groups. */
export function impersonationHeaders(user: UserInfo): IdentityHeaders | Denied {
  const { username, uid, groups, extra } = user;
  if (username === '') return refuse('the username is empty');
  for (const [key, values] of Object.entries(extra)) {
    if (key === '' || /\p{Surrogate}/u.test(key) || values.length === 0) {
      return refuse(`the extra ${quote(key)} has no values, or a malformed key`);
    }
  }
  const values = [username, uid, ...groups, ...Object.values(extra).flat()];
  const altered = values.find((value) => ALTERED_IN_A_HEADER.test(value));
  if (altered !== undefined) return refuse(`a header would alter ${quote(altered)}`);
  return { kind: 'headers', headers: encodeImpersonation(user) };
}

/** Leaves out the group that the API server adds, as sending it would need a permission. */
function groupsToSend({ username, groups }: UserInfo): readonly string[] | undefined {
  const added = username === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED;
  const isComplete = (list: readonly string[]): boolean =>
    list.includes(added) || list.includes(UNAUTHENTICATED);
  if (!isComplete(groups)) return undefined;

  const shorter = groups.slice(0, -1);
  // Given no group at all, the API server grants such a name the groups of a ServiceAccount.
  const needsGroup = shorter.length === 0 && username.startsWith('system:serviceaccount:');
  return groups.at(-1) === added && !isComplete(shorter) && !needsGroup ? shorter : groups;
}

function refuse(fault: string): Denied {
  return denied('identity-not-carried', `headers cannot carry this identity exactly: ${fault}`);
}
