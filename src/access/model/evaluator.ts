// Trust: this is the one evaluator of a cluster's access. Plans, explain, lint and the sandbox's
// authorizer all ask it. It says "denied" only when nothing that could allow is unknown.
import { type Grant, Grants } from './grants.js';
import { Identities, type Identity, type MappedIdentity, principalKey } from './identities.js';
import type { AccessPicture, Gap } from './picture.js';
import { type Attributes, ruleAllows } from './rules.js';

export type AccessDecision =
  /** If every grant has `onlyAs`, only some sessions are allowed. */
  | { readonly kind: 'allowed'; readonly by: readonly Grant[] }
  | { readonly kind: 'denied' }
  | { readonly kind: 'unknown'; readonly because: readonly string[] };

export const ANYTHING: Attributes = { verb: '*', group: '*', resource: '*' };

export class AccessEvaluator {
  readonly picture: AccessPicture;
  readonly #identities: Identities;
  readonly #grants: Grants;

  constructor(picture: AccessPicture) {
    this.picture = picture;
    this.#identities = new Identities(picture);
    this.#grants = new Grants(picture);
  }

  /** The AWS principals that can sign in. `picture.gaps` says where there may be more. */
  identities(): MappedIdentity[] {
    return this.#identities.all().map(signedIn);
  }

  /** Undefined if the principal cannot sign in, which is certain only without `signInGaps`. */
  identityOf(principal: string): MappedIdentity | undefined {
    const identity = this.#identities.of(principal);
    return identity && signedIn(identity);
  }

  /** The unread parts that could make `identityOf` wrong for this principal. */
  signInGaps(principal: string): Gap[] {
    const hasEntry = this.#identities.of(principal)?.accessEntry !== undefined;
    const mappingsCount = !hasEntry && this.picture.cluster.authenticationMode !== 'API';
    return this.picture.gaps.filter(({ part, principalArn }) => {
      if (['mappings', 'creator', 'server-config'].includes(part)) return mappingsCount;
      if (part !== 'access-entries') return part === 'authentication-mode';
      return !principalArn || principalKey(principalArn) === principalKey(principal);
    });
  }

  grantsOf(identity: Identity): Grant[] {
    return this.#grants.of(identity);
  }

  /** What the bindings give, by `User:NAME` or `Group:NAME`. */
  boundSubjects(): ReadonlyMap<string, readonly Grant[]> {
    return this.#grants.bySubject;
  }

  decide(identity: Identity, request: Attributes): AccessDecision {
    const grants = this.grantsOf(identity);
    const by = grants.filter((grant) => grantAllows(grant, request) === true);
    if (by.length > 0) return { kind: 'allowed', by };
    const because = [
      ...grants
        .filter((grant) => grantAllows(grant, request) === undefined)
        .map(({ via, rules }) => `the ${rules ? 'namespaces' : 'rules'} of ${via} are unknown`),
      ...this.picture.gaps.filter(({ part }) => part === 'rbac').map(({ message }) => message),
    ];
    return because.length > 0 ? { kind: 'unknown', because } : { kind: 'denied' };
  }

  /** Whether every session of the identity is known to be allowed everything, everywhere. */
  isAdmin(identity: Identity): boolean {
    return this.grantsOf(identity).some((it) => !it.onlyAs && grantAllows(it, ANYTHING));
  }
}

/** Undefined when that is unknown. */
export function grantAllows(grant: Grant, request: Attributes): boolean | undefined {
  const isInScope = covers(grant.namespace, 'path' in request ? undefined : request.namespace);
  const isInRules = grant.rules?.some((rule) => ruleAllows(rule, request));
  if (isInScope === false || isInRules === false) return false;
  return isInScope && isInRules;
}

/** AWS documents only a `*` at the end of a namespace, so any other is unknown. */
export function covers(
  scope: string | undefined,
  namespace: string | undefined,
): boolean | undefined {
  if (scope === undefined || scope === namespace) return true;
  if (namespace === undefined) return false;
  const star = scope.indexOf('*');
  if (star < 0 || !namespace.startsWith(scope.slice(0, star))) return false;
  return star === scope.length - 1 || undefined;
}

function signedIn(identity: MappedIdentity): MappedIdentity {
  return { ...identity, groups: [...new Set([...identity.groups, 'system:authenticated'])] };
}
