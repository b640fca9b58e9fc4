// The steps about a principal's access entry. An entry replaces the principal's row of aws-auth,
// and in the mode API only entries count.
import { AccessEvaluator } from '../../../access/model/evaluator.js';
import { type MappedIdentity, principalKey } from '../../../access/model/identities.js';
import type { AccessEntry, AssociatedPolicy, Gap } from '../../../access/model/picture.js';
import { accessPolicyName } from '../../../access/model/policies.js';
import { permissionSetName } from '../../../access/model/principal-name.js';
import { parseArn } from '../../../aws/arn.js';
import { quote } from '../../../core/quote.js';
import { parseAwsAuth } from '../../../mapping/formats/aws-auth.js';
import type { Mappings } from '../../../mapping/model.js';
import { grantCommand, grantFix } from '../fixes.js';
import { failed, ok, type Step, unchecked, warning } from '../step.js';
import { describeUser } from '../words.js';
import type { EksView } from './view.js';

export const ACCESS_ENTRY = 'access entry';

/** `isRefused` is true if the cluster itself has refused the principal. */
export function accessEntrySteps(view: EksView, isRefused: boolean): Step[] {
  const { evaluator, principal, identity } = view;
  const { cluster, accessEntries } = evaluator.picture;
  const gap = gapOf(view, 'authentication-mode', 'access-entries');
  if (gap) return [unchecked(ACCESS_ENTRY, `${gap.message}; pass --admin-profile`)];
  if (cluster.authenticationMode === 'CONFIG_MAP')
    return [ok(ACCESS_ENTRY, 'the mode CONFIG_MAP has none, so aws-auth decides')];
  if (identity?.accessEntry) return workingEntrySteps(view, identity.accessEntry);

  // If aws-auth lets the principal in, a dead entry only takes its policies away.
  const isRowUnread = !isRefused && awsAuthMayDecide(view) && gapOf(view, 'mappings');
  const report = identity || isRowUnread ? warning : failed;
  if (principal.exists === false) {
    const left = accessEntries.some((it) => isFor(it, principal.arn));
    const message = `IAM has no ${principal.arn}${left ? ', so its access entry admits nobody' : ''}`;
    const fix = 'Check the ARN. If the role or user was deleted, create it and ask again.';
    return [report(ACCESS_ENTRY, { code: 'principal-not-found', message }, fix)];
  }
  const old = accessEntries.find((it) => isForPredecessor(it, principal.arn));
  if (old) {
    const message = isFor(old, principal.arn)
      ? `${old.principalArn} was deleted and created again, and the entry still belongs to the deleted one`
      : `the entry is for ${old.principalArn}, and the permission set's role has another suffix`;
    return [report(ACCESS_ENTRY, { code: 'access-entry-stale', message }, staleFix(view, old))];
  }

  const [sameName] = accessEntries;
  const none = `none for ${principal.arn}${sameName ? `; the closest is for ${sameName.principalArn}` : ''}`;
  if (cluster.authenticationMode !== 'API')
    return [ok(ACCESS_ENTRY, `${none}, so aws-auth decides`)];
  const row = awsAuthRowOf(view);
  const message = `${none}, and the mode API ignores ${row ? `its row at ${row.via}` : 'aws-auth'}`;
  const fix = grantFix(view.fixTarget, principal.arn, view.request);
  return [failed(ACCESS_ENTRY, { code: 'access-entry-missing', message }, fix)];
}

/** aws-auth as EKS reads it, or why it could not be read. */
export function awsAuthOf(view: EksView): { mappings?: readonly Mappings[]; unread?: string } {
  const gap = gapOf(view, 'mappings');
  if (gap) return { unread: gap.message };
  const mappings = [parseAwsAuth(view.evaluator.picture.awsAuth?.data ?? {})];
  return { mappings };
}

/** Whether aws-auth may be what decides for the principal. */
export function awsAuthMayDecide({ evaluator, identity }: EksView): boolean {
  return !identity?.accessEntry && evaluator.picture.cluster.authenticationMode !== 'API';
}

/** The first part of these kinds that could not be read, and that bears on the principal. */
export function gapOf({ evaluator, principal }: EksView, ...parts: Gap['part'][]): Gap | undefined {
  return evaluator.picture.gaps.find(
    ({ part, principalArn = principal.arn }) =>
      parts.includes(part) && principalKey(principalArn) === principalKey(principal.arn),
  );
}

/** Who aws-auth would make of the principal, if it counted. */
export function awsAuthRowOf({ evaluator, principal }: EksView): MappedIdentity | undefined {
  const { picture } = evaluator;
  const cluster = { ...picture.cluster, authenticationMode: 'CONFIG_MAP' } as const;
  return new AccessEvaluator({ ...picture, cluster }).identityOf(principal.arn);
}

/** Such as `AmazonEKSViewPolicy in "dev", "test"`. */
export function describePolicies(policies: readonly AssociatedPolicy[]): string {
  const described = policies.map(({ policyArn, namespaces }) => {
    const scope = namespaces ? `in ${namespaces.map((it) => quote(it)).join(', ')}` : 'everywhere';
    return `${accessPolicyName(policyArn) ?? policyArn} ${scope}`;
  });
  return described.join(' and ') || 'no access policy';
}

function workingEntrySteps(view: EksView, entry: AccessEntry): Step[] {
  const gives = `${describeUser(entry)}, with ${describePolicies(entry.policies)}`;
  const steps = [ok(ACCESS_ENTRY, `${entry.principalArn} gives ${gives}`)];
  const gap = gapOf(view, 'principals');
  if (gap) {
    const why = `the entry may be for a deleted role or user of the same name: ${gap.message}`;
    steps.push(unchecked('IAM', why));
  }

  const readsAwsAuth = view.evaluator.picture.cluster.authenticationMode === 'API_AND_CONFIG_MAP';
  const row = readsAwsAuth ? awsAuthRowOf(view) : undefined;
  const lost = row?.groups.filter((group) => !view.identity?.groups.includes(group)) ?? [];
  if (!row || lost.length === 0 || (view.identity && view.evaluator.isAdmin(view.identity)))
    return steps;
  const message = `the entry replaces ${row.via}, so the caller is not in ${lost.map((it) => quote(it)).join(', ')}`;
  const fix = 'Give the entry what it needs of that row, then remove the row from aws-auth.';
  return [...steps, warning('aws-auth', { code: 'access-entry-overrides', message }, fix)];
}

function staleFix({ fixTarget, principal, request, evaluator }: EksView, old: AccessEntry): string {
  const hasRights = old.policies.length + old.groups.length > 0;
  const needsMore = request.isNamed
    ? evaluator.decide(old, request).kind !== 'allowed'
    : !hasRights;
  const mend = grantCommand(fixTarget, principal.arn);
  return needsMore && old.type === 'STANDARD'
    ? `${mend} && ${grantFix(fixTarget, principal.arn, request)}`
    : mend;
}

function isFor({ principalArn }: AccessEntry, arn: string): boolean {
  return principalKey(principalArn) === principalKey(arn);
}

/** Whether the entry is for an earlier role or user of this name, or of this permission set. */
function isForPredecessor(entry: AccessEntry, arn: string): boolean {
  if (isFor(entry, arn)) return true;
  // A permission set has one role in an account, so one with another suffix is an earlier one.
  const permissionSet = permissionSetName(arn);
  return (
    permissionSet !== undefined &&
    permissionSet === permissionSetName(entry.principalArn) &&
    parseArn(entry.principalArn)?.account === parseArn(arn)?.account
  );
}
