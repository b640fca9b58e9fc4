// One configuration, planned with our provider and with the AWS provider (`--aws-provider MIRROR`).
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { locate } from '../scripts/programs.js';
import { CLI, freePort, scratchDir, scratchEnv } from './support/processes.js';
import { median } from './support/report.js';

const ROUNDS = 3;
const SAMPLE_MS = 10;
const run = promisify(execFile);

const configuration = (name, source, stsUrl, more = '') => `
terraform {
  required_providers {
    ${name} = { source = "${source}" }
  }
}
provider "${name}" {
  region     = "eu-west-1"
  access_key = "EXAMPLEKEY"
  secret_key = "example-secret"
  endpoints { sts = "${stsUrl}" }
  ${more}
}
data "${name}_eks_cluster_auth" "it" { name = "prod" }
output "token" {
  value     = data.${name}_eks_cluster_auth.it.token
  sensitive = true
}`;

// With these the AWS provider calls nothing either, which is its fastest.
const AWS_OFFLINE = `
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true`;

export async function bench(peers) {
  const terraform = locate('terraform')?.terraform;
  if (!terraform) return [{ what: 'plan', missing: 'terraform' }];
  const mirror = scratchDir();
  await run(process.execPath, [CLI, 'terraform', 'install', '--dir', mirror], {
    env: scratchEnv(),
  });
  const size = { what: 'size of the provider', unit: 'MB', ours: sizeMb(mirror), atMost: 5 };
  if (!peers['aws-provider']) return [size, { what: 'plan', missing: '--aws-provider' }];

  const stsUrl = `http://127.0.0.1:${await freePort()}`;
  const sides = [
    await prepare(
      terraform,
      mirror,
      configuration('iamkube', 'iamkube.local/iamkube/iamkube', stsUrl),
    ),
    await prepare(
      terraform,
      resolve(peers['aws-provider']),
      configuration('aws', 'hashicorp/aws', stsUrl, AWS_OFFLINE),
    ),
  ];
  // Sampling takes CPU, so memory has a run of its own, which is also the warm-up.
  const memory = [await peakMb(sides[0]()), await peakMb(sides[1]())];
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, plan] of sides.entries()) {
      const start = performance.now();
      await plan();
      times[side].push(performance.now() - start);
    }
  }
  const row = (what, unit, [ours, against], target) => ({
    what,
    unit,
    ours,
    peer: 'AWS provider',
    against,
    ...target,
  });
  return [
    row('plan', 'ms', times.map(median), { speedUp: true, atLeast: 5 }),
    row(
      'peak memory of a plan, largest process',
      'MB',
      memory.map(({ largest }) => largest),
      { atMost: 0.2 },
    ),
    row(
      'peak memory of a plan, all processes',
      'MB',
      memory.map(({ total }) => total),
      { atMost: 0.2 },
    ),
    size,
  ];
}

/** Initialises a folder from one mirror, and returns a function that plans in it. */
async function prepare(terraform, mirror, text) {
  const cwd = scratchDir();
  const env = scratchEnv({ TF_CLI_CONFIG_FILE: join(cwd, 'cli.tfrc') });
  writeFileSync(
    env.TF_CLI_CONFIG_FILE,
    `provider_installation {\n filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`,
  );
  writeFileSync(join(cwd, 'main.tf'), text);
  await run(terraform, ['init'], { cwd, env });
  return () => run(terraform, ['plan', '-input=false'], { cwd, env });
}

/** The resident memory of Terraform and the providers that it starts. */
async function peakMb(running) {
  const peak = { largest: 0, total: 0 };
  const { child } = running;
  while (child.exitCode === null && child.signalCode === null) {
    const statuses = processTree(child.pid).map((pid) => procText(`${pid}/status`));
    const mb = (field) =>
      statuses.map((text) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(text)?.[1] ?? 0) / 1024);
    peak.largest = Math.max(peak.largest, ...mb('VmHWM'));
    peak.total = Math.max(
      peak.total,
      mb('VmRSS').reduce((sum, each) => sum + each),
    );
    await Promise.race([running, sleep(SAMPLE_MS)]);
  }
  await running;
  return peak;
}

function processTree(pid) {
  const threads = whileRunning(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap(
    (id) => procText(`${pid}/task/${id}/children`).match(/\d+/g) ?? [],
  );
  // A child that has not yet started its own program shares its parent's memory.
  const own = children.filter(
    (child) => procText(`${child}/cmdline`) !== procText(`${pid}/cmdline`),
  );
  return [pid, ...own.flatMap(processTree)];
}

const procText = (path) => whileRunning(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';

function whileRunning(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function sizeMb(dir) {
  const files = readdirSync(dir, { recursive: true }).map((name) => statSync(join(dir, name)));
  return files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1e6;
}
