// An EKS access entry counts in place of its principal's row in aws-auth; the two are not merged.
import { isAccountId, parseArn } from '../../aws/arn.js';
import type { EksCluster } from '../../aws/eks.js';
import { abridged, quote } from '../../core/quote.js';
import type { Reason } from '../../core/verdict.js';
import { ssoKeyOf } from '../../mapping/subject.js';
import { principalKey } from '../model/identities.js';

export interface EksAuthentication {
  readonly cluster: EksCluster;
  /** False in the mode API, where only access entries count. */
  readonly readsAwsAuth: boolean;
  /**
   * The principals that have an access entry, which replaces their row of aws-auth. Each key is the
   * ARN as a mapping's key has it: in lower case, and without a role's path.
   */
  readonly accessEntries: ReadonlyMap<string, string>;
}

export type EntryPrincipals = Pick<EksAuthentication, 'accessEntries'>;

/** The principal of the access entry that decides for a role, a user or a session, if one does. */
export function accessEntryFor(eks: EntryPrincipals, arn: string): string | undefined {
  return eks.accessEntries.get(principalKey(arn));
}

/** Says so if access entries decide for any caller of a mapping's subject, which may be an account. */
export function overrideOf(eks: EntryPrincipals, subject: string): Reason | undefined {
  const own = accessEntryFor(eks, subject);
  const within = isAccountId(subject) || subject.endsWith('*') ? [...eks.accessEntries] : [];
  const covered = within
    .filter(
      ([key]) => parseArn(key)?.account === subject || ssoKeyOf(key) === subject.toLowerCase(),
    )
    .map(([, arn]) => arn);
  const who = abridged(
    (own ? [own] : covered).map((arn) => quote(arn)),
    1,
  );
  if (!who) return undefined;
  const message = `EKS ignores aws-auth for ${who}, which has an access entry`;
  return { code: 'access-entry-overrides', message };
}
