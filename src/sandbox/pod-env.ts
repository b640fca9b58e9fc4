// Does the part of a kubelet's job that gives a container its AWS identity.
import { randomUUID } from 'node:crypto';
import type { Env } from '../core/env.js';
import { IamKubeError } from '../core/error.js';
import { quote } from '../core/quote.js';
import type { KubeClient } from '../kube/client.js';
import { apiPath } from '../kube/path.js';
import { METHOD_VARIABLES, type Pod, tokenAt } from '../workload/pod.js';
import { type Eks, endpointsOf } from './eks/server.js';
import type { Folder } from './folder.js';
import type { Sts } from './sts/server.js';

const [AGENT_VARIABLE] = METHOD_VARIABLES.container_credentials;

interface Kubelet {
  readonly admin: KubeClient;
  readonly folder: Folder;
  readonly sts: Sts;
  readonly eks: Eks | undefined;
}

/**
 * The literal variables of a container, by default the first. A variable that names a projected
 * token gets a local file with a new token. The agent and AWS's endpoints are always the sandbox's.
 */
export async function envOfPod(
  { admin, folder, sts, eks }: Kubelet,
  namespace: string,
  name: string,
  containerName?: string,
): Promise<Env> {
  const pod = await admin.get<Pod>(apiPath`/api/v1/namespaces/${namespace}/pods/${name}`);
  const containers = [...(pod?.spec.containers ?? []), ...(pod?.spec.initContainers ?? [])];
  const container = containers.find((it) => it.name === (containerName ?? it.name));
  if (!pod || !container) {
    const missing = pod ? `container ${quote(`${containerName}`)} in the pod` : 'pod';
    throw new IamKubeError('usage', `there is no ${missing} ${quote(`${namespace}/${name}`)}`);
  }

  const env = new Map<string, string>();
  for (const { name: variable, value } of container.env ?? []) {
    if (value === undefined) continue;
    const projection = tokenAt(pod, container, value);
    if (!projection) {
      env.set(variable, value);
      continue;
    }
    const { audience, expirationSeconds } = projection;
    const { status } = await admin.create<{ status: { token: string } }>(
      apiPath`/api/v1/namespaces/${namespace}/serviceaccounts/${pod.spec.serviceAccountName ?? 'default'}/token`,
      {
        spec: {
          audiences: audience ? [audience] : [],
          expirationSeconds,
          boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name },
        },
      },
    );
    env.set(variable, folder.save(`pod-tokens/${randomUUID()}`, status.token));
  }
  // Both variables lead to link-local addresses, where on a machine in AWS something would answer.
  env.delete('AWS_CONTAINER_CREDENTIALS_RELATIVE_URI');
  if (env.delete(AGENT_VARIABLE) && eks) env.set(AGENT_VARIABLE, eks.agentUrl);
  return { ...Object.fromEntries(env), ...endpointsOf(sts, eks) };
}
