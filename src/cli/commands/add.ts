import type { Command } from 'commander';
import { planAddition } from '../../access/aws-auth/edit.js';
import { parsePrincipal, withoutPath } from '../../aws/arn.js';
import { quote } from '../../core/quote.js';
import { arnSubject } from '../../mapping/subject.js';
import { addEditFlags, addRoleChoice, type RoleChoice, roleOf, runEdit } from '../audit/edit.js';
import { usageError } from '../failure.js';
import { addExamples, list } from '../flags.js';
import { addGoFlags } from '../go-flags.js';
import type { Io } from '../io.js';

interface GrantFlags {
  username: string;
  groups?: string[];
}

export function define(command: Command, io: Io): void {
  // The Go tool takes its global flags here too, though they mean nothing to an edit.
  for (const option of addGoFlags(command).options) option.hideHelp();
  addEditFlags(command);

  const user = command
    .command('user')
    .description('Add an IAM user to aws-auth')
    .requiredOption('--userarn <arn>', 'ARN of the user, with its path');
  addExamples(
    addGrantFlags(user),
    'iamkube add user --userarn arn:aws:iam::111122223333:user/dana --username dana --groups developers',
  ).action((flags: GrantFlags & { userarn: string }) => {
    const { userarn } = flags;
    if (isRole(userarn)) throw usageError(`${quote(userarn)} is a role; use iamkube add role`);
    const value = { userarn, ...grantOf(flags) };
    return runEdit(user, io, planAddition({ section: 'mapUsers', value }), '+');
  });

  const role = addRoleChoice(command.command('role').description('Add an IAM role to aws-auth'));
  addExamples(
    addGrantFlags(role),
    "iamkube add role --rolearn arn:aws:iam::111122223333:role/Dev --username 'dev:{{SessionName}}' --groups developers",
    'iamkube add role --sso permissionSetName=Ops,accountID=111122223333 --username ops --groups ops --prompt=false',
  ).action((flags: GrantFlags & RoleChoice) => {
    const rolearn = flags.rolearn && roleArnToWrite(flags.rolearn, io);
    const value = { ...roleOf({ ...flags, rolearn }), ...grantOf(flags) };
    return runEdit(role, io, planAddition({ section: 'mapRoles', value }), '+');
  });
}

function addGrantFlags(command: Command): Command {
  return command
    .requiredOption('--username <template>', 'Kubernetes username')
    .option('--groups <names>', 'Kubernetes groups, repeated or separated by commas', list);
}

function grantOf({ username, groups = [] }: GrantFlags): Required<GrantFlags> {
  if (!username) throw usageError('--username is empty');
  // Go's YAML parser gives up on some of these, and EKS would then drop the whole list.
  const unsafe = [username, ...groups].find((name) => /[\p{C}\p{Zl}\p{Zp}]/u.test(name));
  if (unsafe) throw usageError(`${quote(unsafe)} holds a control character`);
  return { username, groups: groups.map((group) => group.trim()).filter(Boolean) };
}

function isRole(arn: string): boolean {
  return parsePrincipal(arn.toLowerCase())?.type === 'role';
}

function roleArnToWrite(arn: string, io: Io): string {
  const subject = arnSubject(arn, 'EKSConfigMap');
  if (!('match' in subject)) throw usageError(subject.message);
  if (!isRole(arn)) throw usageError(`${quote(arn)} is not a role; use iamkube add user`);
  if (subject.match !== 'role-with-path') return arn;
  io.err("The role's path is left out, because EKS matches only an ARN without one.\n");
  return withoutPath(arn);
}
