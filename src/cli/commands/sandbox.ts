import { type Command, Option } from 'commander';
import type { AuthenticationMode } from '../../access/model/picture.js';
import { readText } from '../../config/read.js';
import { createLogger } from '../../core/log.js';
import { MODES } from '../../sandbox/eks/cluster.js';
import type { Eks } from '../../sandbox/eks/server.js';
import { ADMIN_CONTEXT } from '../../sandbox/profiles.js';
import { type Sandbox, startSandbox } from '../../sandbox/sandbox.js';
import { parseAccount } from '../../sandbox/sts/account.js';
import { tour } from '../../sandbox/tour.js';
import { firstFailure } from '../../tools/explain/step.js';
import { commandLine } from '../../tools/explain/words.js';
import { formatSteps } from '../explain/print.js';
import { addExamples, duration, port } from '../flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';

const MAX_ACCOUNT_BYTES = 1024 * 1024;

interface Flags {
  once?: boolean;
  cluster?: boolean;
  eks?: boolean;
  authenticationMode?: AuthenticationMode;
  lag?: number;
  account?: string;
  config?: string;
  dir?: string;
  stsPort?: number;
  issuerPort?: number;
}

export function define(command: Command, io: Io): void {
  command
    .option('--once', 'exit after the sample sign-in')
    .option('--cluster', 'also start etcd and kube-apiserver from PATH, and write a kubeconfig')
    .addOption(new Option('--eks', 'as --cluster, behind a local EKS and IAM').conflicts('config'))
    .addOption(
      new Option(
        '--authentication-mode <mode>',
        'the mode that EKS starts in (default: API_AND_CONFIG_MAP)',
      )
        .choices(MODES)
        .implies({ eks: true }),
    )
    .addOption(
      new Option(
        '--lag <duration>',
        'how long a change to EKS takes to reach the cluster (default: 0s)',
      )
        .argParser(duration)
        .implies({ eks: true }),
    )
    .option('--account <file>', 'YAML file of users and roles (default: a sample)')
    .option(
      '-c, --config <file>',
      'server config file with mappings (default: made from the account)',
    )
    .option('--dir <folder>', 'keep the files here (default: a temporary folder)')
    .option('--sts-port <port>', 'port of the local STS (default: a free one)', port)
    .option('--issuer-port <port>', "port of the cluster's OIDC issuer (default: a free one)", port)
    .action((flags: Flags) => run(flags, io));
  addExamples(
    command,
    'iamkube sandbox --once',
    'iamkube sandbox --cluster --dir sandbox',
    'iamkube sandbox --eks --authentication-mode CONFIG_MAP',
  );
}

async function run(flags: Flags, io: Io): Promise<void> {
  const stopRequested = io.stopRequested();
  const { paint, progress } = terminalOf(io);
  let touring = true;
  const starting = startSandbox({
    account:
      flags.account && parseAccount(readText(flags.account, MAX_ACCOUNT_BYTES), flags.account),
    configFile: flags.config,
    dir: flags.dir,
    stsPort: flags.stsPort,
    issuerPort: flags.issuerPort,
    cluster: flags.cluster,
    eks: flags.eks && { authenticationMode: flags.authenticationMode },
    command: io.standalone ? [io.standalone] : [process.execPath, ...process.argv.slice(1, 2)],
    env: io.env,
    logger: createLogger({ write: (lines) => touring || io.err(lines) }),
  });
  const sandbox = await progress('Starting the sandbox', starting);
  try {
    if (sandbox.eks) sandbox.eks.lagMs = flags.lag ?? 0;
    const steps = await tour(sandbox);
    io.out(
      `${paint('bold', 'Signing in, with a local STS in place of AWS:')}\n\n${formatSteps(steps, io)}`,
    );
    if (flags.once) return io.setExitCode(firstFailure(steps) ? 1 : 0);

    const section = (title: string, lines: string[]): void =>
      io.out(`\n${paint('bold', title)}\n\n${lines.map((line) => `  ${line}\n`).join('')}`);
    const { eks, files } = sandbox;
    if (eks) section('Each is an AWS profile and a kubectl context:', profileLines(sandbox));
    section(
      'Try this in another terminal:',
      eks ? eksSuggestions(sandbox, eks) : suggestions(sandbox),
    );
    if (eks) {
      io.out(`\nTo log in through a browser, run \`${loginCommand(eks)}\` there.\n`);
      io.out('Then `iamkube eks update-kubeconfig --all` adds the clusters of every account.\n');
    }
    const guide = `docs/guides/${eks ? 'sandbox' : 'irsa'}.md`;
    if (sandbox.cluster) io.out(`\nPods can get AWS roles here too: ${guide} shows how.\n`);
    const note = eks
      ? `EKS and IAM are at ${eks.url}, and the cluster's mode is ${eks.authenticationMode()}.`
      : `Edits to ${files.config} take effect at once.`;
    io.out(`\n${note} Ctrl-C stops the sandbox.\n`);
    touring = false;
    await stopRequested;
  } finally {
    await sandbox.close();
  }
}

function suggestions({ sts, cluster, clusterId, files, profiles }: Sandbox): string[] {
  const names = profiles.map(({ name }) => name);
  const role = names[sts.account.users.length] ?? names[0] ?? '';
  const unmapped = names.includes('unmapped') ? 'unmapped' : role;
  const token = commandLine('iamkube', 'token', '-i', clusterId, '--profile', role);
  const always = [
    commandLine('.', files.shell),
    `${token} | ${commandLine('iamkube', 'verify', '-i', clusterId, '--partition', sts.account.partition, '--sts-endpoint', sts.url, '-o', 'json')}`,
    `${token} | iamkube explain token`,
    commandLine('iamkube', 'lint', files.config),
  ];
  if (!cluster)
    return [...always, 'iamkube sandbox --cluster   # the same, with a real Kubernetes API server'];
  return [
    ...always,
    'kubectl auth whoami',
    commandLine('kubectl', '--context', role, 'get', 'namespaces'),
    `iamkube explain --admin-context ${ADMIN_CONTEXT} ${commandLine('--context', unmapped, '--config', files.config)}`,
  ];
}

function loginCommand({ identityCenter: { startUrl, region } }: Eks): string {
  return commandLine('iamkube', 'login', '--start-url', startUrl, '--sso-region', region);
}

function profileLines({ profiles }: Sandbox): string[] {
  const width = Math.max(...profiles.map(({ name }) => name.length));
  return profiles.map(({ name, arn }) => `${name.padEnd(width)}  ${arn}`);
}

function eksSuggestions({ files, profiles }: Sandbox, { clusterName }: Eks): string[] {
  const rehearsal = [
    'iamkube access grant role/unmapped --policy view --namespace default --approve',
    'kubectl --context unmapped get pods',
    'iamkube access revoke role/unmapped --approve',
  ];
  const hasUnmappedRole = profiles.some(
    ({ name, arn }) => name === 'unmapped' && arn.includes(':role/'),
  );
  return [
    commandLine('.', files.shell),
    commandLine('iamkube', 'eks', 'update-kubeconfig', '--name', clusterName),
    'kubectl auth whoami',
    'iamkube access list',
    ...(hasUnmappedRole ? rehearsal : []),
    'iamkube access migrate',
  ];
}
