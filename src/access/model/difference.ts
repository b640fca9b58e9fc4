// Who gains and loses between two pictures. A grant counts only if it changes what may be done, so
// that swapping `system:masters` for the cluster admin policy is neither a gain nor a loss.
import { type AccessEvaluator, ANYTHING, covers, grantAllows } from './evaluator.js';
import type { Grant } from './grants.js';
import { type MappedIdentity, principalKey } from './identities.js';
import { type Attributes, requestsOf } from './rules.js';

export interface GrantChange {
  readonly grant: Grant;
  /** What this grant allows and the other picture does not. Undefined if its rules are unknown. */
  readonly requests: readonly Attributes[] | undefined;
}

export interface AccessChange {
  readonly principal: string;
  /** Undefined where the principal cannot sign in. */
  readonly before: MappedIdentity | undefined;
  readonly after: MappedIdentity | undefined;
  readonly gained: readonly GrantChange[];
  readonly lost: readonly GrantChange[];
}

/** Each principal whose sign-in, username or rights differ. The pictures' gaps apply to the result. */
export function differenceOf(old: AccessEvaluator, next: AccessEvaluator): AccessChange[] {
  const named = [...old.identities(), ...next.identities()];
  const principals = new Map(named.map(({ principal }) => [principalKey(principal), principal]));
  return [...principals.values()].flatMap((principal) => {
    const [before, after] = [old.identityOf(principal), next.identityOf(principal)];
    const [had, has] = [before ? old.grantsOf(before) : [], after ? next.grantsOf(after) : []];
    const [gained, lost] = [beyond(has, had), beyond(had, has)];
    const isSame = before?.username === after?.username && gained.length + lost.length === 0;
    return isSame ? [] : [{ principal, before, after, gained, lost }];
  });
}

/** The parts of `grants` that `others` do not cover. */
export function beyond(grants: readonly Grant[], others: readonly Grant[]): GrantChange[] {
  return grants.flatMap((grant): GrantChange[] => {
    const { via, rules, namespace, onlyAs } = grant;
    const wider = others.filter(
      (it) => (!it.onlyAs || it.onlyAs === onlyAs) && covers(it.namespace, namespace),
    );
    if (wider.some((it) => it.via === via && it.rules === rules)) return [];
    // Only a right to everything covers rules that are unknown.
    const asked = rules?.flatMap(requestsOf) ?? [ANYTHING];
    const requests = asked
      // A grant in a namespace never allows a URL.
      .filter((request) => !('path' in request && namespace !== undefined))
      .map((request) => ('path' in request ? request : { ...request, namespace }))
      .filter((request) => !wider.some((it) => grantAllows(it, request)));
    return requests.length === 0 ? [] : [{ grant, requests: rules && requests }];
  });
}
