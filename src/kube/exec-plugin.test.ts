import { expect, test } from 'vitest';
import { pluginEnv, runExecPlugin } from './exec-plugin.js';

const apiVersion = 'client.authentication.k8s.io/v1';
const cluster = { server: 'https://127.0.0.1:1' };
const plugin = (script, rest) =>
  runExecPlugin({ apiVersion, command: '/bin/sh', args: ['-c', script], ...rest }, cluster, {});
const printing = (value) => `echo '${JSON.stringify(value)}'`;

test("the plugin gets the kubeconfig's variables and a closed stdin", async () => {
  const script = `read line; echo '{"apiVersion":"${apiVersion}","status":{"token":"'$WHO'"}}'`;
  const { status } = await plugin(script, { env: [{ name: 'WHO', value: 'alice' }] });
  expect(status).toEqual({ token: 'alice' });
});

test('the cluster is described only to a plugin that asks', () => {
  const info = (exec) => JSON.parse(pluginEnv(exec, cluster, {}).KUBERNETES_EXEC_INFO);
  const spec = { interactive: false };
  expect(info({ apiVersion })).toEqual({ kind: 'ExecCredential', apiVersion, spec });
  expect(info({ apiVersion, provideClusterInfo: true }).spec).toEqual({ ...spec, cluster });
});

test.each([
  ['echo s3cret; echo expired >&2; exit 3', 'failed (3): "expired"'],
  ['kill -9 $$', 'failed (SIGKILL)'],
  ['echo s3cret', 'printed no ExecCredential'],
  [printing({ apiVersion, status: { token: ['s3cret'] } }), 'printed no ExecCredential'],
  [printing({ apiVersion: 'v0', status: { token: 's3cret' } }), 'answered in "v0"'],
  [printing({ apiVersion, status: {} }), 'neither a token nor a client certificate'],
])('%s is refused, without its output', async (script, message) => {
  const error = await plugin(script).catch((thrown) => thrown);
  expect(error.code).toBe('exec-plugin-failed');
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('s3cret');
});

test('a missing plugin is named', async () => {
  await expect(plugin('', { command: '/no/plugin' })).rejects.toThrow('"/no/plugin" was not found');
});
