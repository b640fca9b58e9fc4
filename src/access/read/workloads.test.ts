// The reader of a review against an API server that misbehaves. No fault may read as an empty list.

import { expect, onTestFinished, test } from 'vitest';
import { listOf, startScriptedApi } from '../../kube/api-server.fixture.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { AccessTarget } from './target.js';
import { readWholePicture } from './workloads.js';

const BINDINGS = '/apis/rbac.authorization.k8s.io/v1/rolebindings';
const named = (name, more) => ({ metadata: { name }, ...more });
const status = (code, headers) => (response) =>
  response.writeHead(code, headers).end(JSON.stringify({ kind: 'Status', message: 'no' }));

/** `replies` has, for each path, the replies in turn. Any other call finds nothing. */
async function read(replies) {
  const { kubeconfig } = await startScriptedApi(({ pathname, searchParams }, response) => {
    const reply =
      replies[pathname]?.shift() ?? (searchParams.has('limit') ? listOf([]) : status(404));
    if (typeof reply === 'function') reply(response);
    else response.end(typeof reply === 'string' ? reply : JSON.stringify(reply));
  });
  const client = PatientKubeClient.from({ env: {}, kubeconfig });
  onTestFinished(() => client.close());
  const picture = await readWholePicture(new AccessTarget(client, () => expect.unreachable()));
  return { ...picture, failed: picture.gaps.map(({ part }) => part).slice(1) };
}

test.each([
  ['a refusal', status(403)],
  ['an empty reply', ''],
  ['a reply that is no list', '{}'],
  ["a gateway's page", '<html>Please sign in</html>'],
])('%s in place of the second page leaves a gap', async (_, reply) => {
  const picture = await read({ [BINDINGS]: [listOf([named('a')], '1', 'more'), reply] });
  expect([picture.failed, picture.bindings]).toEqual([['rbac'], []]);
});

test('a list that has expired is read again, and leaves a gap if it expires again', async () => {
  const expiring = [listOf([named('a')], '1', 'more'), status(410)];
  const picture = await read({ [BINDINGS]: [...expiring, listOf([named('b')])] });
  expect([picture.failed, picture.bindings]).toEqual([[], [named('b')]]);
  expect((await read({ [BINDINGS]: [...expiring, ...expiring] })).failed).toEqual(['rbac']);
});

test('waits when the server asks for that', async () => {
  const busy = status(429, { 'retry-after': '1' });
  const picture = await read({
    [BINDINGS]: [listOf([named('a')], '1', 'more'), busy, listOf([named('b')])],
    '/api/v1/pods': [busy],
    '/apis': [busy],
  });
  expect([picture.failed, picture.bindings.length]).toEqual([[], 2]);
});

test('finds the types that only an older or newer version of their group serves', async () => {
  const [v1, alpha] = ['v1', 'v1alpha2'].map((it) => ({ groupVersion: `example.com/${it}` }));
  const served = (...names) => [{ resources: names.map((name) => ({ name, kind: name })) }];
  const { apiResources } = await read({
    '/apis': [{ groups: [{ name: 'example.com', preferredVersion: v1, versions: [v1, alpha] }] }],
    '/apis/example.com/v1': served('routes'),
    '/apis/example.com/v1alpha2': served('routes', 'tcproutes'),
  });
  expect(apiResources.map(({ name }) => name)).toEqual(['routes', 'tcproutes']);
});

test("keeps no value of a pod's environment, command or annotations", async () => {
  const container = { env: [{ name: 'PASSWORD', value: 'hunter2' }], args: ['hunter2'] };
  const metadata = { name: 'web', annotations: { note: 'hunter2' } };
  const picture = await read({
    '/api/v1/pods': [listOf([{ metadata, spec: { containers: [container] } }])],
  });
  expect(picture.workloads.pods).toMatchObject([{ name: 'web' }]);
  expect(JSON.stringify(picture)).not.toContain('hunter2');
});

test('a pod has Pod Identity when only an init container was injected', async () => {
  const initContainers = [{ env: [{ name: 'AWS_CONTAINER_CREDENTIALS_FULL_URI' }] }];
  const pod = named('web', { spec: { initContainers, containers: [{ name: 'skipped' }] } });
  const picture = await read({ '/api/v1/pods': [listOf([pod])] });
  expect(picture.workloads.pods).toMatchObject([{ hasPodIdentity: true }]);
});
