import { once } from 'node:events';
import http2 from 'node:http2';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createChain } from '../../authn/chain.js';
import { Sources } from '../../config/sources.js';
import { createLogger } from '../../core/log.js';
import { abstained } from '../../core/verdict.js';
import { clientsOf } from '../../http/server/clients.fixture.js';
import { KubeClient } from '../../kube/client.js';
import { createCertificate } from '../../pki/certificate.js';
import { answerProbe } from './probe.fixture.js';
import { startProxy } from './server.js';
import { responseToUpgrade } from './tunnel.js';

export { clientsOf, eventually } from '../../http/server/clients.fixture.js';

const keyPair = await createCertificate({
  commonName: 'test',
  hosts: ['127.0.0.1'],
  lifetimeMs: 3_600_000,
});

export const ALICE = { authorization: 'Bearer alice-secret' };
export const signedIn = (user, credential) => ({
  kind: 'authenticated',
  method: 'test',
  user: { username: 'alice', uid: '', groups: [], extra: {}, ...user },
  credential,
});

/**
 * An API server that records what reaches it. Replace `reply`, `upgrade`, `allows` or `whoAmI` to
 * change its answers; `http2` holds the settings with which it offers that protocol. The proxy's own probes and reviews are kept out of `seen`.
 */
async function startUpstream(overrides) {
  const upstream = {
    seen: [],
    reviews: [],
    sockets: new Set(),
    reply: (_, response) => response.end('ok'),
    upgrade(request, socket) {
      const { upgrade } = request.headers;
      socket.write(`HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: ${upgrade}\r\n\r\nhello`);
      socket.pipe(socket);
    },
    allows: () => false,
    mayAddExtra: (response) => response.end('{"status":{"allowed":false}}'),
    whoAmI: answerProbe,
    ...overrides,
  };
  const record = ({ method, url, rawHeaders }) => {
    const entry = { method, url, headers: {} };
    for (let at = 0; at < rawHeaders.length; at += 2) {
      const name = rawHeaders[at].toLowerCase();
      entry.headers[name] = [...(entry.headers[name] ?? []), rawHeaders[at + 1]];
    }
    upstream.seen.push(entry);
    return entry;
  };
  const server = upstream.http2
    ? http2.createSecureServer({
        ...keyPair,
        allowHTTP1: true,
        maxSessionMemory: 1000,
        settings: upstream.http2,
      })
    : https.createServer({ ...keyPair, maxHeaderSize: 1 << 20 });
  server.on('request', async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (request.url.includes('/selfsubjectreviews')) return upstream.whoAmI(request, response);
    if (request.url.endsWith('/selfsubjectaccessreviews')) return upstream.mayAddExtra(response);
    if (request.url.endsWith('/subjectaccessreviews')) {
      const { spec } = JSON.parse(body);
      upstream.reviews.push(spec);
      const allowed = await upstream.allows(
        spec.resourceAttributes ?? spec.nonResourceAttributes,
        response,
      );
      return response.end(JSON.stringify({ status: { allowed } }));
    }
    record(request).body = body;
    upstream.reply(request, response);
  });
  server.on('upgrade', (request, socket, head) => {
    if (request.url.includes('/selfsubjectreviews')) {
      return upstream.whoAmI(request, responseToUpgrade(request, head));
    }
    record(request);
    socket.on('error', () => {}).unshift(head);
    upstream.upgrade(request, socket);
  });
  server.on('secureConnection', (socket) => upstream.sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return Object.assign(upstream, {
    server,
    url: `https://127.0.0.1:${port}`,
    stop() {
      server.close();
      for (const socket of upstream.sockets) socket.destroy();
    },
    restart: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  });
}

/** A proxy in this process. `tokens` maps each token to its verdict. */
export async function startRig(options = {}) {
  const { tokens, basePath = '', user, revocations, anonymous, maxOpenRequests } = options;
  const upstream = await startUpstream(options.upstream);
  const verdicts = { 'alice-secret': signedIn(), ...tokens };
  const authenticateToken = async (token) => verdicts[token] ?? abstained;
  const chain = await createChain({
    authenticators: [{ name: 'test', authenticateToken }],
    revocations,
    anonymous,
    ...options.chain,
  });
  const cluster = new KubeClient(
    {
      cluster: {
        server: upstream.url + basePath,
        'certificate-authority-data': btoa(keyPair.cert),
      },
      user: user ?? { token: 'proxy-secret' },
      file: 'kubeconfig',
    },
    {},
  );
  const log = [];
  const write = (lines) => log.push(...lines.trim().split('\n').map(JSON.parse));
  const logger = createLogger({ write, format: 'json', level: 'debug' });
  let proxy;
  onTestFinished(async () => {
    await proxy?.close({ drainMs: 0 });
    await Promise.all([chain.close(), cluster.close()]);
    upstream.stop();
  });
  proxy = await startProxy({
    chain,
    cluster,
    revocations,
    maxOpenRequests,
    serving: { address: '127.0.0.1', port: 0, keyPair, ...options.serving },
    operations: { address: '127.0.0.1', port: 0 },
    sources: new Sources(logger),
    logger,
    ...options.proxy,
  });
  const clients = clientsOf(proxy.url, keyPair.cert, {}, ALICE);
  const operations = async (path) => {
    const reply = await fetch(proxy.operationsUrl + path);
    return { status: reply.status, body: await reply.text() };
  };
  return { proxy, cluster, upstream, log, operations, ...clients };
}

/** The text of an HTTP/1.1 request from alice. */
export const fromAlice = (line, ...headers) =>
  [`${line} HTTP/1.1`, 'Host: x', `Authorization: ${ALICE.authorization}`, ...headers, '\r\n'].join(
    '\r\n',
  );
