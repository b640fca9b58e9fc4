// Turns the evaluation of a trust policy into steps: each condition of the Allow statement that
// comes nearest to the caller, and one line for every other statement.
import type { ConditionResult } from '../../../aws/trust-policy/condition.js';
import type { StatementResult, TrustResult } from '../../../aws/trust-policy/evaluate.js';
import type { Statement } from '../../../aws/trust-policy/parse.js';
import type { ReasonCode } from '../../../core/codes.js';
import { abridged, quote } from '../../../core/quote.js';
import { failed, ok, type Step, unchecked } from '../step.js';

/** The larger a statement's sum, the likelier it is meant for another caller. */
export const DISTANCE = { uncertain: 0.01, typo: 1, near: 3, far: 10 } as const;

/** Why one part of a statement does not fit the caller. */
export interface Miss {
  readonly code: ReasonCode;
  readonly distance: number;
  readonly fix?: string;
  /** Set when the rest of the statement means nothing for this caller, and is not shown. */
  readonly isForOthers?: boolean;
}

/** How one mechanism words the steps. */
export interface TrustWording {
  /** The name of the step with the verdict, and what the statements' steps are called. */
  readonly name: string;
  readonly statementName: string;
  readonly caller: string;
  showKey(key: string): string;
  principalMiss(statement: Statement): Miss & { message: string };
  actionMiss(statement: Statement): Miss & { message: string };
  conditionMiss(condition: ConditionResult): Miss;
}

export function statementSteps(
  { decision, decidedBy, statements }: TrustResult,
  wording: TrustWording,
): Step[] {
  const [nearest] = statements
    .filter(({ statement }) => statement.effect === 'Allow')
    .map((result) => ({ result, ...scoreStatement(result, wording) }))
    .sort((a, b) => a.distance - b.distance);

  const steps = statements.flatMap((result) => {
    if (result === nearest?.result) return nearest.steps;
    const describeOther = result.statement.effect === 'Deny' ? denyStep : unusedStatementStep;
    return describeOther(result, wording);
  });
  const { name, caller } = wording;
  if (decision === 'allow') steps.push(ok(name, `statement ${decidedBy?.number} allows ${caller}`));
  if (decision === 'unknown')
    steps.push(unchecked(name, `only AWS can decide statement ${decidedBy?.number}`));
  if (!nearest) {
    const message = 'no statement is an Allow';
    steps.push(failed(name, { code: 'trust-principal-mismatch', message }));
  }
  return steps;
}

export function quoted(values: readonly string[]): string {
  return abridged(values.map((value) => quote(value)));
}

function denyStep(result: StatementResult, wording: TrustWording): Step {
  const { outcome, conditions } = result;
  if (outcome === 'mismatch') return unusedStatementStep(result, wording);
  const name = nameOf(result, wording);
  const why = describeAll(conditions, wording);
  if (outcome === 'unknown') return unchecked(name, `a Deny that may apply: ${why}`);
  return failed(name, { code: 'trust-denied', message: `a Deny applies: ${why}` });
}

/** Describes a statement that plays no part in the answer. */
function unusedStatementStep(result: StatementResult, wording: TrustWording): Step {
  const { principalMatches, actionMatches, conditions, outcome } = result;
  const shown = conditions.filter((condition) => condition.outcome === outcome);
  let why = describeAll(shown, wording);
  if (!actionMatches) why = 'another action';
  if (!principalMatches) why = 'another principal';
  const verdicts = { match: 'also allows', unknown: 'may also allow', mismatch: 'is for others' };
  return ok(nameOf(result, wording), `${verdicts[outcome]}: ${why}`);
}

function scoreStatement(
  result: StatementResult,
  wording: TrustWording,
): { steps: Step[]; distance: number } {
  const name = nameOf(result, wording);
  const steps: Step[] = [];
  let distance = 0;
  const add = (miss: Miss & { message: string }): void => {
    steps.push(failed(name, miss, miss.fix));
    distance += miss.distance;
  };

  if (!result.principalMatches) {
    const miss = wording.principalMiss(result.statement);
    add(miss);
    if (miss.isForOthers) return { steps, distance };
  }
  if (!result.actionMatches) add(wording.actionMiss(result.statement));
  for (const condition of result.conditions) {
    const message = describe(condition, wording);
    if (condition.outcome === 'match') steps.push(ok(name, message));
    else if (condition.outcome === 'mismatch')
      add({ ...wording.conditionMiss(condition), message });
    else {
      steps.push(unchecked(name, message));
      distance += DISTANCE.uncertain;
    }
  }
  return { steps, distance };
}

function describeAll(conditions: readonly ConditionResult[], wording: TrustWording): string {
  return conditions.map((it) => describe(it, wording)).join('; ') || 'it has no condition';
}

function describe(
  { operator, key, expected, actual, doubt }: ConditionResult,
  { showKey }: TrustWording,
): string {
  const found = actual ? quoted(actual) || 'absent' : 'unknown';
  return `${operator} ${showKey(key)}: expected ${quoted(expected)}, actual ${found}${doubt ? ` (${doubt})` : ''}`;
}

function nameOf({ number }: StatementResult, { statementName }: TrustWording): string {
  return `${statementName} ${number}`;
}
