// The accounts of an Identity Center login, which need no profiles.
import { AwsConfig } from '../../../aws/credentials/config.js';
import { endpointParamsOf } from '../../../aws/credentials/endpoints.js';
import type { AwsSettings } from '../../../aws/credentials/settings.js';
import type { AwsCredentials } from '../../../aws/identity.js';
import { type AssignedAccount, openAssignments } from '../../../aws/sso/assignments.js';
import type { SsoSession } from '../../../aws/sso/session.js';
import { IamKubeError } from '../../../core/error.js';
import { groupBy } from '../../../core/group-by.js';
import { quote } from '../../../core/quote.js';
import { type AccountSource, type FleetAccount, failureIn } from './model.js';
import { accountPart, slugOf } from './names.js';

export interface SsoSelection {
  readonly session: SsoSession & { readonly name: string };
  readonly regions: readonly string[];
  /** In each account, the first of these that the person has. Default: every role. */
  readonly roleNames?: readonly string[] | undefined;
}

/** Lists the accounts at once, so that a missing login shows before anything else starts. */
export async function ssoAccounts(
  settings: AwsSettings,
  { session, regions, roleNames }: SsoSelection,
): Promise<AccountSource> {
  const config = new AwsConfig(settings);
  const params = endpointParamsOf(config);
  const portal = await openAssignments(config, session);
  const listed = await portal.accounts().catch((error: unknown) => {
    portal.close();
    throw error;
  });
  const assigned = new Map(listed.map((account) => [account.id, account]));
  const namesakes = groupBy(assigned.values(), ({ name }) => slugOf(name));
  const rolesByAccount = new Map<string, string[]>();
  const passedOver: string[] = [];
  const login = { ssoSession: session.name, startUrl: session.startUrl };

  function identityOf(accountId: string, roleName: string): FleetAccount['identities'][number] {
    let keys: Promise<AwsCredentials> | undefined;
    const credentials = (): Promise<AwsCredentials> =>
      (keys ??= portal.credentials(accountId, roleName));
    return { signIn: { ...login, roleName }, aws: { ...params, config, credentials } };
  }

  async function open({ id, name }: AssignedAccount): Promise<FleetAccount | undefined> {
    const label = `account ${quote(name)} (${id})`;
    const roles = await portal.roleNames(id).catch((error: unknown) => {
      throw failureIn(label, error);
    });
    rolesByAccount.set(id, roles);
    const chosen = roleNames?.filter((it) => roles.includes(it)).slice(0, 1) ?? roles;
    if (chosen.length === 0) {
      const offered = roles.map((it) => quote(it)).join(', ');
      passedOver.push(
        `skipped ${label}, where you have ${offered ? `only ${offered}` : 'no role'}`,
      );
      return undefined;
    }
    const isShared = namesakes.get(slugOf(name))?.length !== 1;
    const identities = chosen.map((it) => identityOf(id, it));
    return { id, name: accountPart({ id, name }, isShared), label, regions, identities };
  }

  return {
    accounts: [...assigned.values()].map((account) => () => open(account)),
    statusOf(signIn, accountId) {
      // Another config file may give the same session name to another portal.
      const isOurs =
        'ssoSession' in signIn &&
        signIn.ssoSession === login.ssoSession &&
        signIn.startUrl === login.startUrl;
      if (!isOurs) return 'unknown';
      if (!assigned.has(accountId)) return 'gone';
      const roles = rolesByAccount.get(accountId);
      if (!roles) return 'unknown';
      return roles.includes(signIn.roleName) ? 'present' : 'gone';
    },
    notes() {
      if (assigned.size === 0) return ['no account is assigned to you; ask your administrator'];
      if (!roleNames || passedOver.length < assigned.size) return passedOver.sort();
      const offered = [...new Set([...rolesByAccount.values()].flat())].sort();
      const message = `no account has a role that --role-name names; choose from ${offered.map((it) => quote(it)).join(', ')}`;
      throw new IamKubeError('usage', message);
    },
    close: () => portal.close(),
  };
}
