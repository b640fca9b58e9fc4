import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { type KubeContext, type KubeconfigOptions, kubeconfigPaths, loadContext } from './load.js';

const ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The pod's own ServiceAccount, or undefined outside a pod. */
export function inClusterContext(env: Env): KubeContext | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) return undefined;
  return {
    name: 'in-cluster',
    namespace: 'default',
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${ACCOUNT_DIR}/ca.crt`,
    },
    user: { tokenFile: `${ACCOUNT_DIR}/token` },
    userName: 'in-cluster',
    file: `${ACCOUNT_DIR}/token`,
  };
}

/** The kubeconfig's context if there is a kubeconfig, and otherwise the pod's, as in kubectl. */
export function resolveContext(options: KubeconfigOptions): KubeContext {
  const { kubeconfig, server, env } = options;
  const configured = kubeconfig || options.context || kubeconfigPaths(options).some(existsSync);
  const pod = configured ? undefined : inClusterContext(env);
  if (!pod) return loadContext(options);
  return server ? { ...pod, cluster: { ...pod.cluster, server } } : pod;
}

/**
 * The context of a server that takes its mappings from a cluster. As in the Go server, neither
 * KUBECONFIG nor ~/.kube/config counts: whichever cluster they name must not decide who signs in.
 */
export function serverContext(options: Omit<KubeconfigOptions, 'context'>): KubeContext {
  const { kubeconfig, server, env } = options;
  if (kubeconfig) return resolveContext(options);
  const pod = inClusterContext(env);
  if (!server) {
    if (pod) return pod;
    throw new IamKubeError('usage', 'outside a pod, reading from the cluster needs --kubeconfig');
  }
  const anonymous = { name: '', namespace: 'default', user: {}, userName: '', file: '--master' };
  return { ...(pod ?? anonymous), cluster: { ...pod?.cluster, server } };
}
