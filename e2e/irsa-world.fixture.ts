import { IAM } from '@aws-sdk/client-iam';
import { silentLogger } from '../src/core/log.js';
import { readBody, send } from '../src/http/server/http.js';
import { listen } from '../src/http/server/listener.js';
import { freePort } from '../src/sandbox/child.js';
import { attachIrsaWebhook } from '../src/sandbox/irsa-webhook.js';
import { serveDiscovery } from '../src/servers/discovery/server.js';
import { DEFAULT_SETTINGS } from '../src/workload/irsa/settings.js';
import { runCli } from '../test-support/cli.js';
import { scratchEnv } from '../test-support/scratch.js';
import { startTestCluster } from './support/cluster.js';
import { startMoto } from './support/moto.js';

export const ROLE_ANNOTATION = 'eks.amazonaws.com/role-arn';
const LOCAL = { address: '127.0.0.1', logger: silentLogger };

export const iamError = (code, status = 400, message = code) => ({
  status,
  body: `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
});

/** A real cluster with our webhook and a published issuer, and moto as its AWS account. */
export async function startWorld(programs, injection = {}) {
  const port = await freePort();
  const issuer = `https://127.0.0.1:${port}/id/cluster`;
  const [cluster, moto] = await Promise.all([
    startTestCluster(programs, { issuer }),
    startMoto(programs),
  ]);
  const keyPair = { certFile: cluster.files.cert, keyFile: cluster.files.key };
  const publish = (sources = { cluster: cluster.admin }) =>
    serveDiscovery({ ...LOCAL, ...sources, port, keyPair });
  const webhook = await attachIrsaWebhook(cluster, {
    settings: { ...DEFAULT_SETTINGS, ...injection },
  });
  const iam = new IAM(moto.sdk);
  const relay = await startRelay(moto, iam);
  const env = scratchEnv({
    ...moto.env,
    AWS_ENDPOINT_URL: relay.url,
    KUBECONFIG: cluster.files.admin,
  });
  const prefix = `arn:aws:iam::${moto.account}`;
  const host = issuer.slice('https://'.length);
  const accounts = (namespace) => `/api/v1/namespaces/${namespace}/serviceaccounts`;

  const world = {
    cluster,
    moto,
    iam,
    relay,
    env,
    issuer,
    host,
    prefix,
    publish,
    providerArn: `${prefix}:oidc-provider/${host}`,
    discovery: await publish(),
    /** Runs a command line that has no spaces within its arguments. */
    cli: (line, extraEnv = {}) => runCli(line.split(' '), { env: { ...env, ...extraEnv } }),
    account: (namespace, name) => cluster.admin.get(`${accounts(namespace)}/${name}`),
    addAccount: (name, metadata = {}) =>
      cluster.admin.create(accounts('default'), { metadata: { name, ...metadata } }),
    annotate: (name, annotations) =>
      cluster.admin.patch(`${accounts('default')}/${name}`, { metadata: { annotations } }),
    addPod: (
      name,
      serviceAccountName,
      { namespace = 'default', container = {}, ...metadata } = {},
    ) =>
      cluster.admin.create(`/api/v1/namespaces/${namespace}/pods`, {
        metadata: { name, ...metadata },
        spec: { serviceAccountName, containers: [{ name: 'app', image: 'app', ...container }] },
      }),
    addRole: (RoleName, Statement, rest = {}) =>
      iam.createRole({ RoleName, AssumeRolePolicyDocument: policyText(Statement), ...rest }),
    setTrust: (RoleName, Statement) =>
      iam.updateAssumeRolePolicy({ RoleName, PolicyDocument: policyText(Statement) }),
    async trustOf(RoleName) {
      const { Role } = await iam.getRole({ RoleName });
      return JSON.parse(decodeURIComponent(Role.AssumeRolePolicyDocument));
    },
    async close() {
      await Promise.all([world.discovery.close(), webhook.close(), relay.close()]);
      await Promise.all([cluster.close(), moto.close()]);
    },
  };
  return world;
}

export const policyText = (Statement) => JSON.stringify({ Version: '2012-10-17', Statement });

/**
 * Stands before moto. It records calls, makes lists come in pages of two, and lets a test answer
 * or delay any call through `intercept(action, forward, parameters)`.
 */
async function startRelay(moto, iam) {
  const relay = { actions: [], intercept: undefined };
  async function handler(request, response) {
    const parameters = new URLSearchParams(`${await readBody(request, 1e6)}`);
    const action = parameters.get('Action') ?? request.url;
    if (/^List(Roles|AttachedRolePolicies|RolePolicies)$/.test(action))
      parameters.set('MaxItems', '2');
    const forward = async () => {
      if (action === 'AddClientIDToOpenIDConnectProvider') return addClientId(iam, parameters);
      const { authorization, 'content-type': type = '' } = request.headers;
      const reply = await fetch(moto.url + request.url, {
        method: request.method,
        headers: { authorization, 'content-type': type },
        body: request.method === 'POST' ? `${parameters}` : undefined,
      });
      return { status: reply.status, body: await reply.text() };
    };
    relay.actions.push(action);
    const { status, body } =
      (await relay.intercept?.(action, forward, parameters)) ?? (await forward());
    send(response, status, 'text/xml', body);
  }
  const listener = await listen({ ...LOCAL, port: 0, handler });
  return Object.assign(relay, { url: listener.url, close: () => listener.close(0) });
}

/** moto lacks this call. */
async function addClientId(iam, parameters) {
  const named = { OpenIDConnectProviderArn: parameters.get('OpenIDConnectProviderArn') };
  const { Url, ClientIDList, ThumbprintList } = await iam.getOpenIDConnectProvider(named);
  await iam.deleteOpenIDConnectProvider(named);
  await iam.createOpenIDConnectProvider({
    Url: `https://${Url}`,
    ClientIDList: [...ClientIDList, parameters.get('ClientID')],
    ThumbprintList,
  });
  return { status: 200, body: '<AddClientIDToOpenIDConnectProviderResponse/>' };
}
