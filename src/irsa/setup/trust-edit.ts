// Edits only the statements whose Sid marks them as iamkube's for this provider. Every other one is
// passed on as it was written. Every statement made here pins both `sub` and `aud`.
import { evaluateTrust, type TrustResult } from '../../aws/trust-policy/evaluate.js';
import {
  POLICY_VERSION,
  readTrustPolicy,
  type Statement,
  type TrustPolicy,
} from '../../aws/trust-policy/parse.js';
import {
  claimKey,
  WEB_IDENTITY_ACTION,
  webIdentityRequest,
} from '../../aws/trust-policy/web-identity.js';
import type { JsonObject } from '../../files/json.js';
import { IamKubeError } from '../../verdict/error.js';
import { type AccountName, digest, keyOfAccount, MANAGER, subjectOf } from './names.js';

/** IAM takes no empty policy, so this statement, which affects no token, stands in for none. */
const NOBODY = 'Nobody';

export interface Grant extends AccountName {
  readonly audience: string;
  /** Takes the place of the name, with `*` and `?` as wildcards. */
  readonly subjectPattern?: string;
}

export const NO_TRUST = policyOf({ Version: POLICY_VERSION }, []);

/** How the Sid of each of our statements for a provider begins. */
export function sidPrefix(providerArn: string): string {
  return MANAGER + digest(providerArn);
}

/** Makes the policy admit an account. A policy that already does so properly comes back equal. */
export function withGrant(policy: TrustPolicy, providerArn: string, grant: Grant): TrustPolicy {
  const { subjectPattern, audience } = grant;
  // Exact names share a statement, as the default quota has room for only four statements.
  const sid = subjectPattern
    ? patternSid(providerArn, grant)
    : `${sidPrefix(providerArn)}A${digest(audience)}`;
  const earlier = policy.statements.find((statement) => statement.sid === sid);
  const others = withoutGrant(policy, providerArn, grant, sid);

  const subjects = subjectPattern
    ? [subjectOf({ ...grant, name: subjectPattern })]
    : [...new Set([...(earlier ? exactSubjects(earlier, providerArn) : []), subjectOf(grant)])];
  const [sub, aud] = [claimKey(providerArn, 'sub'), claimKey(providerArn, 'aud')];
  // A condition that someone has added can only narrow the grant, so it stays.
  const added = (earlier?.conditions ?? []).filter(
    ({ operator, key }) => !(isPin(operator) && (key === sub || key === aud)),
  );
  const Condition: Record<string, JsonObject> = {};
  for (const { operator, key, values } of [
    { operator: 'StringEquals', key: aud, values: [audience] },
    { operator: subjectPattern ? 'StringLike' : 'StringEquals', key: sub, values: subjects },
    ...added,
  ]) {
    Condition[operator] = { ...Condition[operator], [key]: loneOrList(values) };
  }

  const ours = statementFor(providerArn, sid, 'Allow', Condition);
  const sources = others.statements
    .filter((statement) => statement.sid !== sidPrefix(providerArn) + NOBODY)
    .map((statement) => (statement.sid === sid ? ours : statement.source));
  return policyOf(policy.source, earlier ? sources : [...sources, ours]);
}

/** Takes an account out of our statements, but for the one named `keepSid`. */
export function withoutGrant(
  policy: TrustPolicy,
  providerArn: string,
  account: AccountName,
  keepSid?: string,
): TrustPolicy {
  const sub = claimKey(providerArn, 'sub');
  const sources = policy.statements.flatMap((statement): JsonObject[] => {
    const { sid, source } = statement;
    if (sid === keepSid && sid !== undefined) return [source];
    if (sid === patternSid(providerArn, account)) return [];
    const subjects = isShared(statement, providerArn) ? exactSubjects(statement, providerArn) : [];
    if (!subjects.includes(subjectOf(account))) return [source];

    const rest = subjects.filter((subject) => subject !== subjectOf(account));
    if (rest.length === 0) return [];
    const blocks = Object.entries(source.Condition as Record<string, JsonObject>).map(
      ([operator, block]) => [
        operator,
        isPin(operator) && sub in block ? { ...block, [sub]: loneOrList(rest) } : block,
      ],
    );
    return [{ ...source, Condition: Object.fromEntries(blocks) }];
  });
  return policyOf(policy.source, sources);
}

/** The accounts that our statements admit by exact name. */
export function grantedSubjects(policy: TrustPolicy, providerArn: string): string[] {
  return policy.statements
    .filter((statement) => isShared(statement, providerArn))
    .flatMap((statement) => exactSubjects(statement, providerArn));
}

/** Makes a quick test of which of many accounts our statements in a policy are about. */
export function grantFinder<T extends AccountName>(
  providerArn: string,
  accounts: readonly T[],
): (policy: TrustPolicy) => T[] {
  const bySubject = new Map(accounts.map((account) => [subjectOf(account), account]));
  const bySid = new Map(accounts.map((account) => [patternSid(providerArn, account), account]));
  return (policy) => [
    ...new Set([
      ...grantedSubjects(policy, providerArn).flatMap((subject) => bySubject.get(subject) ?? []),
      ...policy.statements.flatMap(({ sid = '' }) => bySid.get(sid) ?? []),
    ]),
  ];
}

export function decide(
  policy: TrustPolicy,
  providerArn: string,
  grant: Grant,
): TrustResult['decision'] {
  const identity = { providerArn, subject: subjectOf(grant), audience: grant.audience };
  return evaluateTrust(policy, webIdentityRequest(identity)).decision;
}

/** The JSON to give IAM. */
export function documentOf(policy: TrustPolicy, providerArn: string): string {
  if (policy.statements.length > 0) return JSON.stringify(policy.source);
  const Condition = { StringEquals: { [claimKey(providerArn, 'sub')]: NOBODY } };
  const Statement = [statementFor(providerArn, sidPrefix(providerArn) + NOBODY, 'Deny', Condition)];
  return JSON.stringify({ ...policy.source, Statement });
}

function patternSid(providerArn: string, account: AccountName): string {
  return `${sidPrefix(providerArn)}P${digest(keyOfAccount(account))}`;
}

function isShared({ sid }: Statement, providerArn: string): boolean {
  return sid?.startsWith(`${sidPrefix(providerArn)}A`) ?? false;
}

function isPin(operator: string): boolean {
  return operator === 'StringEquals' || operator === 'StringLike';
}

function exactSubjects({ conditions }: Statement, providerArn: string): string[] {
  return conditions
    .filter(({ operator, key }) => isPin(operator) && key === claimKey(providerArn, 'sub'))
    .flatMap(({ values }) => values.filter((value) => !/[*?$]/.test(value)));
}

function loneOrList(values: readonly string[]): unknown {
  return values.length === 1 ? values[0] : values;
}

function statementFor(
  providerArn: string,
  Sid: string,
  Effect: Statement['effect'],
  Condition: JsonObject,
): JsonObject {
  const Principal = { Federated: providerArn };
  return { Sid, Effect, Principal, Action: WEB_IDENTITY_ACTION, Condition };
}

function policyOf(source: JsonObject, Statement: JsonObject[]): TrustPolicy {
  return readTrustPolicy({ ...source, Statement }, (_, why) => new IamKubeError('internal', why));
}
