// The changes that a command wants, each beside the picture that it would leave.
import { IamKubeError } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import type { PlannedChange } from '../../core/plan.js';
import type { Reason } from '../../core/verdict.js';
import type { Role, RoleBinding } from '../../kube/rbac.js';
import type { Entry } from '../../mapping/model.js';
import type { Item } from '../aws-auth/edit.js';
import { AccessEvaluator } from '../model/evaluator.js';
import { principalKey } from '../model/identities.js';
import type { AccessEntry, AccessPicture, Gap } from '../model/picture.js';
import type { AccessTarget } from '../read/target.js';

export class Draft {
  readonly target: AccessTarget;
  readonly before: AccessEvaluator;
  /** The ARNs and accounts that the command is about. */
  readonly principals: string[] = [];
  readonly notes = new Set<string>();
  /** Why the plan needs --force. */
  readonly hazards: Reason[] = [];

  // The changes are made in this order. A binding grants nothing until a row names its group, and
  // a row must be gone before the entry that hides it.
  readonly rbacChanges: PlannedChange[] = [];
  readonly objectChanges: PlannedChange[] = [];
  /** aws-auth is written once, without the rows of these keys and with the new ones. */
  readonly cutRows = new Set<string>();
  readonly newRows: Item[] = [];
  readonly entryChanges: PlannedChange[] = [];

  /** By ARN, as they would be afterwards. */
  readonly entries: Map<string, AccessEntry>;
  readonly roles: Role[];
  readonly bindings: RoleBinding[];
  /** The entries of IAMIdentityMapping objects. */
  objects: readonly Entry[];
  readonly #entriesByKey: ReadonlyMap<string, readonly AccessEntry[]>;

  constructor(target: AccessTarget, picture: AccessPicture) {
    this.target = target;
    this.before = new AccessEvaluator(picture);
    this.entries = new Map(picture.accessEntries.map((it) => [it.principalArn, it]));
    this.roles = [...picture.roles];
    this.bindings = [...picture.bindings];
    this.objects = picture.mappings.find(({ mode }) => mode === 'CRD')?.entries ?? [];
    this.#entriesByKey = groupBy(picture.accessEntries, (it) => principalKey(it.principalArn));
  }

  get mode(): AccessPicture['cluster']['authenticationMode'] {
    return this.before.picture.cluster.authenticationMode;
  }

  /** The entries that a principal has now, under any path and stale ones too. */
  entriesOf(principalArn: string): readonly AccessEntry[] {
    return this.#entriesByKey.get(principalKey(principalArn)) ?? [];
  }

  gapIn(part: Gap['part']): Gap | undefined {
    return this.before.picture.gaps.find((gap) => gap.part === part);
  }

  /** Every plan starts with this, as none can be made without knowing the principal's entry. */
  concerns(principalArn: string): void {
    this.principals.push(principalArn);
    const gap = this.before
      .signInGaps(principalArn)
      .find(({ part }) => part === 'authentication-mode' || part === 'access-entries');
    if (gap) throw cannotPlan(gap);
  }
}

export function cannotPlan({ message }: Gap): IamKubeError {
  return new IamKubeError('access-unknown', `cannot make a plan: ${message}`);
}

export function unsupported(message: string): IamKubeError {
  return new IamKubeError('access-unsupported', message);
}
