import { type Authenticated, type Denied, denied, type UserInfo } from '../core/verdict.js';
import { ANONYMOUS, AUTHENTICATED, UNAUTHENTICATED } from '../kube/names.js';
import type { Authenticate } from './authenticator.js';

export const anonymous: Authenticated = {
  kind: 'authenticated',
  method: 'anonymous',
  user: frozenCopy({ username: ANONYMOUS, uid: '', groups: [UNAUTHENTICATED], extra: {} }),
};

export function withSignIn(inner: Authenticate): Authenticate {
  return async (token, context) => {
    const verdict = await inner(token, context);
    return verdict.kind === 'authenticated' ? signIn(verdict) : verdict;
  };
}

/** Every accepted credential needs a username, and gains the group system:authenticated. */
export function signIn(verdict: Authenticated): Authenticated | Denied {
  const { method, user } = verdict;
  // kube-apiserver lets an empty name in. Impersonating one would act as the proxy itself.
  if (!user.username) return denied('username-empty', `${method} gave an empty username`);
  return { ...verdict, user: frozenCopy({ ...user, groups: groupsOf(user) }) };
}

function groupsOf({ username, groups }: UserInfo): readonly string[] {
  const settled =
    username === ANONYMOUS || groups.includes(AUTHENTICATED) || groups.includes(UNAUTHENTICATED);
  return settled ? groups : [...groups, AUTHENTICATED];
}

/** Methods cache their users, so a handler's edit must not reach the next request. */
function frozenCopy({ username, uid, groups, extra }: UserInfo): UserInfo {
  const extras = Object.entries(extra).map(([key, values]) => [key, Object.freeze([...values])]);
  return Object.freeze({
    username,
    uid,
    groups: Object.freeze([...groups]),
    extra: Object.freeze(Object.fromEntries(extras)),
  });
}
