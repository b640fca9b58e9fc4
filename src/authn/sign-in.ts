import { type Authenticated, type Denied, denied } from '../verdict/verdict.js';

const ANONYMOUS = 'system:anonymous';
const AUTHENTICATED = 'system:authenticated';
const UNAUTHENTICATED = 'system:unauthenticated';

export const anonymous: Authenticated = frozen({
  kind: 'authenticated',
  method: 'anonymous',
  user: { username: ANONYMOUS, uid: '', groups: [UNAUTHENTICATED], extra: {} },
});

/** The last step for every accepted credential: it needs a name, and gains system:authenticated. */
export function signIn(verdict: Authenticated): Authenticated | Denied {
  const { username, groups } = verdict.user;
  // kube-apiserver lets an empty name in. Impersonating one would act as the proxy itself.
  if (!username) return denied('username-empty', `${verdict.method} gave an empty username`);
  const settled =
    username === ANONYMOUS || groups.includes(AUTHENTICATED) || groups.includes(UNAUTHENTICATED);
  const user = { ...verdict.user, groups: settled ? [...groups] : [...groups, AUTHENTICATED] };
  return frozen({ ...verdict, user });
}

/** Requests share a cached identity, so one handler's edit must not reach the next. */
function frozen(verdict: Authenticated): Authenticated {
  const { user } = verdict;
  for (const part of [user, user.groups, user.extra, ...Object.values(user.extra)]) {
    Object.freeze(part);
  }
  return verdict;
}
