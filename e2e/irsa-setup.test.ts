import { EKS } from '@aws-sdk/client-eks';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { parseToken } from '../src/aws-token/verify/parse.js';
import { silentLogger } from '../src/core/log.js';
import { sendJson } from '../src/http/server/http.js';
import { listen } from '../src/http/server/listener.js';
import { createCertificate } from '../src/pki/certificate.js';
import { runManual } from '../test-support/manual.js';
import { scratchFile } from '../test-support/scratch.js';
import { iamError, policyText, ROLE_ANNOTATION, startWorld } from './irsa-world.fixture.js';
import { describeWith } from './support/programs.js';

const EC2 = {
  Effect: 'Allow',
  Principal: { Service: 'ec2.amazonaws.com' },
  Action: 'sts:AssumeRole',
};
const READ = [{ Effect: 'Allow', Action: 's3:GetObject', Resource: '*' }];
const isWrite = (action) => !/^(Get|List|\/)/.test(action);

describeWith(['kubernetes-1.34', 'etcd', 'moto'], 'IRSA set-up', (programs) => {
  let world;
  let iam;
  let relay;
  const policy = (name) => `${world.prefix}:policy/${name}`;
  const roleExists = (RoleName) =>
    iam.getRole({ RoleName }).then(
      () => true,
      () => false,
    );
  const attached = async (RoleName) =>
    (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies.map(
      (it) => it.PolicyName,
    ).sort();
  const subjectsOf = async (role) =>
    (await world.trustOf(role)).Statement.flatMap(
      ({ Condition }) => Condition?.StringEquals?.[`${world.host}:sub`] ?? [],
    ).map((subject) => subject.replace('system:serviceaccount:', ''));

  async function apply(line) {
    const result = await world.cli(`irsa ${line} --approve`);
    expect(result, result.stderr).toMatchObject({ code: 0 });
    return result;
  }
  async function expectNoWrite(line) {
    relay.actions.length = 0;
    const result = await world.cli(`irsa ${line}`);
    expect(relay.actions.filter(isWrite)).toEqual([]);
    return result;
  }
  const expectSettled = async (line) =>
    expect((await expectNoWrite(`${line} --approve`)).stdout).toContain('Nothing to change.');
  async function expectRefusal(line, text) {
    const { code, stderr } = await expectNoWrite(`${line} --approve`);
    expect(stderr).toContain(text);
    expect(code).toBe(1);
  }

  beforeAll(async () => {
    world = await startWorld(programs);
    ({ iam, relay } = world);
    for (const PolicyName of ['a', 'b', 'c'])
      await iam.createPolicy({ PolicyName, PolicyDocument: policyText(READ) });
    await apply('associate');
  });
  afterAll(() => world?.close());
  beforeEach(() => {
    relay.intercept = undefined;
  });

  describe('associate', () => {
    it('plans, applies once, and only ever adds', async () => {
      const line = 'associate --issuer https://oidc.example.com/a';
      const named = {
        OpenIDConnectProviderArn: `${world.prefix}:oidc-provider/oidc.example.com/a`,
      };
      expect(await expectNoWrite(line)).toEqual({
        code: 0,
        stdout: `Account 123456789012, issuer https://oidc.example.com/a\n+ create OIDC provider ${named.OpenIDConnectProviderArn}\n    audience "sts.amazonaws.com"\n`,
        stderr: 'Nothing was changed. Run it again with --approve to apply this plan.\n',
      });
      await apply(`${line} --audience theirs --thumbprint ${'a'.repeat(40)}`);
      await apply(`${line} --thumbprint ${'BB:'.repeat(19)}BB`);
      expect(await iam.getOpenIDConnectProvider(named)).toMatchObject({
        ClientIDList: ['theirs', 'sts.amazonaws.com'],
        ThumbprintList: ['a'.repeat(40), 'b'.repeat(40)],
      });
      await expectSettled(line);
      const four = [...'cdef'].map((digit) => digit.repeat(40));
      await expectRefusal(`${line} --thumbprint ${four}`, '[oidc-provider-full]');
    });

    it("takes an EKS cluster's issuer from EKS", async () => {
      const { cluster } = await new EKS(world.moto.sdk).createCluster({
        name: 'prod',
        roleArn: `${world.prefix}:role/eks`,
        resourcesVpcConfig: {},
      });
      const { issuer, providerArn, applied } = JSON.parse(
        (await apply('associate -c prod -o json')).stdout,
      );
      expect([issuer, applied]).toEqual([cluster.identity.oidc.issuer, true]);
      const provider = await iam.getOpenIDConnectProvider({
        OpenIDConnectProviderArn: providerArn,
      });
      expect(`https://${provider.Url}`).toBe(issuer);
      await expectRefusal(
        `create app -c prod --kubeconfig ${world.cluster.files.admin}`,
        '[setup-wrong-cluster]',
      );
    });

    it('reaches an EKS cluster with a token of its own, whatever the current context is', async () => {
      const { files, ca } = world.cluster;
      const tokens = [];
      const server = await listen({
        address: '127.0.0.1',
        port: 0,
        logger: silentLogger,
        keyPair: { certFile: files.cert, keyFile: files.key },
        handler({ headers }, response) {
          tokens.push(headers.authorization.replace('Bearer ', ''));
          sendJson(response, 404, {});
        },
      });
      const cluster = {
        arn: 'arn:aws:eks:us-east-1:123456789012:cluster/near',
        status: 'ACTIVE',
        endpoint: server.url,
        certificateAuthority: { data: btoa(ca.cert) },
        identity: { oidc: { issuer: world.issuer } },
      };
      relay.intercept = (action) =>
        action === '/clusters/near'
          ? { status: 200, body: JSON.stringify({ cluster }) }
          : undefined;
      const { stdout } = await expectNoWrite('create app --cluster near');
      await server.close(0);
      expect(stdout).toContain('+ create namespace default');
      expect(parseToken(tokens[0])).toMatchObject({
        accessKeyId: world.moto.env.AWS_ACCESS_KEY_ID,
      });
    });
  });

  describe('create', () => {
    it('makes the role, its policies, the namespace and the account, and then has nothing to do', async () => {
      const line = `create shop/cart --attach-policy-arn ${['a', 'b', 'c'].map(policy)} --tags team=shop --permissions-boundary ${policy('a')}`;
      await expectNoWrite(line);
      expect(await world.account('shop', 'cart')).toBeUndefined();
      await apply(line);

      const { metadata } = await world.account('shop', 'cart');
      const RoleName = metadata.annotations[ROLE_ANNOTATION].split('/')[1];
      expect((await world.trustOf(RoleName)).Statement).toEqual([
        {
          Sid: expect.stringMatching(/^iamkube\w+$/),
          Effect: 'Allow',
          Principal: { Federated: world.providerArn },
          Action: 'sts:AssumeRoleWithWebIdentity',
          Condition: {
            StringEquals: {
              [`${world.host}:aud`]: 'sts.amazonaws.com',
              [`${world.host}:sub`]: 'system:serviceaccount:shop:cart',
            },
          },
        },
      ]);
      expect(await attached(RoleName)).toEqual(['a', 'b', 'c']);
      const { Role } = await iam.getRole({ RoleName });
      expect(Role.Tags).toContainEqual({ Key: 'team', Value: 'shop' });
      expect(Role.PermissionsBoundary.PermissionsBoundaryArn).toBe(policy('a'));
      await expectSettled(line);
      expect((await world.account('shop', 'cart')).metadata).toEqual(metadata);
    });

    it('repairs drift, and keeps what others added', async () => {
      const line = `create drift --role-name drift --attach-policy-arn ${policy('a')}`;
      await apply(line);
      const [ours] = (await world.trustOf('drift')).Statement;
      await world.setTrust('drift', [EC2, { ...ours, Condition: undefined }]);
      await iam.detachRolePolicy({ RoleName: 'drift', PolicyArn: policy('a') });
      await iam.attachRolePolicy({ RoleName: 'drift', PolicyArn: policy('b') });
      await world.annotate('drift', { [ROLE_ANNOTATION]: null, theirs: 'kept' });

      await apply(line);
      expect((await world.trustOf('drift')).Statement).toEqual([EC2, ours]);
      expect(await attached('drift')).toEqual(['a', 'b']);
      expect((await world.account('default', 'drift')).metadata.annotations).toMatchObject({
        [ROLE_ANNOTATION]: `${world.prefix}:role/drift`,
        theirs: 'kept',
      });
    });

    it.each(['CreateRole', 'TagRole', 'AttachRolePolicy'])(
      'goes on after a run that died at %s',
      async (fatal) => {
        const name = `crash-${fatal.toLowerCase()}`;
        const line = `create ${name} --role-name ${name} --attach-policy-arn ${policy('a')},${policy('b')}`;
        relay.intercept = async (action, forward) =>
          action === fatal ? (await forward()) && iamError('AccessDenied', 403) : undefined;
        expect((await world.cli(`irsa ${line} --approve`)).stderr).toContain(
          `iam:${fatal} failed: AccessDenied`,
        );
        expect(await world.account('default', name)).toBeUndefined();
        relay.intercept = undefined;
        await apply(line);
        expect(await attached(name)).toEqual(['a', 'b']);
        await apply(`delete ${name}`);
        expect(await roleExists(name)).toBe(false);
      },
    );

    it('waits for an IAM that is slow to show its own writes', async () => {
      const left = { CreateRole: 1, TagRole: 1, GetRole: 3 };
      relay.actions.length = 0;
      relay.intercept = (action) => {
        if (!(left[action]-- > 0)) return undefined;
        if (action === 'CreateRole')
          return iamError('MalformedPolicyDocument', 400, 'Invalid principal in policy');
        return iamError('NoSuchEntity', 404);
      };
      await apply(`create slow --role-name slow --attach-policy-arn ${policy('a')}`);
      expect(await attached('slow')).toEqual(['a']);
      expect(relay.actions.filter((action) => action === 'CreateRole')).toHaveLength(2);

      relay.intercept = (action) =>
        action === 'GetRole' ? iamError('NoSuchEntity', 404) : undefined;
      const { code, stderr } = await world.cli(
        'irsa create never --role-only --approve --timeout 1ms',
      );
      expect([code, stderr]).toEqual([1, expect.stringContaining('[setup-timeout]')]);
    });

    it('keeps a statement added since the plan, and writes again when it is overwritten', async () => {
      await world.addRole('raced', [EC2], { Path: '/team/' });
      const late = { ...EC2, Sid: 'Late' };
      const steps = {
        ListAttachedRolePolicies: () => world.setTrust('raced', [EC2, late]),
        UpdateAssumeRolePolicy: () => world.setTrust('raced', [EC2, late]),
      };
      const written = [];
      relay.intercept = async (action, forward, parameters) => {
        if (parameters.has('PolicyDocument'))
          written.push(JSON.parse(parameters.get('PolicyDocument')).Statement);
        const reply = await forward();
        await steps[action]?.();
        delete steps[action];
        return reply;
      };
      await apply('create raced --role-name raced');
      expect(written.map((statements) => statements.slice(0, 2))).toEqual([
        [EC2, late],
        [EC2, late],
      ]);
      expect(await subjectsOf('raced')).toEqual(['default:raced']);
      expect((await world.account('default', 'raced')).metadata.annotations[ROLE_ANNOTATION]).toBe(
        `${world.prefix}:role/team/raced`,
      );
    });

    it("leaves a role of eksctl's that already admits the account", async () => {
      const Condition = {
        StringEquals: { [`${world.host}:sub`]: 'system:serviceaccount:default:old' },
      };
      const Principal = { Federated: world.providerArn };
      await world.addRole('eksctl', [
        { Effect: 'Allow', Principal, Action: ['sts:AssumeRoleWithWebIdentity'], Condition },
      ]);
      await world.addAccount('old', {
        annotations: { [ROLE_ANNOTATION]: `${world.prefix}:role/eksctl` },
      });
      await expectSettled('create old --role-name eksctl');
      await expectSettled('delete old');
    });

    it('works in a cluster whose issuer it may not read only if that cluster is named', async () => {
      const { admin, ca, writeKubeconfig } = world.cluster;
      const pair = await createCertificate({
        commonName: 'dev',
        issuer: ca,
        usages: ['clientAuth'],
        lifetimeMs: 3_600_000,
      });
      const KUBECONFIG = writeKubeconfig('dev', {
        'client-certificate-data': btoa(pair.cert),
        'client-key-data': btoa(pair.key),
      });
      await admin.create('/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings', {
        metadata: { name: 'dev' },
        roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'User', name: 'dev' }],
      });
      const line = `irsa create dev --issuer ${world.issuer} --approve`;
      expect((await world.cli(line, { KUBECONFIG })).stderr).toContain('[setup-wrong-cluster]');
      await vi.waitFor(
        async () => expect((await world.cli(`${line} --context dev`, { KUBECONFIG })).code).toBe(0),
        30_000,
      );
    });

    it("refuses, before any change, what would fail or overwrite another's work", async () => {
      await world.addAccount('helm', { labels: { 'app.kubernetes.io/managed-by': 'Helm' } });
      await world.addRole('bounded', [EC2], { PermissionsBoundary: policy('a') });
      await world.addRole('full', [{ ...EC2, Sid: 'x'.repeat(1800) }]);
      await expectRefusal('create helm', '--override-existing-serviceaccounts');
      await expectRefusal(
        `create x --role-name bounded --permissions-boundary ${policy('b')}`,
        '[setup-conflict]',
      );
      await expectRefusal('create x --role-name full', 'and the account allows 2048');
      await expectRefusal('create x --role-name full', '[trust-policy-too-large]');
      await expectRefusal(`create x --attach-policy-arn ${policy('typo')}`, '[iam-policy-missing]');
      await expectRefusal('create x --audience other', '[oidc-audience-missing]');
      await expectRefusal(
        'create x --role-only --issuer https://none.example.com',
        '[oidc-provider-missing]',
      );
    });
  });

  describe('delete', () => {
    it('takes one account out of a shared role, and the role with the last', async () => {
      for (const name of ['one', 'two'])
        await apply(`create ${name} --role-name shared --attach-policy-arn ${policy('a')}`);
      await expectNoWrite('delete one');
      await apply('delete one');
      expect(await subjectsOf('shared')).toEqual(['default:two']);
      expect(await attached('shared')).toEqual(['a']);
      expect(await world.account('default', 'one')).toBeUndefined();

      relay.intercept = (action) =>
        action === 'DeleteRole' ? iamError('AccessDenied', 403) : undefined;
      expect((await world.cli('irsa delete two --approve')).code).toBe(1);
      relay.intercept = undefined;
      await apply('delete --name two');
      expect(await roleExists('shared')).toBe(false);
      await expectSettled('delete two');
    });

    it("leaves other people's roles, statements, policies and accounts", async () => {
      await world.addRole('theirs', [EC2]);
      await world.addAccount('guest', { annotations: { theirs: 'kept' } });
      await apply('create guest --role-name theirs --override-existing-serviceaccounts');
      await apply('create guest --role-name ours --role-only');
      await iam.putRolePolicy({
        RoleName: 'ours',
        PolicyName: 'by-hand',
        PolicyDocument: policyText(READ),
      });
      await iam.attachRolePolicy({ RoleName: 'ours', PolicyArn: policy('c') });

      const { stdout } = await apply('delete guest');
      expect(stdout).toContain(`someone else gave it ${policy('c')}, by-hand`);
      expect((await world.trustOf('theirs')).Statement).toEqual([EC2]);
      expect((await world.trustOf('ours')).Statement).toMatchObject([{ Effect: 'Deny' }]);
      expect(await attached('ours')).toEqual(['c']);
      expect((await world.account('default', 'guest')).metadata.annotations).toEqual({
        theirs: 'kept',
      });
      await expectSettled('delete guest');
    });
  });

  it('runs the commands of the manual', async () => {
    const { code, stdout, stderr } = await runManual('docs/guides/irsa.md', {
      section: 'Set it up',
      env: world.env,
    });
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/\+ create role reader\n.*- delete role reader\n/s);
    expect(await roleExists('reader')).toBe(false);
  });

  const clusterConfig = (metadata, ...serviceAccounts) =>
    scratchFile(
      'cluster.json',
      JSON.stringify({
        kind: 'ClusterConfig',
        metadata: { name: 'prod', ...metadata },
        iam: { serviceAccounts },
      }),
    );

  it('spares aws-node, and what a glob excludes, when it deletes unlisted accounts', async () => {
    await apply('create kube-system/aws-node --role-name cni');
    for (const n of [1, 2, 3]) await apply(`create kube-system/db${n} --role-name db${n}`);
    const { stdout } = await apply(
      `delete -f ${clusterConfig({})} --issuer ${world.issuer} --only-missing --include kube-system/* --exclude */db[12]`,
    );
    expect(stdout).toContain('kube-system/aws-node stays');
    const exist = await Promise.all(['cni', 'db1', 'db2', 'db3'].map(roleExists));
    expect(exist).toEqual([true, true, true, false]);
    await apply('delete kube-system/aws-node');
    expect(await roleExists('cni')).toBe(false);
  });

  it("gives roles the cluster's tags, and leaves an attached role as it is", async () => {
    const file = clusterConfig(
      { tags: { cost: 'all', Team: 'platform' } },
      { metadata: { name: 'tagged' }, roleName: 'tagged', tags: { team: 'shop' } },
      { metadata: { name: 'kept' }, attachRoleARN: `${world.prefix}:role/x`, tags: { a: 'b' } },
    );
    const { stdout } = await apply(`create -f ${file} --issuer ${world.issuer}`);
    expect(stdout).toContain('default/kept has an attached role, so these are ignored: tags.');
    expect((await iam.getRole({ RoleName: 'tagged' })).Role.Tags.slice(0, -1)).toEqual([
      { Key: 'cost', Value: 'all' },
      { Key: 'team', Value: 'shop' },
    ]);
    const faulty = clusterConfig({}, { metadata: { name: 'Not a name' } });
    await expectSettled(`associate -f ${faulty} --issuer ${world.issuer}`);
  });

  it('changes a role that another cluster uses only with --share-role', async () => {
    const other = '--issuer https://oidc.example.com/staging';
    await apply(`associate ${other}`);
    await apply(`create app --role-name both --role-only ${other}`);
    const line = 'create app --role-name both --role-only';
    await expectRefusal(line, 'oidc.example.com/staging, so pods of each cluster');
    await apply(`${line} --share-role`);
    await expectSettled(line);
    await expectRefusal(`${line} --attach-policy-arn ${policy('a')}`, '--share-role');

    const ci = 'token.actions.example.com';
    await world.addRole('ci', [
      {
        Effect: 'Allow',
        Principal: { Federated: `${world.prefix}:oidc-provider/${ci}` },
        Action: 'sts:AssumeRoleWithWebIdentity',
        Condition: { StringLike: { [`${ci}:sub`]: 'repo:shop/*' } },
      },
    ]);
    await apply('create app --role-name ci --role-only');
  });

  it("follows eksctl's config file", async () => {
    const fleet = Array.from(
      { length: 12 },
      (_, index) => `    - {metadata: {name: w${index}, namespace: cfg}, roleName: fleet}\n`,
    );
    const configWith = (entries) =>
      scratchFile(
        'cluster.yaml',
        `kind: ClusterConfig
metadata: {name: prod, region: us-east-1}
nodeGroups: []
iam:
  serviceAccounts:
    - metadata: {name: inline, namespace: cfg, labels: {tier: 1}}
      roleName: inline
      attachPolicy:
        Version: 2012-10-17
        Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]
    - {metadata: {name: job-1, namespace: cfg}, roleName: jobs, subjectPattern: job-*, roleOnly: true}
    - {metadata: {name: lent, namespace: cfg}, attachRoleARN: "arn:aws:iam::444455556666:role/lent"}
    - {metadata: {name: dns, namespace: other}, wellKnownPolicies: {externalDNS: true}}
${entries.join('')}`,
      );
    const flags = `--issuer ${world.issuer} --include cfg/*`;
    const all = `-f ${configWith(fleet)} ${flags}`;
    expect((await expectNoWrite(`create ${all},other/*`)).stdout).toContain('@externalDNS');
    await apply(`create ${all}`);
    await expectSettled(`create ${all}`);
    expect(await subjectsOf('fleet')).toHaveLength(12);
    expect((await iam.listRolePolicies({ RoleName: 'inline' })).PolicyNames).toHaveLength(1);
    expect((await world.account('cfg', 'inline')).metadata.labels.tier).toBe('1');
    expect((await world.account('cfg', 'lent')).metadata.annotations[ROLE_ANNOTATION]).toContain(
      ':444455556666:',
    );
    expect(await world.account('cfg', 'job-1')).toBeUndefined();
    expect((await world.trustOf('jobs')).Statement[0].Condition).toEqual({
      StringEquals: { [`${world.host}:aud`]: 'sts.amazonaws.com' },
      StringLike: { [`${world.host}:sub`]: 'system:serviceaccount:cfg:job-*' },
    });

    await apply(`delete -f ${configWith(fleet.slice(0, 1))} ${flags} --only-missing`);
    expect(await subjectsOf('fleet')).toEqual(['cfg:w0']);
    expect(await world.account('cfg', 'w1')).toBeUndefined();
    const none = scratchFile(
      'a.yaml',
      'kind: ClusterConfig\nmetadata: {name: a}\niam: {serviceAccounts: []}',
    );
    expect((await expectNoWrite(`delete -f ${none} ${flags} --only-missing`)).stdout).toContain(
      'Role jobs still trusts system:serviceaccount:cfg:job-*',
    );
    await apply(`delete ${all} --exclude */w0`);
    expect(await Promise.all(['inline', 'jobs', 'fleet'].map(roleExists))).toEqual([
      false,
      false,
      true,
    ]);
  });
});
