// The files that point a shell, the AWS CLI and kubectl at a sandbox.
import { stringify } from 'yaml';
import { roleArnOf } from '../aws/arn.js';
import { shellQuote } from '../aws/credentials/shell-words.js';
import type { AwsCredentials } from '../aws/identity.js';
import { partitionById } from '../aws/partitions.js';
import type { Env } from '../core/env.js';
import { type Cluster, kubeconfigOf } from './cluster.js';
import { type Account, arnOf } from './sts/account.js';

export const CLUSTER_ID = 'sandbox';
/** The context that signs in with a certificate, and so works whatever the mappings say. */
export const ADMIN_CONTEXT = 'cluster-admin';

export interface Profile {
  readonly name: string;
  /** Of the user or role. */
  readonly arn: string;
  /** Lines of an AWS config file. */
  readonly settings: readonly string[];
}

type Row = { username: string; groups: string[] };
export interface SampleRows {
  mapUsers: (Row & { userarn: string })[];
  mapRoles: (Row & { rolearn: string })[];
}

/** Maps the first user, and every role but `unmapped`, which is there to show a refusal. */
export function sampleMappings(account: Account): SampleRows {
  const mapUsers = account.users.slice(0, 1).map((user) => ({
    userarn: arnOf(account, 'user', user),
    username: user.name,
    groups: ['viewer'],
  }));
  const mapRoles = account.roles
    .filter(({ name }) => name !== 'unmapped')
    .map((role) => ({
      // STS does not report a role's path, so an aws-auth row that has one matches nobody.
      rolearn: roleArnOf(account, role.name),
      username: `${role.name}:{{SessionName}}`,
      groups: [role.name],
    }));
  return { mapUsers, mapRoles };
}

export function serverConfig(account: Account): string {
  const server = { partition: account.partition, ...sampleMappings(account) };
  return stringify({ clusterID: CLUSTER_ID, server });
}

/** A user and a role may share a name; a profile or context may not. */
function profileNames({ users, roles }: Account): string[] {
  const taken = new Set([ADMIN_CONTEXT]);
  return [...users, ...roles].map(({ name }, index) => {
    const unique = taken.has(name) ? `${name}-${index}` : name;
    taken.add(unique);
    return unique;
  });
}

/** A profile for each user, and one for each role, which the first user assumes. */
export function profilesOf(
  account: Account,
  sessionNames?: ReadonlyMap<string, string>,
): Profile[] {
  const names = profileNames(account);
  const users = account.users.map((user) => ({
    arn: arnOf(account, 'user', user),
    settings: keySettings(user),
  }));
  const roles = account.roles.map((role) => {
    const arn = arnOf(account, 'role', role);
    const session = sessionNames?.get(role.name) ?? 'sandbox';
    return {
      arn,
      settings: [
        `role_arn = ${arn}`,
        `source_profile = ${names[0]}`,
        `role_session_name = ${session}`,
      ],
    };
  });
  return [...users, ...roles].map((profile, index) => ({ name: names[index] ?? '', ...profile }));
}

export function keySettings({
  accessKeyId,
  secretAccessKey,
  sessionToken,
}: AwsCredentials): string[] {
  const key = [`aws_access_key_id = ${accessKeyId}`, `aws_secret_access_key = ${secretAccessKey}`];
  return sessionToken ? [...key, `aws_session_token = ${sessionToken}`] : key;
}

export function awsConfig({ partition }: Account, profiles: readonly Profile[]): string {
  const region = `region = ${partitionById(partition)?.defaultRegion}`;
  return profiles
    .map(({ name, settings }) => [`[profile ${name}]`, region, ...settings, ''].join('\n'))
    .join('\n');
}

/** A context for each profile, whose plugin is `command`, and the admin's. */
export function kubeconfig(
  profiles: readonly Profile[],
  cluster: Cluster,
  clusterName: string,
  command: readonly string[],
  env: Env,
): string {
  const [program, ...args] = command;
  const users = profiles.map(({ name }) => {
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      interactiveMode: 'Never',
      command: program,
      args: [...args, 'token', '-i', CLUSTER_ID, '--profile', name],
      env: Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
    };
    return { name, user: { exec } };
  });
  const { context } = cluster.admin.connection;
  const admin = { name: ADMIN_CONTEXT, user: context.user };
  return kubeconfigOf(clusterName, context.cluster, [...users, admin]);
}

/** For a POSIX shell to source. It hides the user's real credentials from that shell. */
export function shellScript(env: Env, binDir: string): string {
  const exports = Object.entries(env).map(
    ([name, value = '']) => `export ${name}=${shellQuote(value)}\n`,
  );
  // Every AWS variable is unset: some outrank a profile, and others send calls to the real AWS.
  const names = String.raw`$(env | sed -n 's/^\(AWS_[A-Za-z0-9_]*\)=.*/\1/p')`;
  const unset = `for iamkube_name in ${names}; do unset "$iamkube_name"; done\n`;
  return `${unset}${exports.join('')}export PATH=${shellQuote(binDir)}:"$PATH"\n`;
}

export function launcher(command: readonly string[]): string {
  return `#!/bin/sh\nexec ${command.map(shellQuote).join(' ')} "$@"\n`;
}
