// Trust: none. This lists the ways in which Kubernetes lets one user act as another (KEP-5284), each
// with all that the caller must be allowed for it. It follows k8s.io/apiserver v0.36.
import type { Access, ResourceAccess } from '../../authn/access-review.js';
import { DNS_LABEL, DNS_SUBDOMAIN, EXTRA_KEY } from '../../authn/extra.js';
import type { UserInfo } from '../../core/verdict.js';

const GROUP = 'authentication.k8s.io';
const NODE_NAME = 'authentication.kubernetes.io/node-name';
const NODE_KEYS = 'authentication.kubernetes.io/associated-node-keys';
/** Exactly what the API server takes for a ServiceAccount, and for a node. Any other name is a user's. */
const SERVICE_ACCOUNT = new RegExp(
  `^system:serviceaccount:(?=[^:]{1,63}:[^:]{1,253}$)(${DNS_LABEL}):(${DNS_SUBDOMAIN})$`,
);
const NODE = new RegExp(`^system:node:(?=.{1,253}$)(${DNS_SUBDOMAIN})$`);

export interface ImpersonationMode {
  /** False for the verb `impersonate`, which every cluster knows. */
  readonly isConstrained: boolean;
  /** The caller, as the authorizer is shown it. */
  readonly caller: UserInfo;
  readonly needs: readonly Access[];
  /** Whom the request then runs as. */
  readonly user: UserInfo;
}

type TargetResource = Omit<ResourceAccess, 'verb'>;

/** The modes that could let `caller` make `request` as `user`, in the order in which to try them. */
export function modesFor(
  caller: UserInfo,
  user: UserInfo,
  request: Access | undefined,
): ImpersonationMode[] {
  const needs = targetsOf(user, undefined).map((target) => access('impersonate', target));
  const legacy = { isConstrained: false, caller, needs, user };
  if (!request) return [legacy];
  const constrained = (mode: string, targets: TargetResource[]): ImpersonationMode => ({
    ...legacy,
    isConstrained: true,
    needs: [
      { ...request, verb: `impersonate-on:${mode}:${request.verb}` },
      ...targets.map((target) => access(`impersonate:${mode}`, target)),
    ],
  });

  const targets = targetsOf(user, GROUP);
  const isOnlyName = targets.length === 1;
  if (SERVICE_ACCOUNT.test(user.username)) {
    return isOnlyName ? [legacy, constrained('serviceaccount', targets)] : [legacy];
  }
  const node = NODE.exec(user.username)?.[1];
  if (!node) return fitsUserInfo(user) ? [legacy, constrained('user-info', targets)] : [legacy];
  if (!isOnlyName) return [legacy];

  // Only these two modes give a node its group, so they come first.
  const asNode = (mode: string, name: string): ImpersonationMode => ({
    ...constrained(mode, [{ group: GROUP, resource: 'nodes', name }]),
    user: { ...user, groups: ['system:nodes'] },
  });
  const modes = [asNode('arbitrary-node', node), legacy];
  const [ownNode, another] = caller.extra[NODE_NAME] ?? [];
  if (!SERVICE_ACCOUNT.test(caller.username) || ownNode !== node || another !== undefined)
    return modes;
  const extra = { [NODE_KEYS]: Object.keys(caller.extra).sort() };
  return [{ ...asNode('associated-node', '*'), caller: { ...caller, extra } }, ...modes];
}

/** No constrained grant reaches system:masters, an empty value, or an extra without a domain. */
function fitsUserInfo({ groups, extra }: UserInfo): boolean {
  const values = [...groups, ...Object.values(extra).flat()];
  if (groups.includes('system:masters') || values.includes('')) return false;
  return Object.keys(extra).every((key) => EXTRA_KEY.test(key));
}

/** `group` is the API group of users, groups and ServiceAccounts, which depends on the mode. */
function targetsOf(
  { username, uid, groups, extra }: UserInfo,
  group: string | undefined,
): TargetResource[] {
  const [, namespace, name] = SERVICE_ACCOUNT.exec(username) ?? [];
  return [
    name
      ? { group, resource: 'serviceaccounts', namespace, name }
      : { group, resource: 'users', name: username },
    ...groups.map((value) => ({ group, resource: 'groups', name: value })),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((value) => ({ group: GROUP, resource: 'userextras', subresource, name: value })),
    ),
    ...(uid === '' ? [] : [{ group: GROUP, resource: 'uids', name: uid }]),
  ];
}

function access(verb: string, target: TargetResource): ResourceAccess {
  return { verb, version: 'v1', ...target };
}
