// `iamkube server` beside aws-iam-authenticator: 64 connections, audit logs on, one STS for both.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  freshTokens,
  OURS,
  repeatedTokens,
  rolesOf,
  startSts,
  startWebhook,
} from './server/rig.js';
import { scratchDir } from './support/processes.js';
import { median } from './support/report.js';

const FEW = 10;
const MANY = 100_000;
const WARM_UP_SECONDS = 4;
const PEER = 'aws-iam-authenticator';
const unit = 'reviews/s';

export async function bench({ go }) {
  const sts = await startSts();
  const rows = [...(await besideGo(go, sts.env)), ...(await withManyMappings(sts.env))];
  await sts.stop();
  return rows;
}

/** The median rate of each `[server, tokens]`, over alternating rounds that follow a warm-up. */
async function race(entrants, { rounds, seconds }) {
  const rates = entrants.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, [server, tokens]] of entrants.entries()) {
      const { perSecond } = await server.load(tokens, round === 0 ? WARM_UP_SECONDS : seconds);
      if (round > 0) rates[index].push(perSecond);
    }
  }
  return rates.map(median);
}

async function besideGo(go, env) {
  if (!go) return [{ what: `Speed and memory beside ${PEER}`, missing: '--go' }];
  const settings = { mapRoles: rolesOf(FEW) };
  const servers = [
    await startWebhook(OURS, settings, env),
    await startWebhook([go, 'server'], settings, env),
  ];
  const rows = [];
  for (const [what, tokens, atLeast] of [
    ['Never-seen tokens', freshTokens(FEW), 4],
    ['Repeated tokens', repeatedTokens(FEW), 12],
  ]) {
    const entrants = servers.map((server) => [server, tokens]);
    const [ours, against] = await race(entrants, { rounds: 3, seconds: 5 });
    rows.push({ what, unit, ours, peer: PEER, against, atLeast });
  }
  const [ours, against] = servers.map((server) => server.peakMb());
  await Promise.all(servers.map((server) => server.stop()));
  return [...rows, { what: 'Peak memory', unit: 'MB', ours, peer: PEER, against, atMost: 1 }];
}

async function withManyMappings(env) {
  const many = await startWithDynamicFile(MANY, env);
  const few = await startWithDynamicFile(FEW, env);
  const entrants = [many, few].map(({ server, tokens }) => [server, tokens]);
  const [ours, against] = await race(entrants, { rounds: 7, seconds: 1 });
  const large = await many.editUnderLoad(3);
  const small = await few.editUnderLoad(1);
  await Promise.all([many.server.stop(), few.server.stop()]);
  return [
    { what: '100,000 mappings', unit, ours, peer: '10 mappings', against, atLeast: 0.9 },
    { what: 'Slowest review in a reload of 100,000', unit: 'ms', ours: large.slowest, atMost: 100 },
    { what: 'An edit of 10 mappings takes effect', unit: 'ms', ours: small.effect, atMost: 500 },
    { what: 'An edit of 100,000 takes effect', unit: 'ms', ours: large.effect, atMost: 500 },
  ];
}

async function startWithDynamicFile(count, env) {
  const path = join(scratchDir(), 'mappings.json');
  const write = (file, group) =>
    writeFileSync(file, JSON.stringify({ mapRoles: rolesOf(count, group) }));
  write(path, 'team');
  const settings = { backendMode: ['DynamicFile'], dynamicFilePath: path };
  const server = await startWebhook(OURS, settings, env);
  const tokens = repeatedTokens(count);

  /** Renames every group three times, and gives the medians. */
  async function editUnderLoad(seconds) {
    const slowest = [];
    const effect = [];
    for (const group of ['first', 'second', 'third']) {
      write(`${path}.new`, group);
      const edit = { replies: 0 };
      const result = await server.load(tokens, seconds, (reply) => {
        if (++edit.replies === 200) {
          renameSync(`${path}.new`, path);
          edit.madeAt = performance.now();
        }
        if (!edit.seenAt && reply.includes(`"${group}-`)) edit.seenAt = performance.now();
      });
      slowest.push(result.slowestMs);
      effect.push(edit.seenAt ? edit.seenAt - edit.madeAt : Number.POSITIVE_INFINITY);
    }
    return { slowest: median(slowest), effect: median(effect) };
  }
  return { server, tokens, editUnderLoad };
}
