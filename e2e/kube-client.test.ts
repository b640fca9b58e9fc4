import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../src/kube/client.js';
import { Informer } from '../src/kube/informer.js';
import { run } from '../test-support/run.js';
import { scratchEnv, scratchFile } from '../test-support/scratch.js';
import { startTestCluster } from './support/cluster.js';
import { describeWith } from './support/programs.js';

const MAPS = '/api/v1/namespaces/default/configmaps';
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

describeWith(['etcd', 'kubernetes-1.34'], 'the Kubernetes client', (programs) => {
  let cluster;
  beforeAll(async () => {
    cluster = await startTestCluster(programs);
  });
  afterAll(() => cluster?.close());

  const create = (name) => cluster.admin.create(MAPS, { metadata: { name } });
  function informerOf(client, options) {
    const errors = [];
    const onError = (error) => errors.push(error.message);
    const informer = new Informer(client, { path: MAPS, select: () => true, onError, ...options });
    onTestFinished(() => informer.close());
    return { informer, errors };
  }

  test('reads a rotated token file after a 401', async () => {
    const accounts = '/api/v1/namespaces/default/serviceaccounts';
    await cluster.admin.create(accounts, { metadata: { name: 'robot' } });
    const { status } = await cluster.admin.create(`${accounts}/robot/token`, { spec: {} });
    const tokenFile = scratchFile('token', 'stale');
    const kubeconfig = cluster.writeKubeconfig('robot', { tokenFile });
    const client = KubeClient.from({ env: {}, kubeconfig });
    onTestFinished(() => client.close());

    await expect(client.get('/api')).rejects.toMatchObject({ code: 'kube-refused', status: 401 });
    writeFileSync(tokenFile, `${status.token}\n`);
    await eventually(async () => expect((await client.get('/api')).kind).toBe('APIVersions'));
  });

  test('impersonates whom kubectl does', async () => {
    const kubeconfig = cluster.writeKubeconfig('as', {
      ...cluster.admin.connection.context.user,
      as: 'Zoë 李',
      'as-uid': '7',
      'as-groups': ['é', 'b'],
      'as-user-extra': { 'example.com/Scopes': ['view', 'edit'] },
    });
    const client = KubeClient.from({ env: {}, kubeconfig });
    onTestFinished(() => client.close());
    const { status } = await client.create('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
    const args = [`--kubeconfig=${kubeconfig}`, 'auth', 'whoami', '-o', 'json'];
    const { stdout } = await run(programs.kubectl, args, { env: scratchEnv() });
    expect(status.userInfo).toEqual(JSON.parse(stdout).status.userInfo);
    expect(status.userInfo.extra).toEqual({ 'example.com/scopes': ['view', 'edit'] });
  });

  test('an informer notices a silently dead connection, and what changed meanwhile', async () => {
    const pairs = [];
    const relay = createServer((near) => {
      const far = connect(new URL(cluster.url).port, '127.0.0.1');
      near
        .on('error', () => {})
        .pipe(far.on('error', () => {}))
        .pipe(near);
      pairs.push([near, far]);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const server = `https://127.0.0.1:${relay.address().port}`;
    const client = KubeClient.from({ env: {}, kubeconfig: cluster.files.admin, server });
    onTestFinished(() => client.close().then(() => relay.close()));

    await create('doomed');
    const { informer, errors } = informerOf(client, { watchSeconds: 4 });
    await eventually(() => expect(informer.items.has('default/doomed')).toBe(true));
    await create('watched');
    await eventually(() => expect(informer.items.has('default/watched')).toBe(true));

    for (const [near, far] of pairs) far.unpipe(near);
    await cluster.admin.call('DELETE', `${MAPS}/doomed`);
    await eventually(() => expect(informer.items.has('default/doomed')).toBe(false));
    expect(errors.join()).toContain('went silent');
  });

  test('an informer survives an API server restart', async () => {
    const { informer } = informerOf(cluster.admin);
    await eventually(() => expect(informer.live).toBe(true));
    await cluster.apiServer.stop();
    await eventually(() => expect(informer.live).toBe(false));
    await cluster.apiServer.start();
    await create('after-restart');
    await eventually(() => expect(informer.items.has('default/after-restart')).toBe(true));
  });
});
