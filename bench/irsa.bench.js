// Admission with 50,000 ServiceAccounts cached, beside a Node HTTPS handler that only parses the
// review. The accounts come from a stand-in API server: a real one takes minutes to store them.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { accountAt, reviewFor } from './support/irsa-objects.js';
import { load, rawRequest } from './support/load.js';
import { CLI, freePort, scratchDir, startServer } from './support/processes.js';
import { median } from './support/report.js';

const ACCOUNTS = 50_000;
const PARSE_ONLY = fileURLToPath(new URL('support/irsa-parse-only.js', import.meta.url));

export async function bench() {
  const api = await startApi();
  const dir = scratchDir();
  const [cert, key, kubeconfig] = ['crt', 'key', 'kubeconfig'].map((name) => join(dir, name));
  spawnSync('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', '-subj', '/CN=bench'],
    ...['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert],
  ]);
  writeFileSync(
    kubeconfig,
    `current-context: a
clusters: [{name: a, cluster: {server: "http://127.0.0.1:${api.address().port}"}}]
contexts: [{name: a, context: {cluster: a}}]`,
  );

  const [port, metricsPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const ours = await startServer(
    [
      ...[process.execPath, CLI, 'irsa', 'webhook', '--address=127.0.0.1', `--port=${port}`],
      ...[`--metrics-port=${metricsPort}`, `--kubeconfig=${kubeconfig}`, '--in-cluster=false'],
      ...[`--tls-cert=${cert}`, `--tls-key=${key}`, '--aws-default-region=eu-west-1'],
    ],
    { port: metricsPort },
  );
  const peer = await startServer([process.execPath, PARSE_ONLY, peerPort, cert, key], {
    port: peerPort,
  });
  const metrics = async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  for (let tries = 0; !(await metrics()).includes(`service_accounts ${ACCOUNTS}\n`); tries++) {
    if (tries > 600) throw new Error('the webhook did not cache every account');
    await sleep(100);
  }

  const headers = { 'content-type': 'application/json' };
  const requests = Array.from({ length: 5000 }, (_, n) =>
    rawRequest('POST', '/mutate', headers, JSON.stringify(reviewFor((n * 7919) % ACCOUNTS))),
  );
  async function rate(target, expected, seconds) {
    const { perSecond, bad } = await load({
      port: target,
      tls: { ca: readFileSync(cert) },
      seconds,
      next: (n) => requests[n % requests.length],
      isGood: (reply) => reply.includes(expected),
    });
    if (bad > 0) throw new Error(`${bad} replies lacked ${expected}`);
    return perSecond;
  }
  const rates = { ours: [], peer: [] };
  // The first round warms up.
  for (let round = 0; round < 8; round++) {
    rates.ours.push(await rate(port, '"allowed":true,"patchType":"JSONPatch"', 2));
    rates.peer.push(await rate(peerPort, '"allowed":true', 2));
  }
  const peakMb = ours.peakMb();
  await Promise.all([ours.stop(), peer.stop()]);
  api.close().closeAllConnections();

  return [
    {
      what: 'Pods given a role, with 50,000 ServiceAccounts cached',
      unit: '/s',
      ours: median(rates.ours.slice(1)),
      peer: 'parse-only Node handler',
      against: median(rates.peer.slice(1)),
      atLeast: 0.6,
    },
    { what: 'Peak memory, from the first list on', unit: 'MB', ours: peakMb, atMost: 200 },
  ];
}

/** Lists the accounts in pages, and holds each watch open for as long as it asks. */
async function startApi() {
  const server = createServer((request, response) => {
    const query = new URL(request.url, 'http://api').searchParams;
    if (query.has('watch')) {
      response.flushHeaders();
      setTimeout(() => response.end(), 1000 * query.get('timeoutSeconds')).unref();
      return;
    }
    const from = Number(query.get('continue'));
    const to = Math.min(from + Number(query.get('limit')), ACCOUNTS);
    const items = Array.from({ length: to - from }, (_, n) => accountAt(from + n));
    const metadata = { resourceVersion: '1', continue: to < ACCOUNTS ? `${to}` : undefined };
    response.end(JSON.stringify({ metadata, items }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}
