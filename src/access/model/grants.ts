// Step two of an answer: the sets of rules that an identity holds, each with its scope and source.
import { matches, wildcards } from '../../aws/trust-policy/pattern.js';
import { PrefixIndex } from '../../core/prefix-index.js';
import type { PolicyRule, RbacSubject, RoleBinding } from '../../kube/rbac.js';
import { PLACEHOLDERS } from '../../mapping/template.js';
import { subjectOf } from '../../workload/setup/names.js';
import type { Identity } from './identities.js';
import type { AccessPicture, AssociatedPolicy } from './picture.js';
import { accessPolicyName, EVERYTHING, rulesOfPolicy } from './policies.js';

export interface Grant {
  readonly kind: 'access-policy' | 'binding' | 'system:masters' | 'node';
  /** For people, such as `RoleBinding dev/editors to ClusterRole edit`. */
  readonly via: string;
  /** Undefined when they are unknown. */
  readonly rules: readonly PolicyRule[] | undefined;
  /** A namespace, or for an access policy a pattern. Undefined for the whole cluster. */
  readonly namespace?: string;
  /** Set when only the sessions whose template expands to this user or group hold the grant. */
  readonly onlyAs?: string;
  /** What a binding refers to. */
  readonly role?: RoleBinding['roleRef'];
}

/** What the Node authorizer allows depends on the pods that the node runs. */
export const NODE_GRANT: Grant = { kind: 'node', via: 'the Node authorizer', rules: undefined };

const PLACEHOLDER = new RegExp(`\\{\\{(?:${PLACEHOLDERS.join('|')})\\}\\}`);

export class Grants {
  /** By `User:NAME` or `Group:NAME`. A ServiceAccount is there as its user. */
  readonly bySubject = new Map<string, Grant[]>();
  /** A template finds its subjects by its fixed start. */
  readonly #subjects: PrefixIndex;

  constructor({ roles, bindings, gaps }: AccessPicture) {
    const key = (namespace: string | undefined, name: string): string =>
      `${namespace ?? ''}/${name}`;
    const rulesOf = new Map(
      roles.map((it) => [key(it.metadata.namespace, it.metadata.name), it.rules ?? []]),
    );
    // A binding to a role that does not exist grants nothing, but an unread role may exist.
    const ofMissingRole = gaps.some(({ part }) => part === 'rbac') ? undefined : [];
    for (const binding of bindings) {
      const { metadata, roleRef, subjects } = binding;
      const { namespace } = metadata;
      const rules =
        rulesOf.get(key(roleRef.kind === 'Role' ? namespace : '', roleRef.name)) ?? ofMissingRole;
      const via = describeBinding(binding);
      const grant: Grant = { kind: 'binding', via, rules, namespace, role: roleRef };
      for (const subject of new Set(subjects?.map((it) => subjectKey(it, namespace)))) {
        const held = this.bySubject.get(subject);
        if (held) held.push(grant);
        else this.bySubject.set(subject, [grant]);
      }
    }
    this.#subjects = new PrefixIndex(this.bySubject.keys());
  }

  /** The caller adds `system:authenticated` to the groups of someone who has signed in. */
  of({ username, groups, policies = [] }: Identity): Grant[] {
    const subjects = [`User:${username}`, ...groups.map((group) => `Group:${group}`)];
    const grants = [
      ...policies.flatMap(grantsOfPolicy),
      ...subjects.flatMap((it) => this.#boundTo(it)),
    ];
    for (const group of groups) {
      if (!canExpandTo(group, 'system:masters')) continue;
      const onlyAs = PLACEHOLDER.test(group) ? 'system:masters' : undefined;
      grants.push({
        kind: 'system:masters',
        via: 'group system:masters',
        rules: EVERYTHING,
        onlyAs,
      });
    }
    if (groups.includes('system:nodes') && username.startsWith('system:node:')) {
      grants.push(NODE_GRANT);
    }
    return [...new Set(grants)];
  }

  #boundTo(subject: string): readonly Grant[] {
    const [start = '', ...rest] = subject.split(PLACEHOLDER);
    if (rest.length === 0) return this.bySubject.get(subject) ?? [];
    const grants: Grant[] = [];
    for (const name of this.#subjects.startingWith(start)) {
      if (!canExpandTo(subject, name)) continue;
      const onlyAs = name.slice(name.indexOf(':') + 1);
      grants.push(...(this.bySubject.get(name) ?? []).map((grant) => ({ ...grant, onlyAs })));
    }
    return grants;
  }
}

function grantsOfPolicy({ policyArn, namespaces }: AssociatedPolicy): Grant[] {
  const via = `access policy ${accessPolicyName(policyArn) ?? policyArn}`;
  const rules = rulesOfPolicy(policyArn);
  return (namespaces ?? [undefined]).map((namespace) => ({
    kind: 'access-policy',
    via,
    rules,
    namespace,
  }));
}

export function isTemplate(name: string): boolean {
  return PLACEHOLDER.test(name);
}

/** Whether some session fills the template so. No placeholder is ever filled with a colon. */
function canExpandTo(template: string, name: string): boolean {
  if (!PLACEHOLDER.test(template)) return template === name;
  const fields = name.split(':');
  const patterns = template.split(':').map((field) => {
    const [first = '', ...rest] = field.split(PLACEHOLDER);
    return [...first, ...rest.flatMap((text) => [...wildcards('*'), ...text])];
  });
  return (
    fields.length === patterns.length && patterns.every((it, at) => matches(it, fields[at] ?? ''))
  );
}

function subjectKey({ kind, name, namespace }: RbacSubject, bindingNamespace = ''): string {
  if (kind !== 'ServiceAccount') return `${kind}:${name}`;
  return `User:${subjectOf({ namespace: namespace || bindingNamespace, name })}`;
}

function describeBinding({ metadata: { namespace, name }, roleRef }: RoleBinding): string {
  const binding = namespace ? `RoleBinding ${namespace}/${name}` : `ClusterRoleBinding ${name}`;
  return `${binding} to ${roleRef.kind} ${roleRef.name}`;
}
