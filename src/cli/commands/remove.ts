import type { Command } from 'commander';
import { type Item, planRemoval } from '../../access/aws-auth/edit.js';
import { addEditFlags, addRoleChoice, type RoleChoice, roleOf, runEdit } from '../audit/edit.js';
import { addExamples } from '../flags.js';
import type { Io } from '../io.js';

export function define(command: Command, io: Io): void {
  addEditFlags(command);
  const remove = (item: Item): Promise<void> => runEdit(command, io, planRemoval(item), '-');

  addExamples(
    command.command('user').description('Remove every entry for an IAM user from aws-auth'),
    'iamkube remove user --userarn arn:aws:iam::111122223333:user/dana',
  )
    .requiredOption('--userarn <arn>', 'ARN of the user, with its path')
    .action(({ userarn }: { userarn: string }) =>
      remove({ section: 'mapUsers', value: { userarn } }),
    );

  addExamples(
    addRoleChoice(
      command.command('role').description('Remove every entry for an IAM role from aws-auth'),
    ),
    'iamkube remove role --rolearn arn:aws:iam::111122223333:role/Dev --dry-run',
  ).action((flags: RoleChoice) => remove({ section: 'mapRoles', value: roleOf(flags) }));

  addExamples(
    command.command('account').description('Remove an account from mapAccounts in aws-auth'),
    'iamkube remove account --account 111122223333',
  )
    .requiredOption('--account <id>', 'ID of the account')
    .action(({ account }: { account: string }) =>
      remove({ section: 'mapAccounts', value: account }),
    );
}
