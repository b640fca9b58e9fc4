// Everything that the soak runs: dependencies, two replicas of each server, and their inputs.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { writeAtomic } from '../../src/config/write.js';
import { Origin } from '../../src/http/client/origin.js';
import { createCertificate } from '../../src/pki/certificate.js';
import { Child, freePort } from '../../src/sandbox/child.js';
import { CLI } from '../../test-support/run.js';
import { scratchDir, scratchEnv, scratchFile } from '../../test-support/scratch.js';
import { startTestCluster } from '../support/cluster.js';
import { newSigningKey, startIssuer } from './issuer.js';
import { NOTHING, Timeline } from './timeline.js';

export const ACCOUNT = '111122223333';
export const USERS = Array.from({ length: 200 }, (_, index) => ({
  name: `user-${index}`,
  accessKeyId: `KEY${index}`,
  secretAccessKey: `secret-${index}`,
}));
export const CHART_LIMITS_MIB = { server: 512, proxy: 1024, irsa: 512 };
const STS = fileURLToPath(new URL('sts.js', import.meta.url));
const SAMPLER = fileURLToPath(new URL('sampler.cjs', import.meta.url));
const DAY = 86_400_000;
const AWS_AUTH = '/api/v1/namespaces/kube-system/configmaps';
const ACCOUNTS = '/api/v1/namespaces/default/serviceaccounts';
const ISSUER = 'https://kubernetes.default.svc';

/** Each generation leaves out another third of the users, and a broken edit a fifth more. */
export const isMapped = (index, { generation, isBroken }) =>
  (index + generation) % 3 !== 0 && !(isBroken && index % 5 === 0);
export const roleOf = (generation) => `arn:aws:iam::${ACCOUNT}:role/app-${generation}`;

export async function startWorld(programs) {
  const dir = scratchDir();
  const file = (name) => join(dir, name);
  const cluster = await startTestCluster(programs);
  onTestFinished(cluster.close);
  const { admin, ca } = cluster;
  const servingPair = () =>
    createCertificate({ commonName: 'soak', hosts: ['127.0.0.1'], issuer: ca, lifetimeMs: DAY });

  /** For each thing that rotates, how to make its next value and how to put that in force. */
  const inputs = {
    mappings: [
      (last) => ({ generation: last ? last.generation + 1 : 0 }),
      (version) => admin.patch(`${AWS_AUTH}/aws-auth`, { data: awsAuth(version) }),
    ],
    role: [
      (last = -1) => last + 1,
      (generation) =>
        admin.patch(`${ACCOUNTS}/app`, {
          metadata: { annotations: { 'eks.amazonaws.com/role-arn': roleOf(generation) } },
        }),
    ],
    staticToken: [
      () => randomUUID(),
      (token) => writeAtomic(file('tokens.csv'), `${token},robot,1,robots\n`),
    ],
    signingKey: [newSigningKey, () => {}],
    revokedSubject: [
      (last = [-1]) => [(last.at(-1) + 1) % 10],
      ([index]) => writeAtomic(file('revocations'), revocationList(issuer.url, index)),
    ],
    clientCa: [newClientCa, ({ ca }) => writeAtomic(file('client-ca.pem'), ca.cert)],
    servingPair: [
      servingPair,
      ({ cert, key }) => [writeAtomic(file('key.pem'), key), writeAtomic(file('cert.pem'), cert)],
    ],
  };
  /** Bad edits. Each gives what must then be in force: in doubt, less access. */
  const breakages = [
    ['mappings', (last) => ({ ...last, isBroken: true }), inputs.mappings[1]],
    ['staticToken', () => NOTHING, () => rmSync(file('tokens.csv'))],
    [
      'revokedSubject',
      (last) => [...last, (last.at(-1) + 1) % 10],
      (all) => writeAtomic(file('revocations'), `${revocationList(issuer.url, all.at(-1))}oops\n`),
    ],
    ['clientCa', () => NOTHING, () => writeAtomic(file('client-ca.pem'), '')],
    ['staticToken', () => NOTHING, () => writeAtomic(file('tokens.csv'), '"unclosed,robot,1\n')],
  ];
  const truth = {};
  const issuer = await startIssuer(await servingPair(), () => truth.signingKey.current);
  await admin.create(AWS_AUTH, { metadata: { name: 'aws-auth' } });
  await admin.create(ACCOUNTS, { metadata: { name: 'app' } });
  for (const [name, [next, apply]] of Object.entries(inputs)) {
    truth[name] = new Timeline(await next());
    await apply(truth[name].current);
  }

  const stsPort = await freePort();
  writeAtomic(file('account.yaml'), stringify({ account: ACCOUNT, users: USERS }));
  const stsCommand = [process.execPath, STS, `${stsPort}`, file('account.yaml')];
  const stsUrl = `http://127.0.0.1:${stsPort}`;
  const isListening = async () => (await fetch(stsUrl)).text().then(() => true);
  const sts = await new Child(stsCommand, scratchEnv(), isListening).start();
  const backend = { backendMode: ['EKSConfigMap'], kubeconfig: cluster.files.admin };
  writeAtomic(file('config.yaml'), stringify({ clusterID: 'demo', server: backend }));
  const commands = {
    server: (port) => [
      'server',
      `--config=${file('config.yaml')}`,
      `--port=${port}`,
      `--state-dir=${dir}`,
      `--sts-endpoint=${stsUrl}`,
      '--kubeconfig-pregenerated',
      '--health-port=0',
    ],
    proxy: (port, probePort) => [
      'proxy',
      `--kubeconfig=${cluster.files.admin}`,
      '--bind-address=127.0.0.1',
      `--secure-port=${port}`,
      `--metrics-port=${probePort}`,
      `--tls-cert-file=${file('cert.pem')}`,
      `--tls-private-key-file=${file('key.pem')}`,
      `--client-ca-file=${file('client-ca.pem')}`,
      `--token-auth-file=${file('tokens.csv')}`,
      `--service-account-issuer=${ISSUER}`,
      `--oidc-issuer-url=${issuer.url}`,
      `--oidc-ca-file=${cluster.files.ca}`,
      '--oidc-client-id=kubernetes',
      '--oidc-signing-algs=ES256',
      '--oidc-username-prefix=oidc:',
      '--jwks-refresh-interval=2s',
      `--aws-config=${file('config.yaml')}`,
      `--sts-endpoint=${stsUrl}`,
      `--revocation-file=${file('revocations')}`,
    ],
    irsa: (port, probePort) => [
      'irsa',
      'webhook',
      `--kubeconfig=${cluster.files.admin}`,
      '--address=127.0.0.1',
      `--port=${port}`,
      `--metrics-port=${probePort}`,
      '--in-cluster=false',
      `--tls-cert=${file('cert.pem')}`,
      `--tls-key=${file('key.pem')}`,
    ],
  };
  const replicas = {};
  for (const [name, command] of Object.entries(commands)) {
    replicas[name] = [await startReplica(name, command, ca), await startReplica(name, command, ca)];
  }
  const { status } = await admin.create(`${ACCOUNTS}/app/token`, {
    spec: { expirationSeconds: 86_400 },
  });

  return {
    cluster,
    issuer,
    replicas,
    truth,
    accountToken: status.token,
    sts,
    async rotate(name) {
      const [next, apply] = inputs[name];
      await truth[name].change(await next(truth[name].current), apply);
    },
    /** Breaks a source, and returns its name. Rotating it mends it. */
    async breakSource(round) {
      const [name, next, apply] = breakages[round % breakages.length];
      await truth[name].change(next(truth[name].current), apply);
      return name;
    },
    close: () => Promise.all([sts.stop(), issuer.stop()]),
  };
}

/** Gives Node the heap, and the server the memory limit, that a container of this size would. */
function asInContainer(mebibytes) {
  const preload = scratchFile(
    'limit.cjs',
    `process.constrainedMemory = () => ${mebibytes * 2 ** 20};`,
  );
  return `--max-old-space-size=${mebibytes / 2} --require=${preload}`;
}

async function startReplica(name, command, ca) {
  const [port, probePort] = [await freePort(), await freePort()];
  const url = new URL(`https://127.0.0.1:${port}`);
  const origin = new Origin(url, { env: {}, tls: { ca: ca.cert } });
  const probes =
    name === 'proxy' ? new Origin(new URL(`http://127.0.0.1:${probePort}`), { env: {} }) : origin;
  const isReady = async () =>
    (await probes.exchange({ path: '/readyz', timeoutMs: 2000, maxReplyBytes: 4096 })).status ===
    200;
  const samples = scratchFile('samples', '');
  const child = await new Child(
    [process.execPath, '--expose-gc', CLI, ...command(port, probePort)],
    scratchEnv({
      NODE_OPTIONS: `${asInContainer(CHART_LIMITS_MIB[name])} --require=${SAMPLER}`,
      SOAK_SAMPLES: samples,
      // glibc then writes to all that it hands out, so it is all resident at once. Otherwise each flood
      // touches a few more pages of the same free blocks, which looks like growth.
      MALLOC_PERTURB_: '165',
      // glibc hands back free memory after some floods and not after others, which differ by 40 MB.
      // If it never does, resident memory is the most that any flood has needed.
      MALLOC_TRIM_THRESHOLD_: `${2 ** 32}`,
    }),
    isReady,
  ).start();
  onTestFinished(() => child.stop());
  return { url, origin, child, samples };
}

function awsAuth(version) {
  const { generation, isBroken } = version;
  const entries = USERS.filter((_, index) => isMapped(index, version)).map(({ name }) => ({
    userarn: `arn:aws:iam::${ACCOUNT}:user/${name}`,
    username: name,
    groups: [`generation-${generation}`],
  }));
  return { mapUsers: stringify(entries) + (isBroken ? '- userarn: [unclosed\n' : '') };
}

async function newClientCa() {
  const ca = await createCertificate({
    commonName: `clients-${randomUUID()}`,
    isCa: true,
    lifetimeMs: DAY,
  });
  const client = await createCertificate({
    commonName: 'kim',
    organizations: ['people'],
    usages: ['clientAuth'],
    issuer: ca,
    lifetimeMs: DAY,
  });
  return { ca, client };
}

function revocationList(issuer, index) {
  return `iamkube-revocations v1\nsubject ${issuer} person-${index}\n`;
}
