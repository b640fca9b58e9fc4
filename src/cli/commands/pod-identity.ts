// Each action is loaded when it runs, so that help does not wait for the AWS SDK.
import type { Command } from 'commander';
import { addExamples, durationFlag } from '../flags.js';
import type { Io } from '../io.js';
import {
  addAccountFlags,
  addDeleteFlags,
  addFilterFlags,
  addRoleFlags,
  addSetupFlags,
  entryFlag,
  noWaitFlag,
} from '../workload-roles/flags.js';

export function define(command: Command, io: Io): void {
  const create = addExamples(
    command
      .command('create')
      .description('Give a ServiceAccount an IAM role by an association, or repair one'),
    'iamkube pod-identity create apps/reader --cluster prod --attach-policy-arn arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess',
    'iamkube pod-identity create apps/billing --target-role-arn arn:aws:iam::444455556666:role/billing',
    'iamkube pod-identity create --config-file cluster.yaml -o terraform',
  );
  addRoleFlags(addAccountFlags(addSetupFlags(create), 'pod-identity'))
    .addOption(entryFlag('--target-role-arn <arn>', 'role that pods get instead, in any account'))
    .addOption(
      entryFlag('--disable-session-tags', 'set no tags; the trust then pins only the cluster'),
    )
    .addOption(entryFlag('--policy <json>', 'session policy; needs --disable-session-tags'))
    .addOption(entryFlag('--create-service-account', 'make the account if it is missing (default)'))
    .addOption(entryFlag('--no-create-service-account', 'leave that to another tool, such as Helm'))
    .option(
      '--override-existing-serviceaccounts',
      "replace a role from IRSA or another's association",
    )
    .addOption(noWaitFlag())
    .action(async (name, flags) =>
      (await import('../pod-identity/create.js')).runCreate(name, flags, io),
    );

  const remove = addExamples(
    command.command('delete').description('Undo `pod-identity create`, and leave what others made'),
    'iamkube pod-identity delete apps/reader --cluster prod --approve',
    'iamkube pod-identity delete --config-file cluster.yaml --only-missing',
  );
  addDeleteFlags(remove, 'pod-identity').action(async (name, flags) =>
    (await import('../pod-identity/delete.js')).runDelete(name, flags, io),
  );

  const migrate = addExamples(
    command
      .command('migrate')
      .description('Move ServiceAccounts from IRSA to Pod Identity, with the roles they have'),
    'iamkube pod-identity migrate apps/reader --cluster prod --approve',
    "iamkube pod-identity migrate --all --exclude 'kube-system/*'",
    'iamkube pod-identity migrate --config-file cluster.yaml -o terraform',
  );
  addSetupFlags(migrate)
    .argument('[names...]', 'the ServiceAccounts, as NAME or NAMESPACE/NAME')
    .addOption(entryFlag('-n, --namespace <name>', 'their namespace; alone, all of its accounts'))
    .addOption(entryFlag('--all', 'every account of the cluster that has a role'));
  addFilterFlags(migrate, "the cluster's or the file's accounts")
    .addOption(
      durationFlag('--settle', 'how old an association must be before IRSA is removed', '10s'),
    )
    .addOption(noWaitFlag())
    .action(async (names, flags) =>
      (await import('../pod-identity/migrate.js')).runMigrate(names, flags, io),
    );
}
