// Trust: the upstream's answers about who is asking. Behind a gateway that drops Impersonate-User,
// every caller would act as the proxy. A route passes only on an answer that the API server gives
// when the headers reach it. Any other answer, such as a gateway's own 403, leaves the route closed.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../core/error.js';
import { parseJsonObject } from '../../core/json.js';
import { type Unavailable, type UserInfo, unavailable } from '../../core/verdict.js';
import type { KubeConnection } from '../../kube/connection.js';
import type { HeaderFields } from './headers.js';
import type { Route } from './request-shape.js';

const PATH = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
const REVIEW = JSON.stringify({
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'SelfSubjectReview',
});
const LIMITS = { timeoutMs: 5000, maxReplyBytes: 64 * 1024 };

const USER = 'iamkube:impersonation-probe';
const UID = `${USER}:uid`;
/** There are two, to find a gateway that joins repeated headers or keeps only one. */
const GROUPS = [`${USER}:group-1`, `${USER}:group-2`];
const EXTRA = `${USER}:extra`;
const WITHOUT_USER: HeaderFields = {
  'impersonate-uid': UID,
  'impersonate-group': GROUPS,
  'impersonate-extra-iamkube%2fprobe': EXTRA,
};
const WITH_USER: HeaderFields = { ...WITHOUT_USER, 'impersonate-user': USER };
const WEBSOCKET = { 'sec-websocket-version': '13', 'sec-websocket-key': btoa('iamkube probe 16') };

const REQUESTS = {
  write: { method: 'POST', body: REVIEW, headers: { 'content-type': 'application/json' } },
  read: {},
  watch: { path: `${PATH}?watch=true`, via: 'multiplexed' as const },
  websocket: { upgrade: 'websocket', headers: WEBSOCKET },
  // An upgrade has no body, which the review itself would answer with a 400 that proves nothing.
  spdy: { method: 'POST', path: `${PATH}/probe/exec`, upgrade: 'SPDY/3.1' },
};

export const CREDENTIAL_REFUSED = unavailable(
  'upstream-credential-refused',
  "the API server answered 401 to the proxy's own credential",
);

export function unreachable(error: unknown): Unavailable {
  return unavailable('upstream-unavailable', messageOf(error));
}

/** Why each route is closed. A route is open only if its entry is `passed`. */
export type ProbeResults = Readonly<Record<Route, Unavailable | 'passed'>>;

export function everyRoute(fault: Unavailable): ProbeResults {
  return { write: fault, read: fault, watch: fault, websocket: fault, spdy: fault };
}

/** Tests every route. One that is seen to lose a header closes them all. */
export async function probeRoutes(connection: KubeConnection): Promise<ProbeResults> {
  const write = await probe(connection, 'write', false).catch(unreachable);
  const other = (route: Route): Promise<Unavailable | 'passed'> =>
    probe(connection, route, write === 'passed').catch(unreachable);
  const [read, watch, websocket, spdy] = await Promise.all([
    other('read'),
    other('watch'),
    other('websocket'),
    other('spdy'),
  ]);
  const results = { write, read, watch, websocket, spdy };
  const dropped = Object.values(results).find(isDropped);
  return dropped ? everyRoute(dropped) : results;
}

export function isDropped(result: Unavailable | 'passed'): result is Unavailable {
  return result !== 'passed' && result.reason.code === 'impersonation-ignored';
}

/**
 * Whether the API server has constrained impersonation on. Its version does not tell, as a feature
 * gate decides, but the two filters word this complaint differently. Other words mean no.
 */
export async function constrainsImpersonation(
  connection: KubeConnection,
): Promise<boolean | Unavailable> {
  return ask(connection, 'write', WITHOUT_USER).then(
    (answer) =>
      complainsOfNoUser(answer) && answer.text.includes('without impersonating a user name'),
    unreachable,
  );
}

/** `onlyUser` is for when another route has shown that the uid, groups and extras arrive. */
async function probe(
  connection: KubeConnection,
  route: Route,
  onlyUser: boolean,
): Promise<Unavailable | 'passed'> {
  const dropped = (header: string): Unavailable =>
    unavailable('impersonation-ignored', `${header} does not arrive intact in a ${route} request`);
  const inconclusive = ({ status }: ProbeReply): Unavailable => {
    const message = `the ${route} probe got a ${status} that does not show whom the API server saw`;
    if (status === 401) return CREDENTIAL_REFUSED;
    if (status >= 500 || status === 429) return unreachable(message);
    return unavailable('impersonation-unproven', message);
  };

  const answer = await ask(connection, route, WITH_USER);
  if (answer.userInfo) {
    const altered = alteredIn(answer.userInfo);
    return altered ? dropped(altered) : 'passed';
  }
  if (complainsOfNoUser(answer)) return dropped('Impersonate-User');
  if (!answer.isRefusal) return inconclusive(answer);
  if (onlyUser && answer.text.includes(USER)) return 'passed';

  // The API server refused, in words that vary by version. Whatever the proxy's rights, it rejects a
  // uid, group or extra that comes with no user, and quotes each. So if it does that now, those three
  // arrive, and the user arrived before. Only our own values are looked for, never its wording.
  const control = await ask(connection, route, WITHOUT_USER);
  if (complainsOfNoUser(control)) {
    const missing = missingFrom(control.text);
    return missing ? dropped(missing) : 'passed';
  }
  const ignored = control.userInfo || (control.isRefusal && control.text === answer.text);
  return ignored ? dropped('Impersonate-*') : inconclusive(control);
}

interface ProbeReply {
  status: number;
  text: string;
  /** Whom the API server saw, if it answered the review. */
  userInfo: Partial<UserInfo> | undefined;
  /** Whether this is a Kubernetes Status that comes after the API server has read the headers. */
  isRefusal: boolean;
}

async function ask(
  connection: KubeConnection,
  route: Route,
  identity: HeaderFields,
): Promise<ProbeReply> {
  const session = await connection.session();
  const request = { path: PATH, headers: {}, ...REQUESTS[route] };
  const { status, body } = await session.origin.exchange({
    ...request,
    ...LIMITS,
    path: connection.basePath + request.path,
    headers: { 'user-agent': 'iamkube', ...request.headers, ...session.headers, ...identity },
  });
  if (status === 401) connection.rejected();
  const text = body.toString();
  const json: { kind?: unknown; status?: { userInfo?: UserInfo } } = parseJsonObject(text) ?? {};
  return {
    status,
    text,
    userInfo: status < 300 ? json.status?.userInfo : undefined,
    isRefusal: json.kind === 'Status' && [403, 404, 405].includes(status),
  };
}

function alteredIn({ username, uid, groups, extra }: Partial<UserInfo>): string | undefined {
  if (username !== USER) return 'Impersonate-User';
  if (uid !== UID) return 'Impersonate-Uid';
  if (!isDeepStrictEqual(groups, [...GROUPS, 'system:authenticated'])) return 'Impersonate-Group';
  return isDeepStrictEqual(extra?.['iamkube/probe'], [EXTRA]) ? undefined : 'Impersonate-Extra-*';
}

/** The status is 500 in Kubernetes 1.34, and 400 in later versions. */
function complainsOfNoUser({ status, text }: ProbeReply): boolean {
  return (status === 400 || status === 500) && text.includes(`${USER}:`);
}

function missingFrom(complaint: string): string | undefined {
  const quotes = (value: string): boolean =>
    complaint.includes(value) && !complaint.includes(`${value},`);
  if (!quotes(UID)) return 'Impersonate-Uid';
  if (!GROUPS.every(quotes)) return 'Impersonate-Group';
  return quotes(EXTRA) ? undefined : 'Impersonate-Extra-*';
}
