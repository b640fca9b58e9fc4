// Every command and library entry that no other benchmark times, on a usual input and on one ten
// times as large. The figure is CPU time, so that the cluster's and moto's own work is left out.
import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { createIdentityMapper, createTokenVerifier, getToken } from 'iamkube';
import { createAwsIam, createChain } from 'iamkube/authn';
import { startSandbox } from 'iamkube/sandbox';
import { parse } from 'yaml';
import { locate } from '../scripts/programs.js';
import {
  awsAuth,
  config,
  eksctl,
  file,
  HOST,
  IAM,
  irsaFiles,
  kubeconfig,
  mapUsers,
  publicKeys,
  roles,
  times,
} from './support/inputs.js';
import { CLI, freePort, scratchDir, scratchEnv, startServer } from './support/processes.js';

const CALLS = 100;
const AWS_AUTH = '/api/v1/namespaces/kube-system/configmaps';

/** Rows of `[what, usual size, its unit, the arguments for a size]`. */
function commands({ sts, cluster }, token, moto) {
  const admin = `--kubeconfig ${cluster.files.admin}`;
  const edit = async (n, args) => {
    await cluster.admin.patch(`${AWS_AUTH}/aws-auth`, awsAuth(n));
    return `${args} ${admin} --prompt=false`;
  };
  const irsa = `--issuer https://${HOST} --role-only --approve`;
  const users = [{ name: 'alice', accessKeyId: 'KEY', secretAccessKey: 'secret' }];
  const account = (n) =>
    file({ account: '111122223333', users, roles: times(n, (i) => ({ name: `r${i}` })) });
  // biome-ignore format: a table
  return [
    ['--help', 0, '', () => '--help'],
    ['version', 0, '', () => 'version'],
    ['completion of a flag', 0, '', () => 'completion bash --words -- server --'],
    ['terraform install', 0, '', () => 'terraform install'],
    ['verify', 0, '', () => `verify -i sandbox -t ${token} --sts-endpoint ${sts.url}`],
    ['explain token', 0, '', () => `explain token ${file(token)}`],
    ['init', 300, 'mappings', (n) => `init -c ${config(n)}`],
    ['add', 300, 'mappings', (n) => edit(n, `add role --rolearn ${IAM}:role/new --username new`)],
    ['remove', 300, 'mappings', (n) => edit(n, `remove role --rolearn ${IAM}:role/r7`)],
    ['diff', 300, 'changes', (n) => `diff ${file(awsAuth(n))} ${file(awsAuth(n, 'ops'))}`],
    ['export', 300, 'mappings', (n) => `export access-entries ${file(awsAuth(n))} --cluster-name prod`],
    ['explain', 300, 'mappings', (n) => `explain -c ${config(n)} --sts-endpoint ${sts.url}`],
    ['explain arn', 300, 'mappings', (n) => `explain arn ${IAM}:role/r7 -c ${config(n)}`],
    ['explain irsa', 20, 'accounts and statements', (n) => `explain irsa apps/a7 --issuer https://${HOST} ${irsaFiles(n)}`],
    ['irsa discovery', 10, 'keys', (n) => `irsa discovery --issuer https://${HOST} --key ${file(publicKeys(n))} --out-dir site`],
    ['irsa associate', 0, '', (_, round) => `irsa associate --issuer https://${HOST}${round ? `/${round}` : ''} --approve`, moto],
    ['irsa create', 3, 'accounts', (n, round) => `irsa create ${irsa} -f ${eksctl(n, round)}`, moto],
    ['irsa delete', 3, 'accounts', (n, round) => `irsa delete ${irsa} -f ${eksctl(n, round)}`, moto],
    ['eks update-kubeconfig', 30, 'clusters', (n) => `eks update-kubeconfig --name prod --kubeconfig ${kubeconfig(n)}`, moto],
    ['eks update-kubeconfig --convert', 30, 'clusters', (n) => `eks update-kubeconfig --convert --command ${CLI} --kubeconfig ${kubeconfig(n)}`],
    ['sandbox --once', 30, 'roles', (n) => `sandbox --once --account ${account(n)}`],
  ];
}

/** The same rows, for a function that makes the thing, uses it `CALLS` times and closes it. */
function entries({ sts, cluster }, token, { issuer, identity, certificate }) {
  const { admin, files } = cluster;
  const repeat = async (kind, call) => {
    for (let count = 0; count < CALLS; count++) {
      const result = await call();
      if (result.kind !== kind) throw new Error(result.reason.message);
    }
  };
  const chain = (options, credential, context) => async () => {
    const made = await createChain({ cluster: admin, tokenCacheTtlMs: 0, ...(await options()) });
    const headers = credential ? { authorization: `Bearer ${credential}` } : {};
    const request = new Request('https://127.0.0.1/', { headers });
    await repeat('authenticated', () => made.authenticateRequest(request, context));
    await made.close();
  };
  // A token of `n` further audiences, which each JWT method has to read.
  const jwt = (options) => async (n) => {
    const spec = { audiences: [issuer, ...times(n, (i) => `audience-${i}`)] };
    const path = '/api/v1/namespaces/default/serviceaccounts/app/token';
    return chain(() => options, (await admin.create(path, { spec })).status.token);
  };
  const withFile = (key, content, ...rest) => {
    const path = file(content);
    return chain(() => ({ [key]: path }), ...rest);
  };
  const aws = { env: {}, stsEndpoint: sts.url };
  const server = `${cluster.url}/apis/authentication.k8s.io/v1/tokenreviews`;
  const configFile = file(readFileSync(files.admin, 'utf8').replace(cluster.url, server));
  // biome-ignore format: a table
  return [
    ['createTokenVerifier, with the local STS', 0, '', () => async () => {
      const verifier = createTokenVerifier({ ...aws, clusterId: 'sandbox', cacheTtlMs: 0 });
      await repeat('verified', () => verifier.verify(token));
      await verifier.close();
    }],
    ['createIdentityMapper', 1000, 'mappings', (n) => {
      const mapRoles = roles(n);
      return () => {
        const mapper = createIdentityMapper({ mapRoles, mapUsers });
        return repeat('mapped', () => mapper.map(identity));
      };
    }],
    ['x509', 10, 'CAs', (n) => withFile('clientCaFile', [...rootCertificates.slice(0, n - 1), cluster.ca.cert].join('\n'), '', { certificates: [certificate] })],
    ['token-file', 1000, 'tokens', (n) => withFile('tokenAuthFile', times(n, (i) => `t${i},u${i},${i}\n`).join(''), 't7')],
    ['service-account', 30, 'audiences', jwt({ serviceAccounts: { issuers: [issuer] } })],
    ['bootstrap-token', 0, '', () => chain(() => ({ bootstrapTokens: true }), 'abcdef.0123456789abcdef')],
    ['oidc', 30, 'audiences', jwt({ oidc: { issuerUrl: issuer, clientId: issuer, caFile: files.ca } })],
    ['aws-iam', 1000, 'mappings', (n) => {
      const path = config(n);
      return chain(async () => ({ authenticators: [await createAwsIam(path, aws)] }), token);
    }],
    ['webhook', 30, 'audiences', jwt({ webhook: { configFile, version: 'v1', cacheTtlMs: 0 } })],
    ['cluster-token-review', 30, 'audiences', jwt({ clusterTokenReview: true })],
    ['anonymous', 0, '', () => chain(() => ({ anonymous: true }))],
  ];
}

async function processMs(args, env, cwd = scratchDir()) {
  const script = 'TIMEFORMAT="%3U %3S"; time "$@" > /dev/null';
  const command = ['-c', script, 'bash', process.execPath, ...args];
  const { stderr } = await promisify(execFile)('bash', command, { env: scratchEnv(env), cwd });
  const [user, system] = stderr.trimEnd().split('\n').at(-1).split(' ').map(Number);
  return (user + system) * 1000;
}

async function callMs(call) {
  const before = process.cpuUsage();
  await call();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Noise only adds CPU time, so the least of the rounds counts. */
async function rowOf(what, size, unit, measure, rounds = 2) {
  const [usual, large] = [[], []];
  for (let round = 0; round < rounds; round++) {
    usual.push(await measure(size, round));
    if (size) large.push(await measure(size * 10, round));
  }
  if (!size) return { what, unit: 'ms', ours: Math.min(...usual) };
  const count = (n) => `${n.toLocaleString('en-US')} ${unit}`;
  // Work that is wholly linear comes out at 10x, give or take the noise.
  const beside = { peer: count(size), against: Math.min(...usual), atMost: 12 };
  return { what: `${what}, ${count(size * 10)}`, unit: 'ms', ours: Math.min(...large), ...beside };
}

async function startMoto(program) {
  const port = await freePort();
  const { stop } = await startServer([program, '-H', '127.0.0.1', '-p', port], { port });
  const url = `http://127.0.0.1:${port}`;
  await fetch(`${url}/clusters`, {
    method: 'POST',
    headers: {
      authorization: 'AWS4-HMAC-SHA256 Credential=A/20270101/us-east-1/eks/aws4_request',
      'content-type': 'application/json',
    },
    body: JSON.stringify({ name: 'prod', roleArn: `${IAM}:role/eks`, resourcesVpcConfig: {} }),
  });
  const keys = { AWS_ACCESS_KEY_ID: 'AKIAMOTOEXAMPLE00000', AWS_SECRET_ACCESS_KEY: 'moto' };
  return { stop, env: { ...keys, AWS_ENDPOINT_URL: url, AWS_REGION: 'us-east-1' } };
}

async function measureAll(sandbox, issuer, moto) {
  const { sts, cluster } = sandbox;
  await cluster.admin.create(AWS_AUTH, awsAuth(1));
  await cluster.admin.create('/api/v1/namespaces/default/serviceaccounts', {
    metadata: { name: 'app' },
  });
  await cluster.admin.create('/api/v1/namespaces/kube-system/secrets', {
    metadata: { name: 'bootstrap-token-abcdef' },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      'token-id': 'abcdef',
      'token-secret': '0123456789abcdef',
      'usage-bootstrap-authentication': 'true',
    },
  });
  const { token } = await getToken({ clusterId: 'sandbox', env: scratchEnv(sandbox.env) });
  const verifier = createTokenVerifier({ clusterId: 'sandbox', stsEndpoint: sts.url, env: {} });
  const { identity } = await verifier.verify(token);
  await verifier.close();
  const { user } = parse(readFileSync(cluster.files.admin, 'utf8')).users[0];
  const certificate = new X509Certificate(atob(user['client-certificate-data']));

  const rows = [await rowOf('bare Node', 0, '', () => processMs(['-e', '']))];
  for (const [what, size, unit, argsFor, env = sandbox.env] of commands(sandbox, token, moto)) {
    const measure = async (...at) => processMs([CLI, ...(await argsFor(...at)).split(' ')], env);
    rows.push(await rowOf(what, size, unit, measure));
  }
  for (const entry of ['iamkube', 'iamkube/authn', 'iamkube/sandbox']) {
    const measure = () => processMs(['-e', `import('${import.meta.resolve(entry)}')`]);
    rows.push(await rowOf(`import ${entry}`, 0, '', measure));
  }
  for (const [what, size, unit, callFor] of entries(sandbox, token, {
    issuer,
    identity,
    certificate,
  })) {
    const measure = async (n) => callMs(await callFor(n));
    rows.push(await rowOf(`${what}, set up and called ${CALLS} times`, size, unit, measure, 5));
  }
  return rows;
}

export async function bench() {
  const found = ['etcd', 'kubernetes-1.34', 'moto'].map(locate);
  if (found.includes(undefined)) return [{ what: 'all', missing: 'etcd, kube-apiserver and moto' }];
  const programs = Object.assign({}, ...found);
  const moto = await startMoto(programs.moto_server);
  const issuerPort = await freePort();
  const command = [process.execPath, CLI];
  const sandbox = await startSandbox({ cluster: programs, issuerPort, command, env: scratchEnv() });
  try {
    return await measureAll(sandbox, `https://127.0.0.1:${issuerPort}`, moto.env);
  } finally {
    await Promise.all([sandbox.close(), moto.stop()]);
  }
}
