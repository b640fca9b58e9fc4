// What lint says about the trust policies of the roles that a cluster's pods can take.
import type { AccessPicture, IamRoleFacts } from '../../access/model/picture.js';
import { parseArn } from '../../aws/arn.js';
import { shellQuote } from '../../aws/credentials/shell-words.js';
import { evaluateTrust } from '../../aws/trust-policy/evaluate.js';
import { readTrustPolicy, type Statement, type TrustPolicy } from '../../aws/trust-policy/parse.js';
import { POD_IDENTITY_SERVICE } from '../../aws/trust-policy/pod-identity.js';
import {
  audiencesToTry,
  claimKey,
  providerArnOf,
  providerName,
  webIdentityRequest,
} from '../../aws/trust-policy/web-identity.js';
import { IamKubeError } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/quote.js';
import { subjectOf } from '../../workload/setup/names.js';
import { commandLine, type LintFinding, type ProgramFlags, warningAt } from './finding.js';

/** No trust policy names this ServiceAccount, so one that admits it admits them all. */
const ANY_SUBJECT = subjectOf({ namespace: 'any-other-namespace', name: 'any-other-name' });

interface TrustingRole {
  readonly arn: string;
  readonly trust: TrustPolicy;
}

export function lintTrust(
  { cluster, workloads, gaps }: AccessPicture,
  flags: ProgramFlags,
): LintFinding[] {
  if (!workloads) return [];
  const areAccountsRead = !gaps.some(({ part }) => part === 'service-accounts');
  const annotated = groupBy(workloads.serviceAccounts, (it) => it.annotatedRoleArn);
  const associated = groupBy(workloads.associations, ({ roleArn }) => roleArn);

  function irsa(role: TrustingRole, providerArn: string): LintFinding[] {
    const results = audiencesToTry(role.trust).map((audience) =>
      evaluateTrust(
        role.trust,
        webIdentityRequest({ providerArn, subject: ANY_SUBJECT, audience }),
      ),
    );
    const unknown = results.find(({ decision }) => decision === 'unknown')?.decidedBy;
    const wide = results
      .filter(({ decision }) => decision === 'allow')
      .flatMap(({ statements }) => statements)
      .filter(({ outcome, statement }) => outcome === 'match' && statement.effect === 'Allow');
    const [first] = wide;
    if (!first) {
      const message = `only AWS can decide whether statement ${unknown?.number} of ${quote(role.arn)} admits every ServiceAccount`;
      return unknown ? [warningAt(sourceOf(role), 'access-unknown', message)] : [];
    }
    const subjects = (annotated.get(role.arn) ?? []).map(subjectOf);
    const users = subjects.length > 0 ? subjects.join(', ') : 'none';
    const message = `statement ${first.number} of ${quote(role.arn)} admits every ServiceAccount of the cluster`;
    // Without the accounts, a fix would shut out those that use the role.
    if (!areAccountsRead) return [warningAt(sourceOf(role), 'trust-too-wide', message)];
    const pin = { [claimKey(providerArn, 'sub')]: subjects.length > 0 ? subjects : ['nobody'] };
    const statements = wide.map(({ statement }) => statement);
    const fix = narrowing(role, statements, ['Federated', providerArn], pin, flags);
    const kept = `${message}; the fix keeps those annotated with it: ${users}`;
    return [warningAt(sourceOf(role), 'trust-too-wide', kept, fix)];
  }

  function podIdentity(role: TrustingRole): LintFinding[] {
    const associations = associated.get(role.arn) ?? [];
    const open = role.trust.statements.filter(
      (it) =>
        it.effect === 'Allow' &&
        it.conditions.length === 0 &&
        it.principals.service.includes(POD_IDENTITY_SERVICE),
    );
    if (open.length === 0 || associations.every(({ ownerArn }) => ownerArn)) return [];
    const message = `${quote(role.arn)} trusts Pod Identity with no condition, so any cluster of the account may use it`;
    const pin = { 'aws:RequestTag/eks-cluster-arn': [cluster.arn ?? ''] };
    // Without session tags the condition would never hold.
    const fix = associations.every(({ disableSessionTags }) => !disableSessionTags)
      ? narrowing(role, open, ['Service', POD_IDENTITY_SERVICE], pin, flags)
      : undefined;
    return [warningAt(sourceOf(role), 'pod-identity-trust-open', message, fix)];
  }

  const { issuer, iamRoles } = workloads;
  return iamRoles.flatMap((facts) => {
    const namesIssuer = issuer && JSON.stringify(facts.trust).includes(providerName(issuer));
    const account = parseArn(facts.arn);
    if (!account || !(namesIssuer || associated.has(facts.arn))) return [];
    try {
      const role = parsed(facts);
      return [
        ...(namesIssuer ? irsa(role, providerArnOf(account, issuer)) : []),
        ...podIdentity(role),
      ].map((finding) => ({ ...finding, subject: role.arn }));
    } catch (error) {
      if (!(error instanceof IamKubeError)) throw error;
      return [warningAt(sourceOf(facts), 'access-unknown', error.message)];
    }
  });
}

function parsed({ arn, trust }: IamRoleFacts): TrustingRole {
  const fail = (_: unknown, fault: string): Error =>
    new IamKubeError('access-unknown', `cannot judge the trust policy of ${quote(arn)}: ${fault}`);
  return { arn, trust: readTrustPolicy(trust, fail) };
}

/** The command that adds a condition to these statements, for one of their principals alone. */
function narrowing(
  role: TrustingRole,
  statements: readonly Statement[],
  [type, name]: readonly [type: 'Service' | 'Federated', name: string],
  pin: Readonly<Record<string, readonly string[]>>,
  flags: ProgramFlags,
): string {
  const Statement = role.trust.statements.flatMap((statement): JsonObject[] => {
    const { source } = statement;
    if (!statements.includes(statement)) return [source];
    const conditions = source.Condition as Record<string, JsonObject> | undefined;
    const Condition = { ...conditions, StringEquals: { ...conditions?.StringEquals, ...pin } };
    const narrowed = { ...source, Principal: { [type]: name }, Condition };
    const { service, federated } = statement.principals;
    const others = Object.entries({
      ...(source.Principal as JsonObject),
      [type]: (type === 'Service' ? service : federated).filter((it) => it !== name),
    }).filter(([, names]) => [names].flat().length > 0);
    if (others.length === 0) return [narrowed];
    // A Sid must be unique.
    return [
      { ...source, Principal: Object.fromEntries(others) },
      { ...narrowed, Sid: undefined },
    ];
  });
  const document = JSON.stringify({ ...role.trust.source, Statement });
  const iam = (action: string, ...args: string[]): string =>
    commandLine(flags, 'aws', 'iam', action, `--role-name=${nameOf(role.arn)}`, ...args);
  // The shell's credentials may be another account's, which can have a role of the same name.
  const check = `${iam('get-role', '--query=Role.Arn', '--output=text')} | grep -xF ${shellQuote(role.arn)}`;
  return `${check} && ${iam('update-assume-role-policy', '--policy-document', document)}`;
}

function sourceOf({ arn }: { arn: string }): string {
  return `iam-role/${nameOf(arn)}`;
}

function nameOf(roleArn: string): string {
  return roleArn.slice(roleArn.lastIndexOf('/') + 1);
}
