// The sources of credentials within one profile, in the order of botocore's ProfileProviderBuilder.

import { join } from 'node:path';
import { homeOf } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { hexDigest } from '../hash.js';
import { profileSsoSession, type SsoSession, ssoSetting } from '../sso/session.js';
import { type AwsConfig, fromEnv, invalidProfile, type Profile } from './config.js';
import { documentIn, textIn } from './document.js';
import type { IniSection, Setting } from './ini.js';
import type { WebIdentitySettings } from './settings.js';
import { commandWords } from './shell-words.js';
import { type CredentialSource, keyText, loginRequired, type SsoSource } from './source.js';

/** `withEnv` lets the web identity variables stand in for the profile's keys, one by one. */
export function profileSource(
  config: AwsConfig,
  profile: Profile,
  withEnv = false,
): CredentialSource | undefined {
  return (
    profileWebIdentity(config, profile, withEnv) ??
    sso(config, profile) ??
    sectionKeys(profile.inCredentialsFile, `profile ${quote(profile.name)}`) ??
    login(config, profile) ??
    credentialProcess(profile) ??
    sectionKeys(profile.inConfigFile, `profile ${quote(profile.name)}`)
  );
}

export function sectionKeys(
  section: IniSection | undefined,
  owner: string,
): CredentialSource | undefined {
  const id = section?.get('aws_access_key_id');
  if (!section || !id) return undefined;
  const secret = section.get('aws_secret_access_key');
  const token = section.get('aws_security_token') ?? section.get('aws_session_token');
  const accessKeyId = keyText(id);
  if (!accessKeyId || !secret?.value) {
    const message = `${id.from}: ${owner} needs both aws_access_key_id and aws_secret_access_key in this file`;
    throw new IamKubeError('credentials-invalid', message);
  }
  const sessionToken = token?.value ? keyText(token) : undefined;
  const credentials = { accessKeyId, secretAccessKey: keyText(secret), sessionToken };
  return { kind: 'keys', label: `the keys of ${owner} (${id.from})`, credentials };
}

export function webIdentity(
  config: AwsConfig,
  role: WebIdentitySettings,
  from: string,
): CredentialSource {
  const { roleArn, tokenFile = '' } = role;
  const token = role.token || config.files.read(tokenFile)?.toString().trim();
  if (!token) {
    const message = `${from}: the web identity token file ${quote(tokenFile)} is missing or empty; check the path and its mount`;
    throw new IamKubeError('file-unreadable', message);
  }
  const label = `role ${quote(roleArn)}, with the web identity token of ${from}`;
  return { kind: 'web-identity', label, role, token };
}

function profileWebIdentity(
  config: AwsConfig,
  { keys }: Profile,
  withEnv: boolean,
): CredentialSource | undefined {
  const env = withEnv ? config.settings.env : {};
  const get = (key: string): Setting | undefined =>
    fromEnv(env, `AWS_${key.toUpperCase()}`) ?? keys.get(key);
  const file = get('web_identity_token_file');
  if (!file?.value) return undefined;
  const roleArn = get('role_arn')?.value;
  if (!roleArn)
    throw invalidProfile(file, 'a web identity needs a role; set role_arn or AWS_ROLE_ARN');
  const role = { roleArn, sessionName: get('role_session_name')?.value, tokenFile: file.value };
  return webIdentity(config, role, file.from);
}

function sso(config: AwsConfig, profile: Profile): CredentialSource | undefined {
  const marker = profile.keys.get('sso_role_name') ?? profile.keys.get('sso_account_id');
  if (!marker) return undefined;
  const accountId = ssoSetting(config, profile, marker, 'sso_account_id');
  const roleName = ssoSetting(config, profile, marker, 'sso_role_name');
  const session = profileSsoSession(config, profile, marker);
  return ssoSource(config, session, { accountId, roleName, profile: profile.name }, marker.from);
}

/** `from` says where the role was named. */
export function ssoSource(
  config: AwsConfig,
  session: SsoSession,
  { accountId, roleName, profile }: { accountId: string; roleName: string; profile?: string },
  from = '--sso-role-name',
): SsoSource {
  return {
    kind: 'sso',
    label: `SSO role ${quote(roleName)} in account ${quote(accountId)} (${from})`,
    profile,
    accountId,
    roleName,
    session,
    login: { path: session.path, id: config.files.hash(session.path) },
  };
}

function login(config: AwsConfig, { name, keys }: Profile): CredentialSource | undefined {
  const session = keys.get('login_session');
  if (!session) return undefined;
  const { env } = config.settings;
  const folder = env.AWS_LOGIN_CACHE_DIRECTORY ?? join(homeOf(env), '.aws', 'login', 'cache');
  const path = join(folder, `${hexDigest(session.value)}.json`);
  // A renewal keeps the key that the login is bound to, and a new login makes another.
  const id = hexDigest(textIn(documentIn(config.files.read(path)), 'dpopKey') ?? '');
  const label = `the console login of ${quote(session.value)} (${session.from})`;
  const source = {
    kind: 'login',
    label,
    profile: name,
    session: session.value,
    login: { path, id },
  } as const;
  if (!config.files.read(path)) throw loginRequired(source, 'is missing');
  return source;
}

function credentialProcess({ name, keys }: Profile): CredentialSource | undefined {
  const setting = keys.get('credential_process');
  if (!setting) return undefined;
  const command = commandWords(setting.value);
  if (!command?.[0]) {
    throw invalidProfile(setting, 'credential_process is empty or has an unclosed quote');
  }
  // The arguments stay out of the label: they may hold a secret.
  const label = `credential_process ${quote(command[0])} of profile ${quote(name)} (${setting.from})`;
  return { kind: 'process', label, command };
}
