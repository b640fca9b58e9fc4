import { type Command, InvalidArgumentError, Option } from 'commander';
import { ACCESS_POLICIES, accessPolicyName } from '../../access/model/policies.js';
import { isNamespaceScope } from '../../access/plan/wanted.js';
import { SEVERITIES } from '../../tools/report/model.js';
import { addPlanFlags, addSourceFlags, addTargetFlags } from '../access/flags.js';
import { addExamples, durationFlag, list, outputFlag, repeated } from '../flags.js';
import type { Io } from '../io.js';

const PRINCIPAL = 'ARN, or name of a role, user or permission set';
const POLICIES = Object.keys(ACCESS_POLICIES);
const FILE_FLAG = ['--file <file>', 'replace this file, in place of printing'] as const;

// Each action is loaded when it runs, so that help does not wait for the AWS SDK.
export function define(command: Command, io: Io): void {
  const listing = command
    .command('list')
    .description('Show who can sign in, as whom, and with what rights');
  addExamples(
    addTargetFlags(listing).addOption(outputFlag('text', 'json', 'terraform')),
    'iamkube access list',
    'iamkube access list --cluster prod -o terraform > access.tf',
  ).action(async (flags) => (await import('../access/list.js')).runList(flags, io));

  const grant = command
    .command('grant')
    .description('Let a principal sign in, and add to its rights')
    .argument('<principal>', PRINCIPAL);
  addRightsFlags(grant).option(
    '--username <name>',
    'Kubernetes username (default: as it is, or its ARN)',
    name,
  );
  addExamples(
    addPlanFlags(grant).addOption(outputFlag('text', 'json', 'terraform')),
    'iamkube access grant Developers --policy edit --namespace shop',
    'iamkube access grant role/BreakGlass --policy cluster-admin --cluster prod --approve',
  ).action(async (principal, flags) =>
    (await import('../access/change.js')).runGrant(principal, flags, io),
  );

  const revoke = command
    .command('revoke')
    .description('Close every way in for a principal, or take some of its rights')
    .argument('<principal>', PRINCIPAL);
  addRightsFlags(revoke).addOption(
    new Option(
      '--keep-account',
      'leave its account in mapAccounts, which still admits it',
    ).conflicts(['policy', 'group']),
  );
  addExamples(
    addPlanFlags(revoke).addOption(outputFlag('text', 'json')),
    'iamkube access revoke user/mallory --approve',
    'iamkube access revoke Developers --policy edit --namespace shop',
  ).action(async (principal, flags) =>
    (await import('../access/change.js')).runRevoke(principal, flags, io),
  );

  const apply = command
    .command('apply')
    .description(
      "Give the principals of eksctl's accessConfig and iamIdentityMappings what it says",
    )
    .requiredOption('-f, --config-file <file>', "eksctl's ClusterConfig, or - for stdin");
  addExamples(
    addPlanFlags(apply).addOption(outputFlag('text', 'json', 'terraform')),
    'iamkube access apply -f cluster.yaml --approve',
  ).action(async (flags) => (await import('../access/change.js')).runApply(flags, io));

  const show = command
    .command('show')
    .description('Show everything that one principal can do and reach')
    .argument(
      '<principal>',
      'an ARN; a name, alone or after role/, user/ or permission-set/; a ServiceAccount as NAMESPACE/NAME; or User:NAME or Group:NAME in Kubernetes',
    );
  addExamples(
    addSourceFlags(show).addOption(outputFlag('text', 'json')),
    'iamkube access show arn:aws:iam::111122223333:user/mallory --all-contexts',
    'iamkube access show permission-set/Developers',
    'iamkube access show shop/checkout',
  ).action(async (principal, flags) =>
    (await import('../access/show.js')).runShow(principal, flags, io),
  );

  const snapshot = command
    .command('snapshot')
    .description("Save a cluster's access as JSON, to ask about offline or to diff");
  addExamples(
    addSourceFlags(snapshot).option(...FILE_FLAG),
    'iamkube access snapshot > prod.json',
    'iamkube access snapshot --all-contexts --file fleet.json',
  ).action(async (flags) => (await import('../access/snapshot.js')).runSnapshot(flags, io));

  const report = command
    .command('report')
    .description('Report the admins, ranked findings and workload roles');
  const failOn = new Option('--fail-on <severity>', 'exit 1 on a finding this severe or worse');
  addExamples(
    addSourceFlags(report)
      .addOption(outputFlag('text', 'json', 'sarif', 'csv', 'html'))
      .option(...FILE_FLAG)
      .addOption(failOn.choices(SEVERITIES)),
    'iamkube access report',
    'iamkube access report --all-contexts -o html --file report.html',
    'iamkube access report --snapshot prod.json -o sarif --fail-on high',
  ).action(async (flags) => (await import('../access/report.js')).runReport(flags, io));

  const migrate = command
    .command('migrate')
    .description("Move aws-auth to access entries, and prove that nobody's rights change")
    .addOption(
      new Option('--target-authentication-mode <mode>', 'API turns aws-auth off for good')
        .choices(['API_AND_CONFIG_MAP', 'API'])
        .default('API_AND_CONFIG_MAP'),
    )
    .option('--backup-dir <folder>', 'where to save the copy of aws-auth', '.')
    .addOption(
      durationFlag('--settle', 'time for new entries to take effect before rows are cut', '30s'),
    );
  addExamples(
    addPlanFlags(migrate).addOption(outputFlag('text', 'json', 'terraform')),
    'iamkube access migrate --cluster prod',
    'iamkube access migrate --cluster prod --target-authentication-mode API --approve',
  ).action(async (flags) => (await import('../access/migrate.js')).runMigrate(flags, io));
}

function addRightsFlags(command: Command): Command {
  return command
    .option(
      '--policy <policy>',
      `${POLICIES.join(', ')}, or an access policy's ARN; may be repeated`,
      policies,
    )
    .option(
      '-n, --namespace <name>',
      'scope of the policy; may be repeated (default: the cluster)',
      namespaces,
    )
    .option('--group <name>', 'Kubernetes group; may be repeated', (text, earlier?: string[]) =>
      repeated(name(text), earlier),
    );
}

function policies(text: string, earlier?: string[]): string[] {
  if (POLICIES.includes(text) || accessPolicyName(text)) return repeated(text, earlier);
  throw new InvalidArgumentError(`Expected ${POLICIES.join(', ')}, or an access policy's ARN.`);
}

/** An empty value, as an unset shell variable gives, must not widen a grant to the cluster. */
function namespaces(text: string, earlier?: string[]): string[] {
  if (text.split(',').every(isNamespaceScope)) return list(text, earlier);
  throw new InvalidArgumentError("Expected a namespace's name, which may end in *.");
}

function name(text: string): string {
  if (/^\S(?:.*\S)?$/.test(text) && !/\p{C}/u.test(text)) return text;
  throw new InvalidArgumentError(
    'Expected a name with no control character, and no space at its ends.',
  );
}
