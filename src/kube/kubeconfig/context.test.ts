import { expect, test } from 'vitest';
import { scratchDir, scratchFile } from '../../../test-support/scratch.js';
import { inClusterContext, resolveContext, serverContext } from './context.js';

const POD = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '6443' };
const CONFIG = `current-context: dev
clusters: [{name: dev, cluster: {server: "https://127.0.0.1:1", tls-server-name: api}}]
contexts: [{name: dev, context: {cluster: dev}}]`;

test('a pod uses the files of its ServiceAccount', () => {
  const dir = '/var/run/secrets/kubernetes.io/serviceaccount';
  expect(inClusterContext({ ...POD, KUBERNETES_SERVICE_HOST: '::1' })).toMatchObject({
    cluster: { server: 'https://[::1]:6443', 'certificate-authority': `${dir}/ca.crt` },
    user: { tokenFile: `${dir}/token` },
  });
  expect(inClusterContext({ KUBERNETES_SERVICE_HOST: '127.0.0.1' })).toBeUndefined();
});

test("a kubeconfig comes before the pod's account", () => {
  const HOME = scratchDir({ '.kube/config': CONFIG });
  expect(resolveContext({ env: { ...POD, HOME } }).name).toBe('dev');
  expect(resolveContext({ env: { ...POD, HOME: scratchDir() } }).name).toBe('in-cluster');
});

test("a kubeconfig or context that was asked for never falls back to the pod's account", () => {
  const env = { ...POD, HOME: scratchDir() };
  expect(() => resolveContext({ env, kubeconfig: `${env.HOME}/x` })).toThrow(/no such file/);
  expect(() => resolveContext({ env, context: 'dev' })).toThrow(/no such file/);
});

test('a server replaces only the address', () => {
  const kubeconfig = scratchFile('config', CONFIG);
  const server = 'https://127.0.0.1:2';
  const { cluster } = resolveContext({ env: {}, kubeconfig, server });
  expect(cluster).toEqual({ server, 'tls-server-name': 'api' });
});

test("a server reads only the kubeconfig that it is given, or else uses the pod's account", () => {
  const env = { KUBECONFIG: scratchFile('config', CONFIG) };
  const server = 'http://127.0.0.1:8080';
  expect(serverContext({ env, kubeconfig: env.KUBECONFIG }).name).toBe('dev');
  expect(serverContext({ env: { ...env, ...POD } }).name).toBe('in-cluster');
  expect(serverContext({ env: POD, server })).toMatchObject({
    name: 'in-cluster',
    cluster: { server },
  });
  expect(serverContext({ env, server }).user).toEqual({});
  expect(() => serverContext({ env })).toThrow(/needs --kubeconfig/);
});
