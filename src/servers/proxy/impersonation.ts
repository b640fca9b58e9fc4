// Trust: the API server checks only the proxy's right to impersonate, never the caller's. So each
// value of `kubectl --as` is put to its authorizer here, as its own impersonation filter would.
import { isUtf8 } from 'node:buffer';
import type { AccessReviewer } from '../../authn/access-review.js';
import { type Denied, denied, type Refusal, type UserInfo } from '../../core/verdict.js';
import type { KubeConnection } from '../../kube/connection.js';
import type { ImpersonationMode } from './impersonation-modes.js';
import { constrainsImpersonation } from './probe.js';

/** Each value costs a SubjectAccessReview. */
const MAX_VALUES = 100;
const PREFIX = 'impersonate-';
const EXTRA = 'extra-';

export type ImpersonationRequest = { readonly kind: 'requested'; readonly user: UserInfo };

/** Whom the caller asks to be, from Node's flat list of header names and values. */
export function parseImpersonation(
  raw: readonly string[],
): ImpersonationRequest | Denied | undefined {
  const fields = new Map<string, string[]>();
  let count = 0;
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index]?.toLowerCase();
    if (!name?.startsWith(PREFIX)) continue;
    const bytes = Buffer.from(raw[index + 1] ?? '', 'latin1');
    if (!isUtf8(bytes)) return malformed('a value is not UTF-8');
    if (++count > MAX_VALUES) return malformed(`there are over ${MAX_VALUES} values`);
    const field = name.slice(PREFIX.length);
    const key = field.startsWith(EXTRA) ? EXTRA + unescapeKey(field.slice(EXTRA.length)) : field;
    fields.set(key, [...(fields.get(key) ?? []), bytes.toString()]);
  }
  if (count === 0) return undefined;

  const extras = [...fields].filter(([key]) => key.startsWith(EXTRA));
  const user = {
    username: fields.get('user')?.[0] ?? '',
    uid: fields.get('uid')?.[0] ?? '',
    groups: fields.get('group') ?? [],
    extra: Object.fromEntries(extras.map(([key, values]) => [key.slice(EXTRA.length), values])),
  };
  if (user.username !== '') return { kind: 'requested', user };
  const asksForMore = user.uid !== '' || user.groups.length > 0 || extras.length > 0;
  return asksForMore ? malformed('a uid, group or extra needs a user') : undefined;
}

/** Grants the first mode for which the caller is allowed everything. No answer is a refusal. */
export async function authorizeImpersonation(
  review: AccessReviewer,
  connection: KubeConnection,
  modes: readonly ImpersonationMode[],
): Promise<{ readonly kind: 'granted'; readonly user: UserInfo } | Refusal> {
  let message = '';
  for (const mode of modes) {
    const refusal = await firstRefusal(review, mode);
    if (refusal?.kind === 'unavailable') return refusal;
    if (refusal) {
      if (!mode.isConstrained) message = refusal.reason.message;
      continue;
    }
    // Where the feature is off, its verbs mean nothing, though a rule with `*` matches them.
    const applies = !mode.isConstrained || (await constrainsImpersonation(connection));
    if (applies === true) return { kind: 'granted', user: mode.user };
    if (applies) return applies;
  }
  return denied('impersonation-denied', message);
}

async function firstRefusal(
  review: AccessReviewer,
  { caller, needs }: ImpersonationMode,
): Promise<Refusal | undefined> {
  for (const access of needs) {
    const decision = await review(caller, access);
    if (decision.kind !== 'allowed') return decision;
  }
  return undefined;
}

/** A key that does not decode is kept as it is, as the API server does. */
function unescapeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

function malformed(fault: string): Denied {
  return denied('impersonation-malformed', `bad Impersonate-* headers: ${fault}`);
}
