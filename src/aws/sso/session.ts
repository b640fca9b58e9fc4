// Which IAM Identity Center a login is for, and where the AWS CLI keeps that login.
import { join } from 'node:path';
import { type Env, homeOf } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { type AwsConfig, invalidProfile, type Profile } from '../credentials/config.js';
import type { IniSection, Setting } from '../credentials/ini.js';
import { hexDigest } from '../hash.js';
import { partitionOfRegion } from '../partitions.js';

/** Lets a token list accounts and roles and get their credentials, and brings a refresh token. */
export const ACCOUNT_ACCESS_SCOPE = 'sso:account:access';

export interface SsoSession {
  /** Of the sso-session section. An older profile has none, and its login cannot be refreshed. */
  readonly name: string | undefined;
  readonly startUrl: string;
  readonly region: string;
  readonly scopes: readonly string[];
  /** What `sso_use_device_code` says, if it is set. */
  readonly useDeviceCode: boolean | undefined;
  /** The file that holds the login. */
  readonly path: string;
}

export function ssoCacheFolder(env: Env): string {
  return join(homeOf(env), '.aws', 'sso', 'cache');
}

/** `keys` has the further settings of the session's section, if there is one. */
export function ssoSession(
  env: Env,
  { name, startUrl, region }: Pick<SsoSession, 'name' | 'startUrl' | 'region'>,
  keys?: IniSection,
): SsoSession {
  const listed = keys?.get('sso_registration_scopes')?.value.match(/[^\s,]+/g);
  const deviceCode = keys?.get('sso_use_device_code')?.value;
  return {
    name,
    startUrl,
    region,
    scopes: name === undefined ? [] : (listed ?? [ACCOUNT_ACCESS_SCOPE]),
    useDeviceCode: deviceCode ? deviceCode.toLowerCase() === 'true' : undefined,
    path: join(ssoCacheFolder(env), `${hexDigest(name ?? startUrl, 'sha1')}.json`),
  };
}

export function namedSsoSession(config: AwsConfig, name: Setting): SsoSession {
  const keys = config.section('sso-session', name);
  const required = (key: string): string => {
    const value = keys.get(key)?.value;
    if (value) return value;
    const firstLine = [...keys.values()][0] ?? name;
    throw invalidProfile(firstLine, `sso-session ${quote(name.value)} lacks ${key}; add it`);
  };
  const place = { startUrl: required('sso_start_url'), region: required('sso_region') };
  if (!partitionOfRegion(place.region)) {
    const message = `${keys.get('sso_region')?.from}: sso_region ${quote(place.region)} is not an AWS region; use a name such as us-east-1, with no quotes`;
    throw new IamKubeError('region-invalid', message);
  }
  return ssoSession(config.settings.env, { name: name.value, ...place }, keys);
}

/** A setting that a profile needs, from itself or its sso-session. `marker` is the line to blame. */
export function ssoSetting(
  config: AwsConfig,
  { name, keys }: Profile,
  marker: Setting,
  key: string,
): string {
  const sessionName = keys.get('sso_session');
  const own = keys.get(key);
  const shared = sessionName && config.section('sso-session', sessionName).get(key);
  if (own && shared && own.value !== shared.value) {
    throw invalidProfile(own, `${key} differs from that of ${shared.from}; remove one of them`);
  }
  const value = (own ?? shared)?.value;
  if (value) return value;
  throw invalidProfile(marker, `profile ${quote(name)} lacks ${key}; run \`aws configure sso\``);
}

export function profileSsoSession(
  config: AwsConfig,
  profile: Profile,
  marker: Setting,
): SsoSession {
  const name = profile.keys.get('sso_session');
  const startUrl = ssoSetting(config, profile, marker, 'sso_start_url');
  const region = ssoSetting(config, profile, marker, 'sso_region');
  const keys = name && config.section('sso-session', name);
  return ssoSession(config.settings.env, { name: name?.value, startUrl, region }, keys);
}

/** The session that `name` gives, or else that of the profile, or else the only one there is. */
export function chooseSsoSession(config: AwsConfig, name?: string): SsoSession {
  if (name !== undefined) return namedSsoSession(config, { value: name, from: '--sso-session' });
  const ofProfile = sessionBehind(config);
  if (ofProfile) return ofProfile;

  const names = config.sectionNames('sso-session');
  const [only] = names;
  // A profile that was named on the command line is not swapped for some other login.
  const isProfileMeant = config.profileFrom === '--profile';
  if (only !== undefined && names.length === 1 && !isProfileMeant) {
    return namedSsoSession(config, { value: only, from: 'the config file' });
  }
  const problem = `profile ${quote(config.profile.name)} does not use IAM Identity Center`;
  const fix =
    only === undefined
      ? 'set it up with `iamkube login --start-url URL --sso-region REGION`'
      : `pass --sso-session with one of ${names.map((it) => quote(it)).join(', ')}`;
  throw new IamKubeError('usage', `${problem}; ${fix}`);
}

/** Follows source_profile, since a role's profile needs the login of the profile that assumes it. */
function sessionBehind(config: AwsConfig): SsoSession | undefined {
  const visited = new Set<string>();
  for (let { profile } = config; !visited.has(profile.name); ) {
    visited.add(profile.name);
    const marker = profile.keys.get('sso_session') ?? profile.keys.get('sso_start_url');
    if (marker) return profileSsoSession(config, profile, marker);
    const source = profile.keys.get('source_profile');
    if (source) profile = config.requireProfile(source);
  }
  return undefined;
}
