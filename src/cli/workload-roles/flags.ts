// The flags that `irsa` and `pod-identity` share. Their names are eksctl's.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SETTINGS } from '../../workload/irsa/settings.js';
import { type Filters, parseGlobs } from '../../workload/setup/filter.js';
import type { AwsFlags } from '../aws-flags.js';
import { usageError } from '../failure.js';
import { type ContextFlags, durationFlag, list, outputFlag } from '../flags.js';

const ROLE_ONLY = {
  irsa: 'leave ServiceAccounts alone',
  'pod-identity': 'leave associations and ServiceAccounts alone',
};
type Mechanism = keyof typeof ROLE_ONLY;

export interface SetupFlags extends AwsFlags, ContextFlags {
  cluster?: string;
  issuer?: string;
  configFile?: string;
  approve?: boolean;
  timeout: number;
  output: 'text' | 'json' | 'terraform' | 'yaml';
}

export interface AccountFlags extends SetupFlags, Filters {
  name?: string;
  namespace?: string;
  roleOnly?: boolean;
}

export interface RoleFlags {
  attachPolicyArn?: string[];
  wellKnownPolicies?: string[];
  attachRoleArn?: string;
  roleName?: string;
  permissionsBoundary?: string;
  tags?: Record<string, string>;
  shareRole?: boolean;
}

export interface DeleteFlags extends AccountFlags {
  onlyMissing?: boolean;
}

/** A plan that only removes things has no form that Terraform or Argo CD could apply. */
export function addSetupFlags(command: Command, { canExport = true } = {}): Command {
  return command
    .addOption(
      new Option('-c, --cluster <name>', 'EKS cluster').conflicts(['issuer', 'configFile']),
    )
    .option('-f, --config-file <file>', "eksctl's ClusterConfig")
    .option('-r, --region <region>', 'AWS region')
    .option('-p, --profile <name>', 'AWS profile')
    .option('--kubeconfig <file>', 'kubeconfig (default: none with --cluster, else as kubectl)')
    .option('--context <name>', 'context of the kubeconfig')
    .option('--approve', 'make the changes; without it, only print them')
    .addOption(durationFlag('--timeout', 'how long to wait for AWS to show the changes', '2m'))
    .addOption(outputFlag('text', 'json', ...(canExport ? ['terraform', 'yaml'] : [])))
    .hook('preAction', () => {
      const flags = command.opts<SetupFlags>();
      if (!flags.approve || !isExport(flags)) return;
      throw usageError(`with -o ${flags.output} another tool makes the changes; drop --approve`);
    });
}

/** Whether the plan is printed for another tool to carry out. */
export function isExport({ output }: SetupFlags): boolean {
  return output === 'terraform' || output === 'yaml';
}

export function issuerFlag(): Option {
  const description = "issuer of any cluster (default: that of the kubeconfig's cluster)";
  return new Option('--issuer <url>', description);
}

export function annotationPrefixFlag(): Option {
  const option = new Option('--annotation-prefix <prefix>', "the webhook's");
  return option.default(DEFAULT_SETTINGS.annotationPrefix);
}

export function noWaitFlag(): Option {
  return new Option('--no-wait', 'do not wait until new pods are injected, nor list the old ones');
}

export function addAccountFlags(command: Command, mechanism: Mechanism): Command {
  command
    .argument('[name]', 'the ServiceAccount, as NAME or NAMESPACE/NAME')
    .addOption(entryFlag('--name <name>', 'name of the ServiceAccount'))
    .addOption(entryFlag('-n, --namespace <name>', 'its namespace (default: "default")'));
  return addFilterFlags(command, "the file's accounts").option('--role-only', ROLE_ONLY[mechanism]);
}

export function addFilterFlags(command: Command, ofWhat: string): Command {
  return command
    .option('--include <globs>', `only these NAMESPACE/NAME of ${ofWhat}`, globs)
    .option('--exclude <globs>', 'not these', globs);
}

export function addRoleFlags(command: Command): Command {
  const wellKnown = "eksctl's policies for controllers, such as externalDNS";
  return command
    .addOption(entryFlag('--attach-policy-arn <arns>', 'policies for the role').argParser(list))
    .addOption(entryFlag('--well-known-policies <names>', wellKnown).argParser(list))
    .addOption(entryFlag('--attach-role-arn <arn>', 'use this role as it is'))
    .addOption(entryFlag('--role-name <name>', 'role to make or add to (default: its own)'))
    .addOption(entryFlag('--permissions-boundary <arn>', "the role's permissions boundary"))
    .addOption(entryFlag('--tags <pairs>', "the role's tags, as k=v,k=v").argParser(pairs))
    .option('--share-role', 'change a role even if another cluster uses it');
}

export function addDeleteFlags(command: Command, mechanism: Mechanism): Command {
  return (
    addAccountFlags(addSetupFlags(command, { canExport: false }), mechanism)
      .option('--only-missing', 'delete the accounts that the config file does not list')
      // eksctl's flag. The commands always wait.
      .addOption(new Option('-w, --wait').hideHelp())
  );
}

/** A flag that describes one account, as an entry of the config file would. */
export function entryFlag(flags: string, description: string): Option {
  return new Option(flags, description).conflicts('configFile');
}

function globs(text: string, earlier: RegExp[] = []): RegExp[] {
  return [...earlier, ...parseGlobs(text)];
}

function pairs(text: string, earlier?: Record<string, string>): Record<string, string> {
  const entries = list(text).map((pair) => {
    const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (!key) throw new InvalidArgumentError('Expected key=value.');
    return [key, value];
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}
