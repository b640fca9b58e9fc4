// Chooses the source of credentials, in the order of botocore's create_credential_resolver.
// The first source that is configured is the only one: a fault in it never falls through to the
// next, which would sign in as someone else.
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { namedSsoSession } from '../sso/session.js';
import { type AwsConfig, fromEnv, invalidProfile, type Profile } from './config.js';
import { expandPath } from './environment.js';
import { parseIni, type Setting } from './ini.js';
import { profileSource, sectionKeys, ssoSource, webIdentity } from './profile-sources.js';
import type { RoleSettings } from './settings.js';
import { type CredentialSource, keyText, parseExpiration } from './source.js';

const MAX_ROLE_CHAIN = 32;
const ECS_ORIGIN = 'http://169.254.170.2';
/** A profile with any of these keys has credentials of its own. */
const CREDENTIAL_KEYS = [
  'role_arn',
  'sso_role_name',
  'login_session',
  'credential_process',
  'aws_access_key_id',
];

export function chooseSource(config: AwsConfig): CredentialSource {
  return (config.settings.roles ?? []).reduce(
    (source, role) => roleSource(source, role),
    baseSource(config),
  );
}

/** A warning for when variables override the credentials of the profile that AWS_PROFILE names. */
export function overrideWarning({ settings, profile, profileFrom }: AwsConfig): string | undefined {
  const { env } = settings;
  const isChosen = settings.profile || settings.credentials || settings.webIdentity || settings.sso;
  if (isChosen || !profileFrom) return;
  if (!CREDENTIAL_KEYS.some((key) => profile.keys.has(key))) return;
  const winner = assumesRole(profile)
    ? fromEnv(env, 'AWS_ACCESS_KEY_ID')
    : fromEnv(env, 'AWS_ACCESS_KEY_ID', 'AWS_WEB_IDENTITY_TOKEN_FILE');
  if (!winner) return;
  return `the credentials of profile ${quote(profile.name)} (${profileFrom}) are overridden by ${winner.from}; pass --profile to use them`;
}

function baseSource(config: AwsConfig): CredentialSource {
  const { settings, profile } = config;
  const { credentials, env } = settings;
  if (settings.webIdentity) return webIdentity(config, settings.webIdentity, 'the settings');
  if (typeof credentials === 'function') {
    return { kind: 'provider', label: 'the given credential provider', provide: credentials };
  }
  if (credentials) return { kind: 'keys', label: 'the given keys', credentials };

  if (settings.sso) {
    const { sessionName: value, ...role } = settings.sso;
    return ssoSource(config, namedSsoSession(config, { value, from: '--sso-session' }), role);
  }

  const withEnv = !settings.profile;
  const source =
    (withEnv ? envKeys(env) : undefined) ??
    (assumesRole(profile) ? profileRole(config, profile, []) : undefined) ??
    profileSource(config, profile, withEnv) ??
    legacyKeys(config) ??
    container(config) ??
    instance(env);
  if (source) return source;
  throw noCredentials(config, 'AWS_EC2_METADATA_DISABLED is true');
}

export function noCredentials({ settings, profile }: AwsConfig, metadata: string): IamKubeError {
  const searched = `${settings.profile ? '' : 'the environment or '}profile ${quote(profile.name)}`;
  const fix = 'run `aws configure` or `aws sso login`, or pass another --profile';
  return new IamKubeError(
    'credentials-missing',
    `no AWS credentials in ${searched}, and ${metadata}; ${fix}`,
  );
}

function envKeys(env: Env): CredentialSource | undefined {
  const id = fromEnv(env, 'AWS_ACCESS_KEY_ID');
  if (!id) return undefined;
  const secret = fromEnv(env, 'AWS_SECRET_ACCESS_KEY');
  if (!secret) {
    const message =
      'AWS_ACCESS_KEY_ID is set and AWS_SECRET_ACCESS_KEY is not; set both or neither';
    throw new IamKubeError('credentials-invalid', message);
  }
  const token = fromEnv(env, 'AWS_SECURITY_TOKEN', 'AWS_SESSION_TOKEN');
  const credentials = {
    accessKeyId: keyText(id),
    secretAccessKey: keyText(secret),
    sessionToken: token && keyText(token),
    expiration: parseExpiration(env.AWS_CREDENTIAL_EXPIRATION, 'AWS_CREDENTIAL_EXPIRATION'),
  };
  return { kind: 'keys', label: 'the keys in the environment (AWS_ACCESS_KEY_ID)', credentials };
}

function assumesRole({ keys }: Profile): boolean {
  return keys.has('role_arn') && !keys.has('web_identity_token_file');
}

function roleSource(
  source: CredentialSource,
  role: RoleSettings,
  from?: string,
  mfaSerial?: string,
): CredentialSource {
  const label = `role ${quote(role.roleArn)}${mfaSerial ? ', with MFA' : ''}${from ? ` (${from})` : ''}`;
  return { kind: 'role', label, role, mfaSerial, source };
}

/** `path` holds the profiles that led here. */
function profileRole(config: AwsConfig, { name, keys }: Profile, path: string[]): CredentialSource {
  const arn = keys.get('role_arn') as Setting;
  const sourceProfile = keys.get('source_profile');
  const credentialSource = keys.get('credential_source');
  let source: CredentialSource;
  if (sourceProfile && !credentialSource) {
    source = fromSourceProfile(config, sourceProfile, [...path, name]);
  } else if (credentialSource && !sourceProfile) {
    source = fromCredentialSource(config, credentialSource);
  } else {
    throw invalidProfile(
      arn,
      'role_arn needs either source_profile or credential_source, not both',
    );
  }

  const duration = keys.get('duration_seconds')?.value ?? '';
  const role = {
    roleArn: arn.value,
    sessionName: keys.get('role_session_name')?.value,
    externalId: keys.get('external_id')?.value,
    // The AWS CLI passes over a duration that is not a number.
    durationSeconds: /^\d+$/.test(duration) ? Number(duration) : undefined,
  };
  return roleSource(source, role, arn.from, keys.get('mfa_serial')?.value || undefined);
}

function fromSourceProfile(config: AwsConfig, link: Setting, path: string[]): CredentialSource {
  const profile = config.requireProfile(link);
  const hasKeys =
    profile.keys.has('aws_access_key_id') || profile.keys.has('aws_secret_access_key');
  // A profile may name itself, to assume its role with its own keys.
  if (path.includes(profile.name) && !(hasKeys && path.at(-1) === profile.name)) {
    const cycle = [...path, profile.name].map((name) => quote(name)).join(' -> ');
    const message = `${link.from}: source_profile makes a cycle, ${cycle}; end it at a profile with credentials`;
    throw new IamKubeError('profile-cycle', message);
  }
  if (path.length > MAX_ROLE_CHAIN) {
    throw invalidProfile(link, `the chain of source profiles is longer than ${MAX_ROLE_CHAIN}`);
  }
  if (assumesRole(profile) && !hasKeys) return profileRole(config, profile, path);
  const source = profileSource(config, profile);
  if (source) return source;
  throw invalidProfile(link, `source profile ${quote(profile.name)} has no credentials; add some`);
}

function fromCredentialSource(config: AwsConfig, setting: Setting): CredentialSource {
  const { env } = config.settings;
  const choose = new Map([
    ['Environment', () => envKeys(env)],
    ['EcsContainer', () => container(config)],
    ['Ec2InstanceMetadata', () => instance(env)],
  ]).get(setting.value);
  if (!choose) {
    throw invalidProfile(
      setting,
      'credential_source must be Environment, EcsContainer or Ec2InstanceMetadata',
    );
  }
  const source = choose();
  if (source) return source;
  const message = `${setting.from}: credential_source ${setting.value} has no credentials here; supply them or use source_profile`;
  throw new IamKubeError('credentials-missing', message);
}

/** The files of the EC2 tools and of boto 2, which the AWS CLI still reads. */
function legacyKeys({ settings: { env }, files }: AwsConfig): CredentialSource | undefined {
  const ec2Path = env.AWS_CREDENTIAL_FILE && expandPath(env.AWS_CREDENTIAL_FILE, env);
  const ec2File = (ec2Path && files.read(ec2Path)?.toString()) ?? '';
  const accessKeyId = /^AWSAccessKeyId *= *(\S+)/m.exec(ec2File)?.[1];
  const secretAccessKey = /^AWSSecretKey *= *(\S+)/m.exec(ec2File)?.[1];
  if (accessKeyId && secretAccessKey) {
    const credentials = { accessKeyId, secretAccessKey };
    return { kind: 'keys', label: 'the keys in AWS_CREDENTIAL_FILE', credentials };
  }
  const names = env.BOTO_CONFIG === undefined ? ['/etc/boto.cfg', '~/.boto'] : [env.BOTO_CONFIG];
  for (const path of names.map((name) => expandPath(name, env))) {
    const source = sectionKeys(files.parse(path, parseIni)?.get('Credentials'), 'the boto config');
    if (source) return source;
  }
  return undefined;
}

function container({ settings: { env }, files }: AwsConfig): CredentialSource | undefined {
  const relative = fromEnv(env, 'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI');
  const uri = relative ?? fromEnv(env, 'AWS_CONTAINER_CREDENTIALS_FULL_URI');
  if (!uri) return undefined;
  const file = env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE;
  const authorization = file ? files.read(file)?.toString() : env.AWS_CONTAINER_AUTHORIZATION_TOKEN;
  if (file && authorization === undefined) {
    const message = `AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: ${quote(file)} is missing; check the path and its mount`;
    throw new IamKubeError('file-unreadable', message);
  }
  const url = relative ? ECS_ORIGIN + uri.value : uri.value;
  const label = `the container's credentials (${uri.from})`;
  return { kind: 'container', label, url, authorization: authorization?.trim() };
}

export function metadataIsDisabled(env: Env): boolean {
  return env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === 'true';
}

function instance(env: Env): CredentialSource | undefined {
  return metadataIsDisabled(env)
    ? undefined
    : { kind: 'instance', label: "the EC2 instance's role" };
}
