import { type Command, InvalidArgumentError, Option } from 'commander';
import { parsePrincipal } from '../../aws/arn.js';
import { addFlags } from '../add-flags.js';
import { AWS_FLAGS, ENDPOINT_FLAG, INERT_AWS_FLAGS } from '../aws-flags.js';
import type { UpdateFlags } from '../eks/update-kubeconfig.js';
import { usageError, warn } from '../failure.js';
import { addExamples, list } from '../flags.js';
import type { Io } from '../io.js';
import { checkCommand, executable, proxyUrl } from '../kubeconfig/flags.js';
import { addGetToken } from '../token/program.js';

/** `--convert` keeps each user's identity, so it takes nothing that would choose one. */
const NOT_WITH_CONVERT = [
  'name',
  'roleArn',
  'assumeRoleArn',
  'proxyUrl',
  'alias',
  'userAlias',
  'profile',
  'region',
];

/** `--all` names its own contexts, and signs each in as the identity that found it. */
const NOT_WITH_ALL = [
  'name',
  'convert',
  'roleArn',
  'assumeRoleArn',
  'alias',
  'userAlias',
  'verbose',
];
const ONLY_WITH_ALL = ['ssoSession', 'profiles', 'regions', 'roleName', 'nameTemplate', 'prune'];

export function define(eks: Command, io: Io): void {
  addGetToken(eks, io);

  const command = eks
    .command('update-kubeconfig')
    .description('Add one EKS cluster or all to a kubeconfig, or point its users at iamkube')
    .option('--name <name>', 'name of the EKS cluster')
    .option('--kubeconfig <file>', 'default: the files in KUBECONFIG, or ~/.kube/config')
    .option('--role-arn <arn>', 'role that kubectl signs in as', roleArn)
    .option('--assume-role-arn <arn>', 'role that describes the cluster', roleArn)
    .option('--proxy-url <url>', 'proxy between kubectl and the cluster', proxyUrl)
    .option('--alias <name>', "name of the context (default: the user's)")
    .option('--user-alias <name>', "name of the user (default: the cluster's ARN)")
    .option(
      '--command <path>',
      'executable that kubectl runs; --all writes full paths unless given this',
      executable,
      'iamkube',
    )
    .addOption(
      new Option(
        '--convert',
        'point aws, aws-iam-authenticator and kubelogin users at iamkube',
      ).conflicts(NOT_WITH_CONVERT),
    )
    .addOption(
      new Option('--all', 'add every cluster of a login or of profiles').conflicts(NOT_WITH_ALL),
    )
    .addOption(
      new Option(
        '--sso-session <name>',
        "with --all: the login (default: the profile's, or the only one)",
      ).conflicts(['profiles', 'profile']),
    )
    .addOption(
      new Option('--profiles <names>', 'with --all: these profiles in place of a login')
        .argParser(names)
        .conflicts('profile'),
    )
    .addOption(
      new Option('--regions <regions>', 'with --all: where to look (default: your region)')
        .argParser(names)
        .conflicts('region'),
    )
    .option(
      '--role-name <names>',
      'with --all: in each account, the first of these roles (default: every role)',
      names,
    )
    .option(
      '--name-template <text>',
      "with --all: how to name contexts, such as '{account}-{cluster}'",
    )
    .option('--prune', 'with --all: remove its earlier contexts whose cluster or role is gone')
    .option('--dry-run', 'print the change as a diff, and write nothing')
    .option('--verbose', 'also print the entries written');
  addFlags(command, [
    ...AWS_FLAGS,
    ENDPOINT_FLAG,
    ...INERT_AWS_FLAGS,
    { spec: '--output <format>' },
  ]);
  addExamples(
    command,
    'iamkube eks update-kubeconfig --name prod --region eu-west-1 --profile ops --alias prod',
    'iamkube eks update-kubeconfig --all --regions eu-west-1,us-east-1 --prune',
    'iamkube eks update-kubeconfig --convert --dry-run',
  ).action(async (flags: UpdateFlags) => {
    const stray = command.options.find(
      (it) => ONLY_WITH_ALL.includes(it.attributeName()) && it.attributeName() in flags,
    );
    if (stray && !flags.all) throw usageError(`${stray.long} goes with --all`);
    const named = command.getOptionValueSource('command') === 'cli';
    // Unless told otherwise, --all writes the path of this very program.
    const warning = flags.all && !named ? undefined : checkCommand(flags, named, io);
    // `eks get-token` shares this command's parent, and must not wait for YAML and the EKS client.
    await (await import('../eks/update-kubeconfig.js')).run(
      { ...flags, isCommandGiven: named },
      io,
    );
    if (warning) warn(io, warning);
  });
}

/** An unset variable in a script must not widen the choice to the default. */
function names(text: string, earlier?: string[]): string[] {
  const given = list(text).map((name) => name.trim());
  if (given.length === 0 || given.includes(''))
    throw new InvalidArgumentError('Expected names, with commas between them.');
  return [...new Set([...(earlier ?? []), ...given])];
}

function roleArn(text: string): string {
  if (parsePrincipal(text)?.type === 'role') return text;
  throw new InvalidArgumentError('Expected arn:aws:iam::ACCOUNT:role/NAME.');
}
