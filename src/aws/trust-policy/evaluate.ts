// Trust: the request is already authenticated. Only the trust policy is judged here. AWS also
// applies the caller's own policies and those of the organization, which can only refuse more.
import { parseArn, parsePrincipal } from '../arn.js';
import {
  type ConditionResult,
  type ContextLookup,
  evaluateCondition,
  type MatchOutcome,
} from './condition.js';
import type { Statement, TrustPolicy } from './parse.js';
import { matches, wildcards } from './pattern.js';

type TrustCaller =
  | { readonly type: 'federated'; readonly providerArn: string }
  | { readonly type: 'service'; readonly name: string }
  /** `arns` has each name of the caller: a session's own ARN, and its role's with the path. */
  | { readonly type: 'aws'; readonly arns: readonly string[] };

export interface TrustRequest {
  readonly action: string;
  readonly caller: TrustCaller;
  /**
   * Condition keys, in any case. An empty list says that the request lacks the key. A key that is
   * left out is unknown if it is AWS's own (`aws:`, `sts:`), and otherwise absent.
   */
  readonly context: Readonly<Record<string, readonly string[]>>;
}

export interface StatementResult {
  /** From 1, as people count. */
  readonly number: number;
  readonly statement: Statement;
  readonly principalMatches: boolean;
  readonly actionMatches: boolean;
  /** All of them, even when the principal or an earlier condition has already failed. */
  readonly conditions: readonly ConditionResult[];
  readonly outcome: MatchOutcome;
}

export interface TrustResult {
  /** Only `allow` admits. */
  readonly decision: 'allow' | 'explicit-deny' | 'implicit-deny' | 'unknown';
  /** The statement behind any decision but `implicit-deny`. */
  readonly decidedBy?: StatementResult;
  readonly statements: readonly StatementResult[];
}

export function evaluateTrust(policy: TrustPolicy, request: TrustRequest): TrustResult {
  const lookup = lookupIn(request.context);
  const statements = policy.statements.map((statement, index): StatementResult => {
    const principalMatches = namesCaller(statement, request.caller);
    const actionMatches = coversAction(statement, request.action);
    const conditions = statement.conditions.map((condition) =>
      evaluateCondition(condition, lookup, policy.hasVariables),
    );
    const outcome = principalMatches && actionMatches ? allOf(conditions) : 'mismatch';
    return { number: index + 1, statement, principalMatches, actionMatches, conditions, outcome };
  });

  const find = (effect: Statement['effect'], outcome: MatchOutcome): StatementResult | undefined =>
    statements.find((it) => it.statement.effect === effect && it.outcome === outcome);
  const deny = find('Deny', 'match');
  if (deny) return { decision: 'explicit-deny', decidedBy: deny, statements };
  const allow = find('Allow', 'match') ?? find('Allow', 'unknown');
  if (!allow) return { decision: 'implicit-deny', statements };
  const decidedBy = find('Deny', 'unknown') ?? allow;
  return { decision: decidedBy.outcome === 'match' ? 'allow' : 'unknown', decidedBy, statements };
}

function lookupIn(context: TrustRequest['context']): ContextLookup {
  const known = new Map(
    Object.entries(context).map(([key, values]) => [key.toLowerCase(), values]),
  );
  return (key) => known.get(key.toLowerCase()) ?? (/^(aws|sts):/i.test(key) ? undefined : []);
}

function allOf(conditions: readonly ConditionResult[]): MatchOutcome {
  if (conditions.some(({ outcome }) => outcome === 'mismatch')) return 'mismatch';
  return conditions.some(({ outcome }) => outcome === 'unknown') ? 'unknown' : 'match';
}

/** A principal takes no wildcard but a lone `*`, and that admits no web identity. */
function namesCaller({ principals }: Statement, caller: TrustCaller): boolean {
  if (caller.type === 'federated') return principals.federated.includes(caller.providerArn);
  if (caller.type === 'service') {
    return principals.service.includes(caller.name) || principals.aws.includes('*');
  }
  return principals.aws.some(
    (name) => name === '*' || caller.arns.some((arn) => arn === name || isAccountOf(arn, name)),
  );
}

function isAccountOf(callerArn: string, name: string): boolean {
  const caller = parseArn(callerArn);
  const root = parsePrincipal(name);
  if (root?.type !== 'root') return name === caller?.account;
  return root.partition === caller?.partition && root.account === caller.account;
}

function coversAction({ actions, exceptActions }: Statement, action: string): boolean {
  const listed = actions.some((it) => matches(wildcards(it.toLowerCase()), action.toLowerCase()));
  return listed !== exceptActions;
}
