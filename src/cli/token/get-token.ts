// `iamkube eks get-token`, as the AWS CLI has it.
import {
  execCredential,
  type IssuedExecCredential,
  readExecInfo,
} from '../../aws-token/issue/exec-credential.js';
import { ENDPOINT_FLAG, INERT_AWS_FLAGS } from '../aws-flags.js';
import { usageError } from '../failure.js';
import type { Flag } from '../flag-table.js';
import type { Io } from '../io.js';
import { issueFor, SHARED_FLAGS, type SharedFlags, type TokenRequest } from './issue.js';

export interface GetTokenFlags extends SharedFlags {
  clusterName?: string;
  clusterId?: string;
  roleArn?: string;
  role?: string;
  output?: string;
  query?: string;
}

/** The JMESPath expressions that scripts use on this output. */
const QUERIES: Readonly<Record<string, (credential: IssuedExecCredential) => string | object>> = {
  status: ({ status }) => status,
  'status.token': ({ status }) => status.token,
  'status.expirationTimestamp': ({ status }) => status.expirationTimestamp,
};

// biome-ignore format: a table
export const GET_TOKEN_FLAGS: readonly Flag[] = [
  { spec: '--cluster-name <name>', description: 'name of the EKS cluster' },
  { spec: '--cluster-id <id>', description: 'ID of a local cluster on Outposts' },
  { spec: '--role-arn <arn>', description: 'assume this role and sign with it' },
  { spec: '--role <arn>', description: 'the same as --role-arn' },
  ...SHARED_FLAGS,
  { spec: '--output <format>', description: 'json unless given here', choices: ['json', 'text'] },
  { spec: '--query <path>', description: 'print only this part', choices: Object.keys(QUERIES) },
  // The AWS CLI ignores it for this command too.
  { spec: ENDPOINT_FLAG.spec },
  ...INERT_AWS_FLAGS,
];

export function eksTokenRequest(flags: GetTokenFlags): TokenRequest {
  const clusterId = flags.clusterName || flags.clusterId;
  if (!clusterId || (flags.clusterName && flags.clusterId)) {
    throw usageError('pass either --cluster-name or --cluster-id');
  }
  if (flags.role && flags.roleArn && flags.role !== flags.roleArn) {
    throw usageError('--role and --role-arn name different roles; pass one');
  }
  const roleArn = flags.roleArn ?? flags.role;
  // An unset shell variable must not leave the caller signing as itself. The AWS CLI fails too.
  if (roleArn === '') throw usageError('--role-arn is empty; name a role or leave it out');
  return { clusterId, roleArn, defaultSessionName: 'EKSGetTokenAuth', flags };
}

export async function printEksToken(flags: GetTokenFlags, io: Io): Promise<void> {
  const issued = await issueFor(eksTokenRequest(flags), io, flags.query === 'status.token');
  const credential = execCredential(issued, readExecInfo(io.env).apiVersion);
  const part = QUERIES[flags.query ?? '']?.(credential) ?? credential;
  io.out(`${flags.output === 'text' ? asText(part) : JSON.stringify(part, null, 4)}\n\n`);
}

function asText(part: string | object): string {
  if (typeof part === 'string') return part;
  if (!('status' in part)) return Object.values(part).join('\t');
  const { apiVersion, kind, status } = part as IssuedExecCredential;
  return `${apiVersion}\t${kind}\nSTATUS\t${asText(status)}`;
}
