// `iamkube proxy` serves TLS, checks an OIDC token, logs and counts every request. `kubectl proxy`
// serves plain HTTP and does none of that. Both reach the same upstream over TLS.
import { once } from 'node:events';
import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import http2 from 'node:http2';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { locate } from '../scripts/programs.js';
import { revocationList, setStage } from './proxy/stage.js';
import { load, rawRequest } from './support/load.js';
import { median } from './support/report.js';

const WATCHES = 5000;
const MAPS = '/api/v1/namespaces/default/configmaps';

export async function bench() {
  const stage = await setStage();
  const tokens = await Promise.all(Array.from({ length: 100 }, (_, n) => stage.tokenFor(`u${n}`)));
  const headers = tokens.map((token) => ({ authorization: `Bearer ${token}` }));
  const requests = headers.map((it) => rawRequest('GET', `${MAPS}/small`, it));
  async function drive({ port, tls }, seconds) {
    const next = (n) => requests[n % requests.length];
    const isGood = (reply) => reply.startsWith('HTTP/1.1 200');
    const result = await load({ port, tls, seconds, next, isGood });
    if (result.bad > 0) throw new Error(`${result.bad} requests failed`);
    return result;
  }

  const rows = [
    ...(await throughput(stage, drive)),
    ...(await watchRows(stage, headers[0], drive, 'HTTP/2')),
    ...(await watchRows(stage, headers[0], drive, 'HTTP/1.1')),
    await largeList(stage, headers[0], drive),
  ];
  await stage.stop();
  return rows;
}

async function throughput(stage, drive) {
  const kubectl = locate('kubernetes-1.34')?.kubectl;
  const list = stage.save('revocations', revocationList(1_000_000));
  const servers = [await stage.startOurs(), await stage.startOurs(`--revocation-file=${list}`)];
  if (kubectl) servers.push(await stage.startKubectl(kubectl));
  const rates = servers.map(() => []);
  for (const server of servers) await drive(server, 3);
  for (let round = 0; round < 5; round++) {
    for (const [index, server] of servers.entries()) {
      rates[index].push((await drive(server, 3)).perSecond);
    }
  }
  const [ours, listed, against] = rates.map(median);

  /** Times how long `revoke` takes to end a watch, under load. */
  async function timeRevoking(name, revoke) {
    const background = drive(servers[1], 3);
    const victim = { authorization: `Bearer ${await stage.tokenFor(name)}` };
    const watch = await get(servers[1], `${MAPS}?watch=true`, victim);
    await sleep(500);
    const revokedAt = performance.now();
    revoke();
    await new Promise((resolve) => watch.resume().on('error', resolve));
    return { delayMs: performance.now() - revokedAt, ...(await background) };
  }
  const appended = await timeRevoking('last', () => appendFileSync(list, 'jwt-id last\n'));
  const next = stage.save('next', readFileSync(list, 'utf8').replace('\n', '\njwt-id first\n'));
  const replaced = await timeRevoking('first', () => renameSync(next, list));
  const slowestMs = Math.max(appended.slowestMs, replaced.slowestMs);
  for (const server of servers) await server.stop();

  const what = 'authenticated GETs';
  return [
    kubectl
      ? { what, unit: '/s', ours, peer: 'kubectl proxy', against, atLeast: 1 }
      : { what, missing: 'kubectl' },
    {
      what: 'the same with a million revocations',
      unit: '/s',
      ours: listed,
      peer: 'with none',
      against: ours,
      atLeast: 0.9,
    },
    { what: 'an appended line ends a watch', unit: 'ms', ours: appended.delayMs, atMost: 1000 },
    { what: 'a new first line ends a watch', unit: 'ms', ours: replaced.delayMs, atMost: 1000 },
    { what: 'slowest request during those reloads', unit: 'ms', ours: slowestMs, atMost: 250 },
  ];
}

/** client-go puts many watches on one HTTP/2 connection. Over HTTP/1.1 each has its own. */
async function watches(server, headers, drive, protocol) {
  const path = `${MAPS}?watch=true`;
  const streams = [];
  const sessions = [];
  async function onHttp2() {
    const stream = sessions.at(-1).request({ ':path': path, ...headers });
    const [reply] = await once(stream, 'response');
    if (reply[':status'] !== 200) throw new Error(`a watch got ${reply[':status']}`);
    return stream;
  }
  while (streams.length < WATCHES) {
    const shared = protocol === 'HTTP/2';
    if (shared) sessions.push(http2.connect(`https://127.0.0.1:${server.port}`, server.tls));
    const open = shared ? onHttp2 : () => get(server, path, headers);
    streams.push(...(await Promise.all(Array.from({ length: 100 }, open))));
  }
  for (let event = 0; event < 3; event++) {
    const delivered = Promise.all(streams.map((stream) => once(stream, 'data')));
    (await get(server, `${MAPS}/notify`, headers)).resume();
    await delivered;
  }
  const peakMb = server.peakMb();
  await drive(server, 1.5);
  const { perSecond } = await drive(server, 1.5);
  for (const it of [...streams, ...sessions]) it.on('error', () => {}).destroy();
  await server.stop();
  return { peakMb, perSecond };
}

async function watchRows(stage, headers, drive, protocol) {
  const ours = await watches(await stage.startOurs(), headers, drive, protocol);
  const bare = await watches(await stage.startBare(), headers, drive, protocol);
  const unit = 'MB';
  return [
    { what: `peak memory, 5,000 watches over ${protocol}`, unit, ours: ours.peakMb, atMost: 300 },
    {
      what: 'the same memory',
      unit,
      ours: ours.peakMb,
      peer: 'a bare Node server',
      against: bare.peakMb,
    },
    { what: 'GETs while they are open', unit: '/s', ours: ours.perSecond },
  ];
}

async function largeList(stage, headers, drive) {
  const server = await stage.startOurs();
  await drive(server, 1);
  const before = server.peakMb();
  const reply = await get(server, `${MAPS}/large`, headers);
  // Time enough for a proxy that buffers to take in the whole list.
  await sleep(2000);
  let bytes = 0;
  for await (const chunk of reply) bytes += chunk.length;
  if (bytes !== 200e6) throw new Error(`the list had ${bytes} bytes`);
  const ours = server.peakMb() - before;
  await server.stop();
  return { what: 'memory added by a 200 MB list to a slow reader', unit: 'MB', ours, atMost: 64 };
}

/** It opens a connection for each request, but resumes the TLS session, which is quicker. */
const agent = new https.Agent();

async function get({ port, tls }, path, headers) {
  const options = { host: '127.0.0.1', port, path, headers, agent, ...tls };
  const [reply] = await once(https.get(options), 'response');
  if (reply.statusCode !== 200) throw new Error(`${path} got ${reply.statusCode}`);
  return reply;
}
