// `iamkube token`, as aws-iam-authenticator has it.
import type { ConfigValue } from '../../files/go-config.js';
import { execCredential, readExecInfo } from '../../token/exec-credential.js';
import { clusterIdFrom } from '../cluster-id.js';
import type { Flag } from '../flag-table.js';
import type { Io } from '../io.js';
import { issueFor, SHARED_FLAGS, type SharedFlags } from './issue.js';

export interface TokenFlags extends SharedFlags {
  clusterId?: string;
  role?: string;
  tokenOnly?: boolean;
}

/** Beside the flags that every Go command has. */
export const TOKEN_FLAGS: readonly Flag[] = [
  {
    spec: '-r, --role <arn>',
    description: 'assume this role and sign with it (env: DEFAULT_ROLE)',
  },
  ...SHARED_FLAGS,
  { spec: '--token-only [true|false]', description: 'print only the token' },
];

/** A flag beats the environment, which beats the config file. */
export async function printToken(given: TokenFlags, io: Io, config?: ConfigValue): Promise<void> {
  const flags = {
    ...given,
    region: given.region ?? config?.get('region').text(),
    externalId: given.externalId ?? config?.get('externalID').text(),
    sessionName: given.sessionName ?? config?.get('sessionName').text(),
    forwardSessionName: given.forwardSessionName ?? config?.get('forwardSessionName').flag(),
    tokenOnly: given.tokenOnly ?? config?.get('tokenOnly').flag(),
    cache: given.cache ?? config?.get('cache').flag(),
  };
  const clusterId = clusterIdFrom(given.clusterId, io.env, config);
  const roleArn = given.role ?? (io.env.DEFAULT_ROLE || config?.get('role').text());
  const issued = await issueFor({ clusterId, roleArn, flags }, io);
  const credential = execCredential(issued, readExecInfo(io.env).apiVersion, {
    interactive: false,
  });
  io.out(`${flags.tokenOnly ? issued.token : JSON.stringify(credential)}\n`);
}
