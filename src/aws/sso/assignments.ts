// The accounts and roles that a login has, from Identity Center's access portal.
import {
  GetRoleCredentialsCommand,
  paginateListAccountRoles,
  paginateListAccounts,
  SSOClient,
} from '@aws-sdk/client-sso';
import { IamKubeError } from '../../core/error.js';
import { connectionConfig, describeAwsError, isRefusal, unreachable } from '../client-config.js';
import type { AwsConfig } from '../credentials/config.js';
import type { AwsCredentials } from '../identity.js';
import { actionOf, createPacer } from '../pacing.js';
import { allPages, fieldCheck } from '../replies.js';
import { SSO_SERVICE, ssoAccessToken } from './access-token.js';
import { SsoLoginRequired } from './login-required.js';
import type { SsoSession } from './session.js';

/** One access token serves every call, so it has to outlast a long listing. */
const MIN_TOKEN_LIFE_MS = 10 * 60_000;
const PAGE_SIZE = 100;
const present = fieldCheck(SSO_SERVICE, 'sso-request-failed');

export interface AssignedAccount {
  readonly id: string;
  readonly name: string;
}

/** A client for many calls at once, whose every failure is an IamKubeError. */
export interface Assignments {
  accounts(): Promise<AssignedAccount[]>;
  /** The names of the account's permission sets, sorted. */
  roleNames(accountId: string): Promise<string[]>;
  credentials(accountId: string, roleName: string): Promise<AwsCredentials>;
  close(): void;
}

/** Throws `SsoLoginRequired` if the session has no login. Call `close` when done. */
export async function openAssignments(
  config: AwsConfig,
  session: SsoSession,
): Promise<Assignments> {
  const accessToken = await ssoAccessToken(config, session, { minLifeMs: MIN_TOKEN_LIFE_MS });
  const client = new SSOClient(connectionConfig(config, 'sso', session.region));
  const paced = createPacer();
  client.middlewareStack.add(
    (next, context) => (args) => {
      const action = actionOf('sso', context);
      return paced(action, () => next(args)).catch((error: Error) => {
        if (error.name === 'UnauthorizedException') {
          throw new SsoLoginRequired({ session }, 'is no longer valid', accessToken);
        }
        const problem = `${action} failed: ${describeAwsError(error, accessToken)}`;
        if (isRefusal(error)) throw new IamKubeError('sso-request-failed', problem);
        throw unreachable(SSO_SERVICE, problem);
      });
    },
    { step: 'initialize' },
  );
  const paging = { client, pageSize: PAGE_SIZE };

  return {
    async accounts() {
      const pages = paginateListAccounts(paging, { accessToken });
      const accounts = await allPages(pages, (page) => present(page.accountList, 'accountList'));
      return accounts.map((it) => ({
        id: present(it.accountId, 'accountId'),
        name: it.accountName ?? '',
      }));
    },
    async roleNames(accountId) {
      const pages = paginateListAccountRoles(paging, { accessToken, accountId });
      const roles = await allPages(pages, (page) => present(page.roleList, 'roleList'));
      return [...new Set(roles.map(({ roleName }) => present(roleName, 'roleName')))].sort();
    },
    async credentials(accountId, roleName) {
      const command = new GetRoleCredentialsCommand({ accessToken, accountId, roleName });
      const keys = present((await client.send(command)).roleCredentials, 'roleCredentials');
      return {
        accessKeyId: present(keys.accessKeyId, 'accessKeyId'),
        secretAccessKey: present(keys.secretAccessKey, 'secretAccessKey'),
        sessionToken: keys.sessionToken,
      };
    },
    close: () => client.destroy(),
  };
}
