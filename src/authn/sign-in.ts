import { type Authenticated, type Denied, denied, type UserInfo } from '../verdict/verdict.js';

const ANONYMOUS = 'system:anonymous';
const AUTHENTICATED = 'system:authenticated';
const UNAUTHENTICATED = 'system:unauthenticated';

export const anonymous: Authenticated = {
  kind: 'authenticated',
  method: 'anonymous',
  user: frozenCopy({ username: ANONYMOUS, uid: '', groups: [UNAUTHENTICATED], extra: {} }),
};

/** The last step for every accepted credential: it needs a name, and gains system:authenticated. */
export function signIn(verdict: Authenticated): Authenticated | Denied {
  const { username, groups } = verdict.user;
  // kube-apiserver lets an empty name in. Impersonating one would act as the proxy itself.
  if (!username) return denied('username-empty', `${verdict.method} gave an empty username`);
  const settled =
    username === ANONYMOUS || groups.includes(AUTHENTICATED) || groups.includes(UNAUTHENTICATED);
  // A method with a cache of its own has been here before.
  if (settled && Object.isFrozen(verdict.user)) return verdict;
  const user = { ...verdict.user, groups: settled ? groups : [...groups, AUTHENTICATED] };
  return { ...verdict, user: frozenCopy(user) };
}

/** Requests share a cached identity, so one handler's edit must not reach the next. */
function frozenCopy({ username, uid, groups, extra }: UserInfo): UserInfo {
  const extras = Object.entries(extra).map(([key, values]) => [key, Object.freeze([...values])]);
  return Object.freeze({
    username,
    uid,
    groups: Object.freeze([...groups]),
    extra: Object.freeze(Object.fromEntries(extras)),
  });
}
