// Where a right over a namespace can land: its ServiceAccounts, or those of its running pods.

import { matches, wildcards } from '../../aws/trust-policy/pattern.js';
import { groupBy } from '../../core/group-by.js';
import { PrefixIndex } from '../../core/prefix-index.js';
import { MASTERS } from '../../kube/names.js';
import { keyOf, type ServiceAccountName, subjectOf } from '../../workload/setup/names.js';
import { covers } from '../model/evaluator.js';
import type { PodFacts } from '../model/picture.js';
import type { Actor } from './answer.js';
import { type AccountNodes, type ClusterGraph, groupsOfAccountsIn } from './cluster-graph.js';
import { ensure, holds, Node } from './graph.js';

export type TargetKind =
  'new-pod' | 'running-pod' | 'token' | 'stored-token' | 'new-stored-token' | 'impersonated';

/** Make it once the cluster's graph has all of its accounts. */
export class Targets {
  readonly #cluster: ClusterGraph;
  readonly #pods: Map<string, PodFacts[]>;
  readonly #accounts: Map<string, AccountNodes[]>;
  /** The accounts whose namespace is a pattern of a trust policy, by that pattern. */
  readonly #families: Map<string, AccountNodes[]>;
  /** Those patterns, by each namespace that they match and by their own fixed start. */
  readonly #patternsMatching = new Map<string, string[]>();
  readonly #patternsByStart: Map<string, string[]>;
  readonly #secrets: Map<string, readonly string[] | undefined>;
  readonly #namespaces: PrefixIndex;
  readonly #nodes = new Map<string, Node>();

  constructor(cluster: ClusterGraph) {
    const { pods = [], serviceAccounts = [] } = cluster.picture.workloads ?? {};
    this.#cluster = cluster;
    this.#pods = groupBy(pods, ({ namespace }) => namespace);
    this.#secrets = new Map(
      serviceAccounts.filter((it) => it.secrets?.length).map((it) => [keyOf(it), it.secrets]),
    );
    const accounts = [...cluster.accounts.values()];
    const isWide = ({ namespace }: AccountNodes): boolean => /[*?]/.test(namespace);
    this.#accounts = groupBy(
      accounts.filter((it) => !isWide(it)),
      ({ namespace }) => namespace,
    );
    this.#families = groupBy(accounts.filter(isWide), ({ namespace }) => namespace);
    this.#patternsByStart = groupBy(this.#families.keys(), fixedStart);
    // An access policy may name a namespace before it exists.
    const scopes = [...cluster.grants.keys()].flatMap(({ namespace }) =>
      namespace === undefined || namespace.includes('*') ? [] : namespace,
    );
    this.#namespaces = new PrefixIndex(
      new Set([
        ...[...cluster.picture.namespaces, ...scopes],
        ...[...this.#accounts.keys(), ...this.#pods.keys()],
      ]),
    );
    for (const text of this.#families.keys()) {
      const pattern = wildcards(text);
      for (const namespace of this.#namespaces.startingWith(fixedStart(text))) {
        if (matches(pattern, namespace))
          ensure(this.#patternsMatching, namespace, () => []).push(text);
      }
    }
  }

  podsIn(namespace: string): readonly PodFacts[] {
    return this.#pods.get(namespace) ?? [];
  }

  /** `scope` is a grant's. `names` are those of the pods, accounts or Secrets that it is held to. */
  in(kind: TargetKind, scope: string | undefined, names?: readonly string[]): Node {
    return ensure(this.#nodes, `${kind} ${scope ?? ''} ${JSON.stringify(names)}`, () => {
      const node = new Node();
      if (scope !== undefined && !scope.includes('*')) {
        this.#fill(node, kind, scope, names);
        return node;
      }
      const start = fixedStart(scope ?? '');
      for (const namespace of this.#namespaces.startingWith(start)) {
        const isCovered = covers(scope, namespace);
        if (isCovered) holds(node, this.in(kind, namespace, names));
        else if (isCovered === undefined) {
          holds(node, this.in(kind, namespace, names), unclearScope(scope), 'unknown');
        }
      }
      if (kind !== 'token' && kind !== 'new-pod') return node;
      // The scope and a trust policy's pattern may meet in a namespace that is made later.
      for (const [other, patterns] of this.#patternsByStart) {
        if (!other.startsWith(start) && !start.startsWith(other)) continue;
        for (const pattern of patterns) holds(node, this.#familyTokens(pattern, names));
      }
      return node;
    });
  }

  /** The pods of these nodes, or of every node. */
  onNodes(names?: readonly string[]): Node {
    return ensure(this.#nodes, JSON.stringify(['nodes', names]), () => {
      const node = new Node();
      const { pods = [] } = this.#cluster.picture.workloads ?? {};
      this.#enter(
        node,
        pods.filter((pod) => pod.node && (names?.includes(pod.node) ?? true)),
      );
      return node;
    });
  }

  /** These users, or all that hold something. A ServiceAccount's name is not a user's. */
  users(names?: readonly string[]): Node {
    return this.#subjects(['users', names], () =>
      (names?.map((name) => this.#cluster.subject('User', name)) ?? this.#allSubjects()).filter(
        ({ actor }) => actor?.kind === 'User',
      ),
    );
  }

  /** Whatever a client certificate may name. Admission refuses a request for `system:masters`. */
  certified(): Node {
    return this.#subjects(['certified'], () =>
      this.#allSubjects().filter(({ actor }) => actor?.name !== MASTERS),
    );
  }

  #familyTokens(pattern: string, names?: readonly string[]): Node {
    return ensure(this.#nodes, JSON.stringify(['families', pattern, names]), () => {
      const node = new Node();
      holdTokens(node, this.#families.get(pattern) ?? [], names);
      return node;
    });
  }

  #allSubjects(): Node[] {
    return [...this.#cluster.subjects.values()];
  }

  #subjects(key: readonly unknown[], list: () => readonly Node[]): Node {
    return ensure(this.#nodes, JSON.stringify(key), () => {
      const node = new Node();
      for (const subject of list()) {
        const { kind, name } = subject.actor as Actor;
        holds(node, subject, `as ${kind === 'Group' ? 'group' : 'user'} ${name}`);
      }
      return node;
    });
  }

  #fill(node: Node, kind: TargetKind, namespace: string, names?: readonly string[]): void {
    const isNamed = ({ name }: { name: string }): boolean => names?.includes(name) ?? true;
    const accounts = this.#accounts.get(namespace) ?? [];

    if (kind === 'new-pod') {
      holds(node, this.in('token', namespace));
    } else if (kind === 'running-pod') {
      this.#enter(node, this.podsIn(namespace).filter(isNamed));
    } else if (kind === 'token') {
      holdTokens(node, accounts, names);
      for (const pattern of this.#patternsMatching.get(namespace) ?? []) {
        holds(node, this.#familyTokens(pattern, names));
      }
    } else if (kind === 'impersonated') {
      // The API server does not ask whether an impersonated account exists.
      for (const name of names ?? []) {
        const account = { namespace, name };
        holds(node, this.#cluster.subject('User', subjectOf(account)), actingAs(account));
      }
      for (const account of names ? [] : accounts) {
        if (account.user) holds(node, account.user, actingAs(account));
      }
      for (const group of groupsOfAccountsIn(namespace)) {
        const members = this.#cluster.subjects.get(`Group:${group}`);
        if (members) holds(node, members, `group ${group}`);
      }
    } else {
      // A token in a Secret names no issuer that AWS knows, so it leads to the user alone.
      for (const account of accounts) {
        const { exists, user } = account;
        if (!exists || !user) continue;
        const listed = this.#secrets.get(keyOf(account))?.some((name) => isNamed({ name }));
        if (listed || kind === 'new-stored-token') holds(node, user, actingAs(account));
        else if (!names || names.some((name) => name.startsWith(account.name))) {
          holds(node, user, `${actingAs(account)}, if a Secret holds its token`, 'conditional');
        }
      }
    }
  }

  /** One pod stands for all that share its account. */
  #enter(node: Node, pods: readonly PodFacts[]): void {
    const entered = new Map<string, Set<string>>();
    for (const { namespace, name, serviceAccount } of pods) {
      const names = ensure(entered, namespace, () => new Set());
      if (names.has(serviceAccount)) continue;
      names.add(serviceAccount);
      const account = this.#cluster.account({ namespace, name: serviceAccount });
      holds(node, account.token, `in pod ${name}, ${actingAs(account)}`);
    }
  }
}

function holdTokens(
  node: Node,
  accounts: readonly AccountNodes[],
  names?: readonly string[],
): void {
  for (const account of accounts) {
    if (names && !names.some((name) => matches(wildcards(account.name), name))) continue;
    if (account.exists) holds(node, account.token, actingAs(account));
    else holds(node, account.token, `${actingAs(account)}, if it is created`, 'conditional');
  }
}

function actingAs(account: ServiceAccountName): string {
  return `as ServiceAccount ${keyOf(account)}`;
}

function fixedStart(pattern: string): string {
  return pattern.replace(/[*?].*/s, '');
}

export function unclearScope(scope: string | undefined): string {
  return `AWS does not document which namespaces ${scope} covers`;
}
