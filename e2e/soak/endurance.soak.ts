// `npm run soak`. SOAK_MINUTES shortens it; memory is judged only on a run of ten minutes or more.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeWith } from '../support/programs.js';
import { floodsOf } from './floods.js';
import { Oracle, UNAVAILABLE } from './oracle.js';
import { probesOf } from './probes.js';
import { SETTLE_MS } from './timeline.js';
import { usageOf } from './usage.js';
import { CHART_LIMITS_MIB, startWorld } from './world.js';

const MINUTES = Math.min(Number(process.env.SOAK_MINUTES ?? 20), 120);
const REQUESTS_PER_SECOND = 200;
const MAX_IN_FLIGHT = 2000;
const DOWN_MS = 6000;

/** A small generator with a fixed seed, so that each run sends the same mix. */
function seededRandom(state = 1) {
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Sends at a steady rate whatever the answers, so that a hang does not thin the load. */
async function sendLoad(world, oracle, isOver) {
  const random = seededRandom();
  const probes = Object.entries(probesOf(world, random));
  const inFlight = new Set();
  while (!isOver()) {
    for (const [probe, make] of inFlight.size < MAX_IN_FLIGHT ? probes : []) {
      const startedAt = Date.now();
      const { send, allowed } = make();
      const judged = send()
        .catch((error) => ({ answer: UNAVAILABLE, detail: error.message }))
        .then((result) =>
          oracle.judge({ probe, startedAt, ...result, allowed: allowed(startedAt) }),
        )
        .finally(() => inFlight.delete(judged));
      inFlight.add(judged);
    }
    await sleep((1000 * probes.length) / REQUESTS_PER_SECOND);
  }
  await Promise.all(inFlight);
}

/** Resolves to when the warm-up ended, which is once each flood has run. */
async function disturb(world, oracle, isOver) {
  const { cluster, issuer, sts, replicas, truth } = world;
  const clusterIsReady = () =>
    vi.waitFor(
      async () => expect((await cluster.admin.exchange('GET', '/readyz')).status).toBe(200),
      60_000,
    );
  const etcd = {
    stop: () => cluster.etcd.stop(),
    start: () => cluster.etcd.start().then(clusterIsReady),
  };
  const victims = Object.entries(replicas).map(([name, [, second]]) => [
    `${name} replica`,
    second.child,
  ]);
  const outages = [
    ['STS', sts],
    ['issuer', issuer],
    ['etcd', etcd],
    ['kube-apiserver', cluster.apiServer],
    ...victims,
  ];
  const inputs = Object.keys(truth);
  const floods = floodsOf(world);
  let warmAtMs;

  for (let round = 0; !isOver(); round++) {
    if (round === floods.length) warmAtMs = Date.now();
    // A bad edit must take access away during a flood too. It is mended before any replica restarts.
    const broken = await world.breakSource(round);
    await Promise.all([oracle.flood(...floods[round % floods.length]), sleep(SETTLE_MS + 3000)]);
    const due = [0, 2, 4].map((offset) => inputs[(round * 3 + offset) % inputs.length]);
    await Promise.all([...new Set([broken, ...due])].map(world.rotate));
    await sleep(SETTLE_MS + 1000);
    const [name, part] = outages[round % outages.length];
    await oracle.outage(
      name,
      () => part.stop().then(() => sleep(DOWN_MS)),
      () => part.start(),
    );
    await sleep(SETTLE_MS + 3000);
  }
  return warmAtMs;
}

describeWith(['etcd', 'kubernetes-1.34'], 'endurance', (programs) => {
  test(`${MINUTES} minutes of load, floods, outages, bad edits and rotation`, {
    timeout: (MINUTES + 5) * 60_000,
  }, async () => {
    const world = await startWorld(programs);
    onTestFinished(world.close);
    const oracle = new Oracle();
    const endsAt = Date.now() + MINUTES * 60_000;
    let over = false;
    const [, warmAtMs] = await Promise.all([
      sendLoad(world, oracle, () => over),
      disturb(world, oracle, () => Date.now() > endsAt).finally(() => {
        over = true;
      }),
    ]);
    // The first replica of each server takes the floods, and is never killed.
    const usage = Object.entries(world.replicas).map(([name, [{ samples }]]) => ({
      name,
      ...usageOf(samples, warmAtMs),
    }));
    console.log(
      JSON.stringify(
        {
          ...oracle.counts,
          wrong: oracle.wrong.length,
          recoveryMs: oracle.recoveryMs,
          floods: oracle.floods,
          usage,
        },
        null,
        2,
      ),
    );

    expect(oracle.wrong).toEqual([]);
    expect(Math.min(oracle.counts.granted, oracle.counts.refused)).toBeGreaterThan(1000);
    expect(Math.max(...Object.values(oracle.recoveryMs))).toBeLessThanOrEqual(SETTLE_MS);
    for (const [name, { granted }] of Object.entries(oracle.floods)) {
      expect(granted, name).toBeGreaterThan(100);
    }
    for (const { name, peakMb } of usage) expect(peakMb, name).toBeLessThan(CHART_LIMITS_MIB[name]);
    for (const { name, early, late } of MINUTES >= 10 ? usage : []) {
      expect(late.residentMb, name).toBeLessThanOrEqual(early.residentMb * 1.1);
      expect(late.heapMb, name).toBeLessThanOrEqual(early.heapMb * 1.1);
      expect(late.liveMb, name).toBeLessThanOrEqual(early.liveMb * 1.1);
      expect(late.descriptors, name).toBeLessThanOrEqual(early.descriptors + 10);
    }
  });
});
