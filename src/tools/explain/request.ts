// The request that the user asks about, turned from kubectl's names into those of the authorizers.
import { ACCESS_POLICIES } from '../../access/model/policies.js';
import { describeRequest, type ResourceAttributes } from '../../access/model/rules.js';
import { quote } from '../../core/quote.js';
import type { KubeClient } from '../../kube/client.js';
import { type ApiResource, findApiResource } from '../../kube/discovery.js';

export interface RequestFlags {
  verb?: string;
  /** As kubectl takes it, such as `pods/log` or `deployments.apps`. */
  resource?: string;
  namespace?: string;
}

export interface AskedRequest extends ResourceAttributes {
  /** False for the default, which is to list pods. */
  readonly isNamed: boolean;
  /** False if the name may be a short name or a typo: the cluster did not list it, or was not asked. */
  readonly isKnown: boolean;
}

/** Authorizers know these names, although no API serves them. */
const UNSERVED = ['*', 'users', 'groups'];

/** Reads `deploy`, `deployments.apps` or `pods/log` as kubectl does. */
export async function resolveRequest(
  kube: KubeClient,
  flags: RequestFlags,
  defaultNamespace: string,
): Promise<AskedRequest> {
  const { verb = 'list', resource = 'pods', namespace = defaultNamespace } = flags;
  const [, written = '', group, subresource] =
    /^([^./]*)(?:\.([^/]*))?(?:\/(.*))?$/s.exec(resource) ?? [];
  const name = written.toLowerCase();
  const found = UNSERVED.includes(name)
    ? { name, group: group ?? (name === '*' ? '*' : ''), namespaced: name === '*' }
    : ((await findApiResource(kube, name, group)) ?? inAccessPolicies(name, group));
  return {
    verb,
    resource: found?.name ?? written,
    group: found?.group ?? group ?? '',
    subresource,
    // Given a namespace, a RoleBinding there would seem to allow what only a ClusterRoleBinding can.
    namespace: found?.namespaced === false ? undefined : namespace || undefined,
    isNamed: !!(flags.verb || flags.resource),
    isKnown: !!found,
  };
}

/** Such as `get deployments.apps/scale in "shop"`. */
export function describeAsked(request: ResourceAttributes): string {
  return describeRequest(request) + (request.namespace ? ` in ${quote(request.namespace)}` : '');
}

/** A caller who is refused cannot read discovery, but the policies list the common resources. */
function inAccessPolicies(name: string, group: string | undefined): ApiResource | undefined {
  const owner = ACCESS_POLICIES.admin.rules
    .flatMap(({ resources, apiGroups = [] }) => (resources?.includes(name) ? apiGroups : []))
    // Kubernetes stopped serving the group `extensions` in 1.22.
    .find((it) => (group ? it === group : it !== 'extensions'));
  if (owner === undefined) return undefined;
  return { name, group: owner, aliases: [], namespaced: name !== 'namespaces' };
}
