// What lint says about the AWS principals that can sign in to a live cluster. Kubernetes' own
// subjects, nodes and the roles of AWS's services are passed over, as nobody chooses their rights.

import { type AccessEvaluator, ANYTHING, covers } from '../../access/model/evaluator.js';
import { type Identity, type MappedIdentity, ownGroupsOf } from '../../access/model/identities.js';
import type { AccessEntry } from '../../access/model/picture.js';
import { describePolicy, rulesOfPolicy } from '../../access/model/policies.js';
import type { Attributes } from '../../access/model/rules.js';
import { isNamespaceScope } from '../../access/plan/wanted.js';
import { parseArn, parsePrincipal, withoutPath } from '../../aws/arn.js';
import type { ReasonCode } from '../../core/codes.js';
import { quote } from '../../core/quote.js';
import { AUTHENTICATED, NODES } from '../../kube/names.js';
import type { Place } from '../../mapping/model.js';
import { commandLine, type LintFinding, type ProgramFlags, warningAt } from './finding.js';

/** A list or a watch returns the Secrets' contents too. */
export const READING_SECRETS: readonly Attributes[] = ['get', 'list', 'watch'].map((verb) => ({
  verb,
  group: '',
  resource: 'secrets',
}));

interface RuleContext {
  readonly identity: MappedIdentity;
  readonly evaluator: AccessEvaluator;
  /** An `iamkube access` command about this principal. */
  access(action: 'grant' | 'revoke', ...args: string[]): string;
  warn(code: ReasonCode, what: string, fix?: string): LintFinding;
}

export function lintAccess(evaluator: AccessEvaluator, flags: ProgramFlags): LintFinding[] {
  const { accessEntries, cluster, gaps } = evaluator.picture;
  const identities = evaluator
    .identities()
    .filter((it) => parsePrincipal(it.principal) && !isEksOwn(it))
    // An entry that could not be read may hide the row.
    .filter((it) => it.accessEntry || !hasEntryGap(evaluator, it));
  const rules = [
    ...(gaps.some(({ part }) => part === 'rbac') ? [] : [unboundNames]),
    ...(gaps.some(({ part }) => part === 'namespaces') ? [] : [emptyScopes]),
    unknownPolicies,
    readsSecrets,
    ...(cluster.arn ? [foreignAdmin] : []),
  ];
  return [
    ...accessEntries.flatMap((entry) => staleEntry(entry, flags)),
    ...identities.flatMap((identity) => {
      const { principal, mapping } = identity;
      const context: RuleContext = {
        identity,
        evaluator,
        access: (action, ...args) => accessCommand(flags, action, principal, ...args),
        warn: warningsAbout(principal, mapping),
      };
      return rules.flatMap((rule) => rule(context));
    }),
  ];
}

/** `row` is the principal's mapping. Without one, a warning is about its access entry. */
function warningsAbout(principal: string, row?: Place): RuleContext['warn'] {
  const where = row ?? `access-entry/${withoutPath(principal).split(':').at(-1)}`;
  return (code, what, fix) => ({
    ...warningAt(where, code, `${quote(principal)} ${what}`, fix),
    subject: principal,
  });
}

function staleEntry({ principalArn, stale }: AccessEntry, flags: ProgramFlags): LintFinding[] {
  if (!stale) return [];
  const warn = warningsAbout(principalArn);
  if (stale === 'principal-deleted') {
    const fix = accessCommand(flags, 'revoke', principalArn, '--keep-account');
    return [warn('entry-principal-deleted', 'no longer exists in IAM', fix)];
  }
  // The new role may have another path.
  const fix = accessCommand(flags, 'grant', withoutPath(principalArn));
  const what = 'was deleted and recreated, so its access entry no longer works';
  return [warn('entry-principal-recreated', what, fix)];
}

function unboundNames({ identity, evaluator, access, warn }: RuleContext): LintFinding[] {
  const groups = ownGroupsOf(identity);
  const unbound = groups.filter(
    (group) => evaluator.grantsOf({ username: '', groups: [group] }).length === 0,
  );
  const named = unbound.map((group) => quote(group)).join(', ');
  if (evaluator.grantsOf({ ...identity, groups }).length === 0) {
    const what = `has no access policy, and no binding names its username${named && ` or ${named}`}`;
    return [warn('access-grants-nothing', what, access('revoke', '--keep-account'))];
  }
  // Kubernetes and EKS give their own groups a meaning without a binding.
  return unbound
    .filter((group) => !/^(?:system|eks):/.test(group))
    .map((group) =>
      warn(
        'group-unbound',
        `is in ${quote(group)}, which no RBAC binding refers to`,
        // `revoke` takes no name with a space at its ends.
        group === group.trim() ? access('revoke', `--group=${group}`) : undefined,
      ),
    );
}

function emptyScopes({ identity, evaluator, access, warn }: RuleContext): LintFinding[] {
  const matches = (scope: string): boolean =>
    evaluator.picture.namespaces.some((namespace) => covers(scope, namespace) !== false);
  return (identity.policies ?? []).flatMap(({ policyArn, namespaces = [] }) => {
    const empty = namespaces.filter((scope) => !matches(scope));
    if (empty.length === 0) return [];
    const rights = (scopes: readonly string[]): string[] => [
      `--policy=${policyArn}`,
      ...scopes.map((scope) => `--namespace=${scope}`),
    ];
    // `revoke` takes only a well-formed scope that no other covers. Any other goes with its policy.
    const standsAlone = (scope: string): boolean =>
      isNamespaceScope(scope) &&
      namespaces.every((it) => empty.includes(it) || covers(it, scope) === false);
    const rest = namespaces.filter(matches);
    const steps = empty.every(standsAlone)
      ? [access('revoke', ...rights(empty))]
      : [
          access('revoke', ...rights([])),
          ...(rest.length ? [access('grant', ...rights(rest))] : []),
        ];
    const what = `has ${describePolicy({ policyArn, namespaces: empty })}, and no namespace matches`;
    return warn('scope-matches-nothing', what, steps.join(' && '));
  });
}

function unknownPolicies({ identity, warn }: RuleContext): LintFinding[] {
  return (identity.policies ?? [])
    .filter(({ policyArn }) => !rulesOfPolicy(policyArn))
    .map((it) =>
      warn('access-policy-unknown', `has ${describePolicy(it)}, whose rules are unknown`),
    );
}

function readsSecrets(context: RuleContext): LintFinding[] {
  const { identity, evaluator, warn } = context;
  const [grant] = READING_SECRETS.flatMap((request) => {
    const decision = evaluator.decide(identity, request);
    return decision.kind === 'allowed' ? decision.by : [];
  });
  // An admin reads them by design.
  if (!grant || evaluator.isAdmin(identity)) return [];
  const what = `can read every Secret of the cluster, by ${grant.via}`;
  return [warn('secrets-readable', what, takingAway(context, READING_SECRETS))];
}

function foreignAdmin(context: RuleContext): LintFinding[] {
  const { identity, evaluator, warn } = context;
  const { account } = parseArn(identity.principal) ?? {};
  if (account === parseArn(evaluator.picture.cluster.arn ?? '')?.account) return [];
  if (evaluator.decide(identity, ANYTHING).kind !== 'allowed') return [];
  const what = `is a cluster admin, and whoever controls the account ${account} decides who that is`;
  return [warn('foreign-admin', what, takingAway(context, [ANYTHING, ...READING_SECRETS]))];
}

/** Takes the policies and groups that allow any of the requests. `view` is within each such policy. */
function takingAway(
  { identity, evaluator, access }: RuleContext,
  requests: readonly Attributes[],
): string {
  const allows = (part: Partial<Identity>): boolean =>
    requests.some(
      (it) => evaluator.decide({ username: '', groups: [], ...part }, it).kind === 'allowed',
    );
  if (allows({ username: identity.username, groups: [AUTHENTICATED] })) {
    return access('revoke', '--keep-account');
  }
  const policies = (identity.policies ?? []).filter((it) => allows({ policies: [it] }));
  const groups = ownGroupsOf(identity).filter((it) => allows({ groups: [it] }));
  const revoke = access(
    'revoke',
    ...policies.map(({ policyArn }) => `--policy=${policyArn}`),
    ...groups.map((group) => `--group=${group}`),
  );
  return policies.length > 0 ? `${revoke} && ${access('grant', '--policy=view')}` : revoke;
}

function accessCommand(flags: ProgramFlags, ...args: string[]): string {
  return commandLine(flags, 'iamkube access', ...args, '--approve');
}

function hasEntryGap(evaluator: AccessEvaluator, { principal }: MappedIdentity): boolean {
  return evaluator.signInGaps(principal).some(({ part }) => part === 'access-entries');
}

function isEksOwn({ principal, accessEntry, groups }: MappedIdentity): boolean {
  const isNode = (accessEntry?.type ?? 'STANDARD') !== 'STANDARD' || groups.includes(NODES);
  return isNode || /:role\/(?:aws-service-role\/|AWSServiceRoleFor)/i.test(principal);
}
