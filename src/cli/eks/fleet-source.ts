// Which login or profiles, and which regions, the flags of `update-kubeconfig --all` mean.
import { AwsConfig } from '../../aws/credentials/config.js';
import { endpointParamsOf } from '../../aws/credentials/endpoints.js';
import { partitionOfRegion } from '../../aws/partitions.js';
import { chooseSsoSession } from '../../aws/sso/session.js';
import { quote } from '../../core/quote.js';
import type { AccountSource } from '../../tools/update-kubeconfig/fleet/model.js';
import { checkTemplate } from '../../tools/update-kubeconfig/fleet/names.js';
import { profileAccounts } from '../../tools/update-kubeconfig/fleet/profile-accounts.js';
import { ssoAccounts } from '../../tools/update-kubeconfig/fleet/sso-accounts.js';
import { type AwsFlags, awsSettingsFrom } from '../aws-flags.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import { withLogin } from '../login/with-login.js';

export interface FleetFlags extends AwsFlags {
  profiles?: string[];
  regions?: string[];
  roleName?: string[];
  nameTemplate?: string;
}

export interface OpenSource {
  readonly source: AccountSource;
  /** Undefined when each profile has its own. */
  readonly regions: readonly string[] | undefined;
}

/** Checks the flags, and then signs in. It shows no progress, since it may have to ask something. */
export async function openSource(flags: FleetFlags, io: Io): Promise<OpenSource> {
  const unknown = flags.regions?.find((region) => !partitionOfRegion(region));
  if (unknown !== undefined) {
    const message = `--regions: ${quote(unknown)} is not an AWS region; use a name such as us-east-1`;
    throw usageError(message);
  }
  const settings = awsSettingsFrom(flags, io, 'eks');
  const logIn = <T>(work: () => Promise<T>): Promise<T> => withLogin(work, settings, io);
  const profiles = flags.profiles ?? impliedProfiles(flags, new AwsConfig(settings));
  if (flags.nameTemplate !== undefined) {
    checkTemplate(flags.nameTemplate, profiles ? 'profiles' : 'sso');
  }

  if (profiles) {
    if (flags.roleName) {
      const message = "--role-name chooses among a login's roles, and a profile has only one";
      throw usageError(`${message}; leave it out, or pass --sso-session`);
    }
    const { regions } = flags;
    const source = await profileAccounts(settings, { profiles, regions, withLogin: logIn });
    return { source, regions };
  }

  const config = new AwsConfig(settings);
  const { name, ...found } = chooseSsoSession(config, flags.ssoSession);
  if (name === undefined) {
    const message = `profile ${quote(config.profile.name)} has no sso-session; add one with \`iamkube login --start-url URL --sso-region REGION\` and pass --sso-session, or pass --profiles`;
    throw usageError(message);
  }
  const regions = flags.regions ?? [endpointParamsOf(config).region ?? found.region];
  const foreign = regions.find((it) => partitionOfRegion(it) !== partitionOfRegion(found.region));
  if (foreign !== undefined) {
    const message = `${foreign} is in another partition than sso-session ${quote(name)}, which is in ${found.region}; pass other --regions`;
    throw usageError(message);
  }
  const selection = { session: { name, ...found }, regions, roleNames: flags.roleName };
  return { source: await logIn(() => ssoAccounts(settings, selection)), regions };
}

/** `--profile` means that one profile. So does the shell's, where there is no login to use. */
function impliedProfiles(flags: FleetFlags, config: AwsConfig): string[] | undefined {
  if (flags.profile) return [flags.profile];
  if (flags.ssoSession !== undefined || config.sectionNames('sso-session').length > 0) return;
  // Keys in the environment would outrank the profile now, and a kubeconfig cannot name them.
  const { profile, settings } = config;
  if (profile.keys.size > 0 && !settings.env.AWS_ACCESS_KEY_ID) return [profile.name];
  const fix = 'run `iamkube login --start-url URL --sso-region REGION`, or pass --profiles';
  throw usageError(`--all needs an Identity Center login or profiles; ${fix}`);
}
