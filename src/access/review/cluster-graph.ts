// One cluster's users, groups, ServiceAccounts and grants, as nodes. All rights come from the
// evaluator. Here a subject only holds them; the files beside this one add the steps.
import { ANONYMOUS, AUTHENTICATED, MASTERS, NODES, UNAUTHENTICATED } from '../../kube/names.js';
import type { PolicyRule } from '../../kube/rbac.js';
import {
  type ServiceAccountName,
  serviceAccountOf,
  subjectOf,
} from '../../workload/setup/names.js';
import { AccessEvaluator } from '../model/evaluator.js';
import { type Grant, isTemplate, NODE_GRANT } from '../model/grants.js';
import type { MappedIdentity } from '../model/identities.js';
import type { AccessPicture } from '../model/picture.js';
import { ensure, holds, Node } from './graph.js';
import { type Powers, powersOf } from './powers.js';

type SubjectKind = 'User' | 'Group';

export interface AccountNodes extends ServiceAccountName {
  /** Having a token of the account. AWS takes that, and does not take impersonation. */
  readonly token: Node;
  /** False for one that a binding, association or trust policy names and nobody has made. */
  readonly exists: boolean;
  /** Stands for the accounts that a pattern in a trust policy would admit. */
  readonly isFamily: boolean;
  /** Having its Kubernetes rights. A family has none. */
  readonly user: Node | undefined;
}

export class ClusterGraph {
  /** The cluster's name, or more if another cluster of the review has that name too. */
  readonly label: string;
  readonly evaluator: AccessEvaluator;
  /** By username. */
  readonly accounts = new Map<string, AccountNodes>();
  /** Being a user or in a group, by `User:NAME` or `Group:NAME`. */
  readonly subjects = new Map<string, Node>();
  /** Each AWS principal, once it has signed in. */
  readonly sessions = new Map<Node, MappedIdentity>();
  readonly grants = new Map<Grant, Node>();
  /** Each ServiceAccount's token leads here, for a trust policy that admits them all. */
  readonly anyToken = new Node();
  readonly #templates = new Map<string, Node>();
  readonly #equalGrants = new Map<string, Grant>();
  readonly #powers = new Map<readonly PolicyRule[], Powers>();
  readonly #areAccountsRead: boolean;

  constructor(picture: AccessPicture, label: string) {
    this.label = label;
    this.evaluator = new AccessEvaluator(picture);
    const { workloads, gaps } = picture;
    this.#areAccountsRead = !!workloads && !gaps.some(({ part }) => part === 'service-accounts');

    this.subject('Group', MASTERS);
    // Off EKS, most nodes sign in by a certificate, which no mapping or binding shows.
    if (picture.cluster.arn === undefined && workloads?.pods.some(({ node }) => node)) {
      this.subject('Group', NODES);
    }
    for (const account of workloads?.serviceAccounts ?? []) this.account(account, true);
    for (const key of this.evaluator.boundSubjects().keys()) {
      const kind = key.startsWith('User:') ? 'User' : 'Group';
      const name = key.slice(kind.length + 1);
      const account = kind === 'User' && serviceAccountOf(name);
      if (account) this.account(account);
      else this.subject(kind, name);
    }
  }

  get picture(): AccessPicture {
    return this.evaluator.picture;
  }

  subject(kind: SubjectKind, name: string): Node {
    const key = `${kind}:${name}`;
    return ensure(this.subjects, key, () => {
      const account = kind === 'User' ? serviceAccountOf(name) : undefined;
      const node = new Node({ kind: account ? 'ServiceAccount' : kind, name, cluster: this.label });
      const grants =
        key === `Group:${MASTERS}`
          ? this.evaluator.grantsOf({ username: '', groups: [MASTERS] }).reverse()
          : (this.evaluator.boundSubjects().get(key) ?? []);
      for (const grant of grants) holds(node, this.#nodeOf(grant));
      if (key === `Group:${NODES}`) holds(node, this.grant(NODE_GRANT));
      const groups = [
        ...(account ? groupsOfAccountsIn(account.namespace) : []),
        ...(kind === 'User' ? [name === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED] : []),
      ];
      for (const group of groups) this.#join(node, 'Group', group);
      return node;
    });
  }

  account({ namespace, name }: ServiceAccountName, exists = !this.#areAccountsRead): AccountNodes {
    const username = subjectOf({ namespace, name });
    return ensure(this.accounts, username, () => {
      const isFamily = /[*?]/.test(username);
      const user = isFamily ? undefined : this.subject('User', username);
      const token = new Node(
        user?.actor ?? { kind: 'ServiceAccount', name: username, cluster: this.label },
      );
      if (user) holds(token, user);
      return { namespace, name, token, user, exists: exists && !isFamily, isFamily };
    });
  }

  /** What the principal holds in this cluster. */
  signIn(identity: MappedIdentity): Node {
    const { username, groups, policies } = identity;
    const session = new Node();
    this.sessions.set(session, identity);
    const nodeGroups = groups.filter((group) => group === NODES);
    const unbound = this.evaluator
      .grantsOf({ username: nodeGroups.length > 0 ? username : '', groups: nodeGroups, policies })
      .filter(({ kind }) => kind !== 'binding');
    for (const grant of unbound) holds(session, this.grant(grant));
    this.#join(session, 'User', username);
    for (const group of groups) this.#join(session, 'Group', group);
    return session;
  }

  /** For a grant that no binding gives. Those that read the same are one node. */
  grant(grant: Grant): Node {
    const key = `${grant.via} ${grant.namespace ?? ''}`;
    return this.#nodeOf(ensure(this.#equalGrants, key, () => grant));
  }

  powersOf({ rules }: Grant): Powers {
    return rules ? ensure(this.#powers, rules, () => powersOf(rules)) : {};
  }

  #nodeOf(grant: Grant): Node {
    return ensure(this.grants, grant, () => new Node());
  }

  /** A name that nothing is bound to gets no node. */
  #join(member: Node, kind: SubjectKind, name: string): void {
    const key = `${kind}:${name}`;
    if (member.actor === undefined && isTemplate(name)) {
      const family = ensure(this.#templates, key, () => this.#familyOf(kind, name));
      holds(member, family);
    } else if (name === MASTERS && kind === 'Group') {
      holds(member, this.subject(kind, name));
    } else if (this.evaluator.boundSubjects().has(key)) {
      holds(member, this.subject(kind, name), `${kind.toLowerCase()} ${name}`);
    }
  }

  /** Whoever assumes a role names the session, and so chooses among the template's names. */
  #familyOf(kind: SubjectKind, template: string): Node {
    const family = new Node();
    const identity =
      kind === 'User' ? { username: template, groups: [] } : { username: '', groups: [template] };
    const names = new Set(this.evaluator.grantsOf(identity).flatMap(({ onlyAs }) => onlyAs ?? []));
    for (const name of names) {
      const text = `${kind.toLowerCase()} ${name}, in a session that fills ${template} so`;
      if (!isTemplate(name)) holds(family, this.subject(kind, name), text);
    }
    return family;
  }
}

export function groupsOfAccountsIn(namespace: string): string[] {
  return [`system:serviceaccounts:${namespace}`, 'system:serviceaccounts'];
}

/** A binding's own name shows its namespace. */
export function describeHeld({ kind, via, namespace }: Grant): string {
  return kind === 'access-policy' && namespace !== undefined ? `${via} in ${namespace}` : via;
}
