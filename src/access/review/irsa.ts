// Which ServiceAccounts a role's trust policy admits. A pod can project its own token and name any
// role, so the annotation decides nothing.
import { type Arn, parseArn } from '../../aws/arn.js';
import { evaluateTrust } from '../../aws/trust-policy/evaluate.js';
import type { Statement, TrustPolicy } from '../../aws/trust-policy/parse.js';
import { matches, wildcards } from '../../aws/trust-policy/pattern.js';
import {
  audiencesToTry,
  claimKey,
  providerArnOf,
  webIdentityRequest,
} from '../../aws/trust-policy/web-identity.js';
import { groupBy } from '../../core/group-by.js';
import { PrefixIndex } from '../../core/prefix-index.js';
import { serviceAccountOf } from '../../workload/setup/names.js';
import { type ReadRole, type TrustVerdict, verdictOf } from './aws-graph.js';
import type { AccountNodes, ClusterGraph } from './cluster-graph.js';

const PREFIX = 'system:serviceaccount:';
export const EVERY_ACCOUNT = `${PREFIX}*:*`;

export interface Admitted extends TrustVerdict {
  readonly account: AccountNodes;
  /** Set when the policy does not look at the subject, so that `account` stands for all. */
  readonly isEveryAccount?: boolean;
}

/** Gives the usernames that have the fixed ends of a pattern. Only the evaluator decides on them. */
export type CandidateFinder = (pattern: string) => readonly string[];

export function candidateFinder(usernames: readonly string[]): CandidateFinder {
  const lastField = (text: string): string => text.slice(text.lastIndexOf(':'));
  const byStart = new PrefixIndex(usernames);
  const byName = groupBy(usernames, lastField);
  return (pattern) => {
    const parts = pattern.split(/[*?]/);
    const [start = '', end = ''] = [parts[0], parts.at(-1)];
    const isByName = end.includes(':') && PREFIX.startsWith(start);
    const some = isByName ? byName.get(lastField(end)) : byStart.startingWith(start);
    return (some ?? []).filter((name) => name.startsWith(start) && name.endsWith(end));
  };
}

/** `existingFor` finds the accounts that exist, which a pattern is tried on. */
export function admittedByIrsa(
  cluster: ClusterGraph,
  { arn, trust }: ReadRole,
  existingFor: CandidateFinder,
): Admitted[] {
  const issuer = cluster.picture.workloads?.issuer;
  if (!issuer || !trust) return [];
  const providerArn = providerArnOf(parseArn(arn) as Arn, issuer);
  const subjectKey = claimKey(providerArn, 'sub').toLowerCase();
  const patterns = new Set(
    trust.statements
      .filter((it) => it.effect === 'Allow' && it.principals.federated.includes(providerArn))
      .flatMap((it) => subjectsOf(it, subjectKey)),
  );
  if (patterns.size === 0) return [];

  const candidates = new Set<string>();
  const isEveryAccount = !trust.statements.some(({ conditions }) =>
    // A value may hold the subject as a policy variable.
    conditions.some(({ key, values }) => `${key} ${values}`.toLowerCase().includes(subjectKey)),
  );
  for (const pattern of patterns) {
    for (const username of familiesOf(pattern)) candidates.add(username);
    if (isEveryAccount || !/[*?]/.test(pattern)) continue;
    for (const username of existingFor(pattern)) candidates.add(username);
  }
  const audiences = audiencesToTry(trust);
  return [...candidates].flatMap((username) => {
    const name = serviceAccountOf(username);
    // One account that a family would hold is tried for all of them.
    const verdict = judge(trust, providerArn, username.replace(/[*?]/g, 'x'), audiences);
    return name && verdict ? { ...verdict, account: cluster.account(name), isEveryAccount } : [];
  });
}

/** The usernames, with wildcards, that a pattern stands for. One wildcard may span several fields. */
function familiesOf(pattern: string): string[] {
  return endsOf(pattern)
    .flatMap((end) => (end.includes(':') ? end : withColon(end)))
    .map((end) => PREFIX + end)
    .filter(serviceAccountOf);
}

/** What may be left of a pattern for `NAMESPACE:NAME`, once it has matched the prefix. */
function endsOf(pattern: string): string[] {
  if (pattern.startsWith(PREFIX)) return [pattern.slice(PREFIX.length)];
  return Array.from(pattern, (char, at) =>
    matches(wildcards(pattern.slice(0, at + 1)), PREFIX)
      ? [pattern.slice(char === '*' ? at : at + 1)]
      : [],
  ).flat();
}

/** Each way in which a wildcard can supply the colon between namespace and name. */
function withColon(end: string): string[] {
  return Array.from(
    end.matchAll(/[*?]/g),
    ({ 0: wildcard, index }) =>
      `${end.slice(0, index)}${wildcard === '*' ? '*:*' : ':'}${end.slice(index + 1)}`,
  );
}

/** Patterns that every subject which the statement admits must match one of. */
function subjectsOf({ conditions }: Statement, subjectKey: string): readonly string[] {
  const narrowing = conditions.find(
    ({ key, operator, values }) =>
      key.toLowerCase() === subjectKey &&
      /^(?:For\w+:)?String(?:Equals|Like)(?:IfExists)?$/.test(operator) &&
      !values.some((value) => value.includes('${')),
  );
  if (narrowing) return narrowing.values;
  // Under any other operator, an account that is named may be admitted before it exists.
  const named = conditions.flatMap(({ key, values }) =>
    key.toLowerCase() === subjectKey ? values : [],
  );
  return [EVERY_ACCOUNT, ...named.map((value) => value.toLowerCase())];
}

function judge(
  trust: TrustPolicy,
  providerArn: string,
  subject: string,
  audiences: readonly string[],
): TrustVerdict | undefined {
  let doubtful: TrustVerdict | undefined;
  for (const audience of audiences) {
    const request = webIdentityRequest({ providerArn, subject, audience });
    const verdict = verdictOf(evaluateTrust(trust, request));
    if (verdict?.certainty === 'known') return verdict;
    doubtful ??= verdict;
  }
  return doubtful;
}
