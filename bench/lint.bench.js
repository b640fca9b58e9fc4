// `iamkube lint` from start to exit: on an ordinary file, and as files grow.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, scratchDir, scratchEnv } from './support/processes.js';
import { median } from './support/report.js';

const entries = (count) =>
  Array.from({ length: count }, (_, n) => ({
    rolearn: `arn:aws:iam::111122223333:role/team-${n}`,
    username: `team-${n}:{{SessionName}}`,
    groups: ['developers', `team-${n % 50}`],
  }));

const yamlList = (count) =>
  entries(count)
    .map(
      ({ rolearn, username, groups }) =>
        `    - rolearn: ${rolearn}\n      username: ${username}\n      groups:\n${groups.map((group) => `        - ${group}\n`).join('')}`,
    )
    .join('');

const identityMapping = ({ rolearn, username, groups }, n) =>
  `apiVersion: iamauthenticator.k8s.aws/v1alpha1\nkind: IAMIdentityMapping\nmetadata:\n  name: team-${n}\nspec:\n  arn: ${rolearn}\n  username: ${username}\n  groups: [${groups.join(', ')}]\n`;

const FORMATS = {
  'aws-auth': (count) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: aws-auth\ndata:\n  mapRoles: |\n${yamlList(count)}`,
  'server config': (count) => `clusterID: bench\nserver:\n  mapRoles:\n${yamlList(count)}`,
  IAMIdentityMappings: (count) => entries(count).map(identityMapping).join('---\n'),
  'dynamic file': (count) => JSON.stringify({ mapRoles: entries(count) }, null, 2),
};

/** Returns a function that lints the file once, and gives the milliseconds that took. */
function linter(format, count) {
  const file = join(scratchDir(), 'mappings');
  writeFileSync(file, FORMATS[format](count));
  const env = scratchEnv();
  return () => {
    const start = performance.now();
    const { status, stderr } = spawnSync(process.execPath, [CLI, 'lint', file], { env });
    const ms = performance.now() - start;
    if (status !== 0 || !`${stderr}`.startsWith(`${count} usable`)) throw new Error(`${stderr}`);
    return ms;
  };
}

/** The median of each, after a warm-up, taken in alternation. */
function medians(rounds, ...runs) {
  const times = Array.from({ length: rounds + 1 }, () => runs.map((run) => run())).slice(1);
  return runs.map((_, index) => median(times.map((round) => round[index])));
}

export async function bench() {
  const [ordinary] = medians(15, linter('aws-auth', 30));
  const rows = [{ what: 'aws-auth with 30 entries', unit: 'ms', ours: ordinary, atMost: 150 }];
  for (const format of Object.keys(FORMATS)) {
    const [against, ours] = medians(3, linter(format, 10_000), linter(format, 100_000));
    const what = `${format} with 100,000 entries`;
    rows.push({ what, unit: 'ms', ours, peer: '10,000 entries', against, atMost: 10 });
  }
  return rows;
}
