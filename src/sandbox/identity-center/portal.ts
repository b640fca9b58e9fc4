// Identity Center's access portal: the accounts and roles of whoever holds an access token.
import * as z from 'zod';
import { permissionSetOf } from '../../access/model/principal-name.js';
import { ACCOUNT_ACCESS_SCOPE } from '../../aws/sso/session.js';
import { pageOf, pageToken } from '../api/paging.js';
import { operation, restService } from '../api/rest.js';
import type { InputOf, Service } from '../api/service.js';
import { type Account, arnOf } from '../sts/account.js';
import { type Keyring, sessionArnOf } from '../sts/keyring.js';
import { AwsError } from '../sts/protocol.js';
import { HOUR_SECONDS } from '../sts/role-session.js';
import { type Login, type Logins, USER_NAME } from './logins.js';
import { OIDC_ERRORS } from './oidc.js';

/** The permission sets that the user has in one account. */
export interface Assignment {
  accountId: string;
  accountName: string;
  /** `roleName` is that of the IAM role, such as `AWSReservedSSO_ReadOnly_0123456789abcdef`. */
  roles: { permissionSet: string; roleName: string }[];
}

/** Assigns every permission set that has a role in the account. */
export function assignmentsIn(account: Account, accountName: string): Assignment {
  const roles = account.roles.flatMap((role) => {
    const permissionSet = permissionSetOf(arnOf(account, 'role', role));
    return permissionSet ? [{ permissionSet, roleName: role.name }] : [];
  });
  return { accountId: account.account, accountName, roles };
}

interface PortalOptions {
  logins: Logins;
  keyring: Keyring;
  partition: string;
  assignments(): readonly Assignment[];
  pageSize(): number;
}

/** AWS does not document its default. A small one shows up a client that does not page. */
const DEFAULT_PAGE_SIZE = 20;

const paged = {
  max_result: z.coerce.number().int().min(1).max(100).default(DEFAULT_PAGE_SIZE),
  next_token: pageToken,
};
const account = { account_id: z.string() };

/** The context of each call is its access token. */
export function portalService(options: PortalOptions): Service<string> {
  const { logins, keyring, partition, assignments } = options;

  function authorized<Shape extends z.ZodRawShape>(
    route: string,
    shape: Shape,
    run: (input: InputOf<Shape>, login: Login) => object,
  ) {
    const checked = (input: InputOf<Shape>, accessToken: string): object => {
      const login = logins.loginOf(accessToken);
      const scopes = login?.client.scopes ?? [];
      if (login && (scopes.length === 0 || scopes.includes(ACCOUNT_ACCESS_SCOPE))) {
        return run(input, login);
      }
      throw new AwsError(401, 'UnauthorizedException', 'Session token not found or invalid');
    };
    return operation(route, shape, checked, 'InvalidRequest');
  }

  const page = <T>(all: readonly T[], keyOf: (item: T) => string, input: InputOf<typeof paged>) =>
    pageOf(all, keyOf, Math.min(input.max_result, options.pageSize()), input.next_token);
  const rolesIn = (id: string): Assignment['roles'] =>
    assignments().find(({ accountId }) => accountId === id)?.roles ?? [];

  const operations = {
    ListAccounts: authorized('GET /assignment/accounts', paged, (input) => {
      const { items, token } = page(assignments(), ({ accountId }) => accountId, input);
      const accountList = items.map(({ accountId, accountName }) => ({
        accountId,
        accountName,
        emailAddress: `${accountId}@example.com`,
      }));
      return { accountList, nextToken: token ?? null };
    }),

    ListAccountRoles: authorized('GET /assignment/roles', { ...paged, ...account }, (input) => {
      const accountId = input.account_id;
      const { items, token } = page(rolesIn(accountId), (role) => role.permissionSet, input);
      const roleList = items.map(({ permissionSet }) => ({ roleName: permissionSet, accountId }));
      return { roleList, nextToken: token ?? null };
    }),

    GetRoleCredentials: authorized(
      'GET /federation/credentials',
      { ...account, role_name: z.string() },
      ({ account_id: accountId, role_name: name }) => {
        const role = rolesIn(accountId).find(({ permissionSet }) => permissionSet === name);
        // The service's model lacks this error, but it is the one that AWS sends.
        if (!role) throw new AwsError(403, 'ForbiddenException', 'No access');
        const arn = sessionArnOf({ partition, account: accountId }, role.roleName, USER_NAME);
        const keys = keyring.startSession(keyring.callerOf(arn), logins.inSeconds(HOUR_SECONDS));
        return { roleCredentials: { ...keys, expiration: keys.expiration.getTime() } };
      },
    ),

    // As at AWS, role sessions that were already given out live on.
    Logout: authorized('POST /logout', {}, (_, login) => {
      login.endsAtMs = 0;
      return {};
    }),
  };
  const errors = { ...OIDC_ERRORS, Throttling: [429, 'TooManyRequestsException'] } as const;
  return restService('sso', operations, errors);
}
