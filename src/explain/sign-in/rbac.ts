import type { KubeClient } from '../../kube/client.js';
import { quote } from '../../verdict/quote.js';
import { failed, ok, reasonOf, type Step, unchecked } from '../step.js';
import { commandLine } from '../words.js';
import type { KubeIdentity } from './answer.js';
import type { Access } from './options.js';

const NAME = 'RBAC';
const API = 'authorization.k8s.io/v1';
/** Groups that say nothing of who someone is, so that no fix should bind them. */
const BROAD_GROUPS = /^system:(authenticated|serviceaccounts|bootstrappers)/;

/** Tries the request asked for. With none, it fails only a caller who may do nothing at all. */
export async function checkAccess(
  client: KubeClient,
  user: KubeIdentity | undefined,
  access: Access = {},
): Promise<Step> {
  const {
    verb = 'list',
    resource = 'pods',
    namespace = client.connection.context.namespace,
  } = access;
  const [, name, group = '', subresource] =
    /^([^./]*)(?:\.([^/]*))?(?:\/(.*))?$/s.exec(resource) ?? [];
  const action = `${verb} ${resource} in ${quote(namespace)}`;
  const review = async <T>(kind: string, spec: object): Promise<T> => {
    const path = `/apis/${API}/${kind.toLowerCase()}s`;
    return (await client.create<{ status: T }>(path, { apiVersion: API, kind, spec })).status;
  };

  try {
    const resourceAttributes = { verb, namespace, group, resource: name, subresource };
    const { allowed, reason } = await review<{ allowed: boolean; reason?: string }>(
      'SelfSubjectAccessReview',
      { resourceAttributes },
    );
    if (allowed)
      return ok(NAME, `may ${action}${reason ? ` (${reason.replace(/^RBAC: /, '')})` : ''}`);

    if (access.verb || access.resource)
      return denial(`403: may not ${action}`, namespace, 'ROLE', user);
    const { resourceRules } = await review<{ resourceRules?: { resources?: string[] }[] }>(
      'SelfSubjectRulesReview',
      { namespace },
    );
    const others = new Set(
      resourceRules
        ?.flatMap((rule) => rule.resources ?? [])
        .filter((it) => !it.startsWith('selfsubject')),
    );
    if (others.size > 0)
      return ok(NAME, `may not ${action}, but has rights on ${[...others].slice(0, 8).join(', ')}`);
    return denial(
      `403: may not ${action}, and no role gives anything else there`,
      namespace,
      'view',
      user,
    );
  } catch (error) {
    return unchecked(NAME, reasonOf(error).message);
  }
}

function denial(
  message: string,
  namespace: string,
  role: string,
  user: KubeIdentity | undefined,
): Step {
  const group = user?.groups?.find((it) => !BROAD_GROUPS.test(it));
  const subject = group ? `--group=${group}` : `--user=${user?.username ?? 'USER'}`;
  const bind = commandLine(
    'kubectl',
    'create',
    'rolebinding',
    'NAME',
    '-n',
    namespace,
    `--clusterrole=${role}`,
    subject,
  );
  return failed(
    NAME,
    { code: 'rbac-denied', message },
    `Choose another --namespace, or as an admin: ${bind}`,
  );
}
