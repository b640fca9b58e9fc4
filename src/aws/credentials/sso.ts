// IAM Identity Center. Signing in is left to `aws sso login`: no browser is ever opened here.
import { GetRoleCredentialsCommand, SSOClient } from '@aws-sdk/nested-clients/sso';
import { CreateTokenCommand, SSOOIDCClient } from '@aws-sdk/nested-clients/sso-oidc';
import { writeAtomic } from '../../files/write.js';
import { IamKubeError } from '../../verdict/error.js';
import { connectionConfig, describeAwsError, isRefusal } from '../client-config.js';
import type { AwsCredentials } from '../identity.js';
import type { AwsConfig } from './config.js';
import { type JsonObject, jsonObject, textIn } from './document.js';
import { loginNeeded } from './plan-profile.js';
import { parseExpiration, type SsoSource } from './source.js';

export async function ssoCredentials(
  config: AwsConfig,
  source: SsoSource,
): Promise<AwsCredentials> {
  const { accountId, roleName, region } = source;
  const accessToken = await currentAccessToken(config, source);
  const client = new SSOClient(connectionConfig(config, 'sso', region));
  try {
    const reply = await client.send(
      new GetRoleCredentialsCommand({ accountId, roleName, accessToken }),
    );
    const {
      accessKeyId = '',
      secretAccessKey = '',
      sessionToken,
      expiration = 0,
    } = reply.roleCredentials ?? {};
    return { accessKeyId, secretAccessKey, sessionToken, expiration: new Date(expiration) };
  } catch (error) {
    if ((error as Error).name === 'UnauthorizedException')
      throw signInAgain(source, 'is no longer valid');
    const problem = `cannot get ${source.label}: ${describeAwsError(error, accessToken)}`;
    throw isRefusal(error)
      ? new IamKubeError(
          'assume-role-refused',
          `${problem}; check that this role is assigned to you`,
        )
      : unreachable(problem);
  } finally {
    client.destroy();
  }
}

async function currentAccessToken(config: AwsConfig, source: SsoSource): Promise<string> {
  const { now = Date.now } = config.settings;
  const login = jsonObject(source.login);
  const accessToken = textIn(login, 'accessToken');
  if (!login || !accessToken) throw signInAgain(source, 'is missing');
  const expiresAtMs = parseExpiration(login.expiresAt, source.loginPath)?.getTime() ?? 0;
  // The token is used once, right now, so it need not be renewed any earlier than this.
  if (expiresAtMs > now() + 10_000) return accessToken;
  const renewed = source.refreshable ? await refresh(config, source, login) : undefined;
  if (!renewed) throw signInAgain(source, 'has expired');
  return renewed;
}

/** Renews the login in the AWS CLI's own file, as a refresh token may work only once. */
async function refresh(
  config: AwsConfig,
  source: SsoSource,
  login: JsonObject,
): Promise<string | undefined> {
  const { now = Date.now } = config.settings;
  const [clientId, clientSecret, refreshToken] = ['clientId', 'clientSecret', 'refreshToken'].map(
    (key) => textIn(login, key),
  );
  if (!clientId || !clientSecret || !refreshToken) return undefined;

  const client = new SSOOIDCClient(connectionConfig(config, 'sso_oidc', source.region));
  const input = { grantType: 'refresh_token', clientId, clientSecret, refreshToken };
  const reply = await client
    .send(new CreateTokenCommand(input))
    .catch((error: unknown) => {
      if (isRefusal(error)) return undefined;
      throw unreachable(`cannot renew the SSO login: ${describeAwsError(error, refreshToken)}`);
    })
    .finally(() => client.destroy());
  if (!reply?.accessToken) return undefined;

  const renewed = {
    ...login,
    accessToken: reply.accessToken,
    expiresAt: new Date(now() + (reply.expiresIn ?? 0) * 1000).toISOString().replace(/\.\d+/, ''),
    refreshToken: reply.refreshToken ?? refreshToken,
  };
  writeAtomic(source.loginPath, JSON.stringify(renewed), { mode: 0o600 });
  return reply.accessToken;
}

function signInAgain({ profile }: SsoSource, problem: string): IamKubeError {
  return loginNeeded('aws sso login', profile, `needs an SSO login, which ${problem}`);
}

function unreachable(problem: string): IamKubeError {
  const fix = 'check the route to IAM Identity Center, HTTPS_PROXY and AWS_CA_BUNDLE';
  return new IamKubeError('credentials-unreachable', `${problem}; ${fix}`);
}
