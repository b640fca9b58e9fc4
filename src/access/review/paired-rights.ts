// The steps that take two rights at once, which may come from different grants. One of the two is
// rare, such as `bind`, so only those who hold that one are looked at.

import { groupBy } from '../../core/group-by.js';
import { MASTERS } from '../../kube/names.js';
import type { PolicyRule, Role, RoleBinding } from '../../kube/rbac.js';
import { covers } from '../model/evaluator.js';
import type { Grant } from '../model/grants.js';
import { EVERYTHING } from '../model/policies.js';
import { type ClusterGraph, describeHeld } from './cluster-graph.js';
import { type Certainty, leads, type Node, search } from './graph.js';
import { isFor, type Power, type PowerName } from './powers.js';
import type { Targets } from './targets.js';

const RARE: readonly PowerName[] = [
  'bindClusterRoles',
  'bindRoles',
  'escalateClusterRoles',
  'escalateRoles',
  'impersonateGroups',
  'approveForSigners',
];
const CLIENT_SIGNERS = ['kubernetes.io/kube-apiserver-client', 'kubernetes.io/*'];
/** Every namespace, and nothing that belongs to none. */
const EACH_NAMESPACE = '*';
const NO_RULES: readonly PolicyRule[] = [];

interface HeldPower {
  readonly grant: Grant;
  readonly power: Power;
}

interface PairedStep {
  readonly to: Node;
  readonly by: readonly HeldPower[];
  readonly certainty?: Certainty;
  readonly remark?: string;
}

/** A role that someone may bind, with the rules that it can have by then. */
interface Bindable {
  readonly text: string;
  readonly rules: readonly PolicyRule[];
  readonly namespace: string | undefined;
  readonly by: readonly HeldPower[];
}

export class PairedRights {
  readonly #cluster: ClusterGraph;
  readonly #targets: Targets;
  /** By namespace, which is undefined for ClusterRoles. */
  readonly #roles: Map<string | undefined, Role[]>;

  constructor(cluster: ClusterGraph, targets: Targets) {
    this.#cluster = cluster;
    this.#targets = targets;
    this.#roles = groupBy(cluster.picture.roles, ({ metadata }) => metadata.namespace);
  }

  add(): void {
    const { grants, subjects, sessions } = this.#cluster;
    const rareAt = new Map<Node, Grant>();
    // The loop also meets the grants that a new binding would give, which it adds itself.
    for (const [grant, node] of grants) {
      const powers = this.#cluster.powersOf(grant);
      if (!RARE.some((name) => powers[name])) continue;
      if (powers.everything && !powers.everything.names) continue;
      for (const step of this.#stepsOf(grant, [grant])) link(node, step);
      rareAt.set(node, grant);
    }

    const grantAt = new Map(Array.from(grants, ([grant, node]) => [node, grant]));
    const identities = new Set([...subjects.values(), ...sessions.keys()]);
    const held = { worst: 'known', maxSteps: 0 } as const;
    for (const holder of search([...rareAt.keys()], { ...held, direction: 'backward' }).keys()) {
      if (!identities.has(holder)) continue;
      const nodes = [...search([holder], { ...held, direction: 'forward' }).keys()];
      const all = nodes.flatMap((node) => grantAt.get(node) ?? []);
      for (const node of nodes) {
        const rare = rareAt.get(node);
        if (!rare) continue;
        // A step that the grant allows alone stays on the grant, whose path shows how it is held.
        const alone = new Map(node.outgoing.map(({ to, certainty }) => [to, certainty]));
        for (const step of this.#stepsOf(rare, all)) {
          if (alone.get(step.to) !== (step.certainty ?? 'known')) link(holder, step);
        }
      }
    }
  }

  /** What any of `others` makes of the rare right. */
  *#stepsOf(rare: Grant, others: readonly Grant[]): Generator<PairedStep> {
    yield* this.#bindings(rare, others);
    yield* this.#escalations(rare, others);
    yield* this.#groups(rare, others);
    yield* this.#certificates(rare, others);
  }

  *#bindings(rare: Grant, others: readonly Grant[]): Generator<PairedStep> {
    const [ofClusterRoles] = this.#holding('bindClusterRoles', [rare]);
    const [ofRoles] = this.#holding('bindRoles', [rare]);
    if (!ofClusterRoles && !ofRoles) return;
    const writes = [
      ...this.#holding('writeClusterRoleBindings', clusterWide(others))
        .filter(() => rare.namespace === undefined)
        .map((write) => ({ write, scope: undefined })),
      ...this.#holding('writeRoleBindings', others).flatMap((write) =>
        shared(rare, write.grant).map((scope) => ({ write, scope })),
      ),
    ];
    for (const { write, scope } of writes) {
      const bindable = [
        ...(ofClusterRoles ? this.#bindableClusterRoles(ofClusterRoles, scope, others) : []),
        ...(ofRoles && scope !== undefined ? this.#bindableRoles(ofRoles, scope, others) : []),
      ];
      for (const { text, rules, namespace, by } of bindable) {
        const via = `the new binding to ${text}${inNamespace(namespace)}`;
        const to = this.#cluster.grant({ kind: 'binding', via, rules, namespace });
        const step = { to, by: [...by, write] };
        // The role of a binding cannot be changed, only its subjects.
        yield write.power.verb === 'create'
          ? step
          : { ...step, certainty: 'conditional', remark: ', if one has that role' };
      }
    }
  }

  #bindableClusterRoles(
    bind: HeldPower,
    namespace: string | undefined,
    others: readonly Grant[],
  ): Bindable[] {
    if (!bind.power.names) {
      return [{ text: 'ClusterRole cluster-admin', rules: EVERYTHING, namespace, by: [bind] }];
    }
    return this.#bindable(bind, this.#roles.get(undefined) ?? [], others).map((it) => ({
      ...it,
      namespace,
    }));
  }

  #bindableRoles(bind: HeldPower, scope: string, others: readonly Grant[]): Bindable[] {
    const unnamed = (name: PowerName): HeldPower[] =>
      this.#holding(name, others).filter(({ power }) => !power.names);
    const creates = bind.power.names ? [] : unnamed('createRoles');
    const made = (creates.length > 0 ? unnamed('escalateRoles') : []).flatMap((escalate) =>
      creates.flatMap((create) =>
        shared(escalate.grant, create.grant)
          .flatMap((namespace) => shared({ namespace }, { namespace: scope }))
          .map((namespace) => ({
            ...{ text: 'a new Role with any rule', rules: EVERYTHING, namespace },
            by: [create, escalate, bind],
          })),
      ),
    );
    if (made.some(({ namespace }) => namespace === scope)) return made;
    return [...made, ...this.#bindable(bind, this.#rolesIn(scope), others)];
  }

  /** Each role in its own namespace, with any rule if its holder may also add rules to it. */
  #bindable(bind: HeldPower, roles: readonly Role[], others: readonly Grant[]): Bindable[] {
    return roles.flatMap(({ metadata: { name, namespace }, rules }): Bindable[] => {
      if (!isFor(bind.power, name)) return [];
      const kind = namespace === undefined ? 'ClusterRole' : 'Role';
      const by = this.#rewriting({ kind, name }, namespace, others, others);
      const text = `${kind} ${name}`;
      return by
        ? [{ text: `${text} with any rule added`, rules: EVERYTHING, namespace, by: [...by, bind] }]
        : [{ text, rules: rules ?? NO_RULES, namespace, by: [bind] }];
    });
  }

  /** `escalate` pays off on a role that one may change and is bound to. */
  *#escalations(rare: Grant, others: readonly Grant[]): Generator<PairedStep> {
    for (const { role, namespace } of others) {
      const by = role && this.#rewriting(role, namespace, [rare], others);
      if (!by) continue;
      const via = `any rule added to ${role.kind} ${role.name}${inNamespace(namespace)}`;
      yield { to: this.#cluster.grant({ kind: 'binding', via, rules: EVERYTHING, namespace }), by };
    }
  }

  /** The rights by which one can give a role any rule. */
  #rewriting(
    { kind, name }: RoleBinding['roleRef'],
    namespace: string | undefined,
    escalating: readonly Grant[],
    changing: readonly Grant[],
  ): HeldPower[] | undefined {
    const reaches = ({ grant, power }: HeldPower): boolean =>
      isFor(power, name) &&
      covers(grant.namespace, kind === 'Role' ? namespace : undefined) === true;
    const escalate = this.#holding(`escalate${kind}s`, escalating).find(reaches);
    const change = escalate && this.#holding(`change${kind}s`, changing).find(reaches);
    return change && [escalate, change];
  }

  /** The API server refuses to impersonate a group without a user. */
  *#groups(rare: Grant, others: readonly Grant[]): Generator<PairedStep> {
    const [groups] = this.#holding('impersonateGroups', clusterWide([rare]));
    if (!groups) return;
    const [user] = [
      ...this.#holding('impersonateUsers', clusterWide(others)),
      ...this.#holding('impersonateAccounts', others),
    ];
    if (!user) return;
    for (const name of groups.power.names ?? [MASTERS]) {
      const remark = name === MASTERS ? '' : `, as group ${name}`;
      yield { to: this.#cluster.subject('Group', name), by: [groups, user], remark };
    }
  }

  *#certificates(rare: Grant, others: readonly Grant[]): Generator<PairedStep> {
    const [signer] = this.#holding('approveForSigners', clusterWide([rare]));
    if (!signer || !CLIENT_SIGNERS.some((name) => isFor(signer.power, name))) return;
    const [request] = this.#holding('requestCertificates', clusterWide(others));
    const [approval] = this.#holding('approveRequests', clusterWide(others));
    if (!request || !approval) return;
    const remark = ', if the cluster signs client certificates';
    const by = [request, approval, signer];
    yield { to: this.#targets.certified(), by, certainty: 'conditional', remark };
  }

  #holding(name: PowerName, grants: readonly Grant[]): HeldPower[] {
    return grants.flatMap((grant) => {
      const power = this.#cluster.powersOf(grant)[name];
      return power ? { grant, power } : [];
    });
  }

  #rolesIn(scope: string): readonly Role[] {
    if (!scope.includes('*')) return this.#roles.get(scope) ?? [];
    return [...this.#roles].flatMap(([namespace, roles]) =>
      covers(scope, namespace) ? roles : [],
    );
  }
}

function link(from: Node, { to, by, certainty, remark = '' }: PairedStep): void {
  const sources = Array.from(
    groupBy(by, ({ grant }) => grant),
    ([grant, held]) => `${describeHeld(grant)}: ${held.map((it) => it.power.text).join(', ')}`,
  );
  leads(from, to, sources.join('; ') + remark, certainty);
}

function inNamespace(namespace: string | undefined): string {
  if (namespace === undefined) return '';
  return namespace === EACH_NAMESPACE ? ' in any namespace' : ` in ${namespace}`;
}

function clusterWide(grants: readonly Grant[]): Grant[] {
  return grants.filter(({ namespace }) => namespace === undefined);
}

/** The namespaces that both grants cover, as one scope or none. */
function shared(one: Pick<Grant, 'namespace'>, other: Pick<Grant, 'namespace'>): string[] {
  const [a, b] = [one.namespace ?? EACH_NAMESPACE, other.namespace ?? EACH_NAMESPACE];
  if (covers(a, b)) return [b];
  return covers(b, a) ? [a] : [];
}
