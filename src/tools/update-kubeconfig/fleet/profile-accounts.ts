// The accounts that some AWS profiles reach.
import { CacheFolder } from '../../../aws/credentials/cache-folder.js';
import { AwsConfig } from '../../../aws/credentials/config.js';
import { endpointParamsOf } from '../../../aws/credentials/endpoints.js';
import { chooseSource } from '../../../aws/credentials/provider-chain.js';
import type { AwsContext } from '../../../aws/credentials/resolve.js';
import { retrieve } from '../../../aws/credentials/retrieve.js';
import { sessionCache } from '../../../aws/credentials/session-cache.js';
import type { AwsSettings } from '../../../aws/credentials/settings.js';
import { isExternal, stepsOf } from '../../../aws/credentials/source.js';
import { callerAccount } from '../../../aws/iam-client.js';
import { createPacer } from '../../../aws/pacing.js';
import { partitionOfRegion } from '../../../aws/partitions.js';
import { codeOf, IamKubeError } from '../../../core/error.js';
import { quote } from '../../../core/quote.js';
import { type AccountSource, type FleetAccount, failureIn } from './model.js';

export interface ProfileSelection {
  readonly profiles: readonly string[];
  /** Default: each profile's own. */
  readonly regions: readonly string[] | undefined;
  /** Runs `work` again after a login, if it needed one and one may start. */
  withLogin<T>(work: () => Promise<T>): Promise<T>;
}

/** Gets every profile's credentials before it returns, since that may need the terminal. */
export async function profileAccounts(
  settings: AwsSettings,
  selection: ProfileSelection,
): Promise<AccountSource> {
  const signedIn = await signInAll(settings, selection);
  const accountIds = new Map<string, string>();

  async function open(profile: string, signingIn: Promise<AwsContext>): Promise<FleetAccount> {
    try {
      const aws = await signingIn;
      const { account: id, partition } = await callerAccount(aws);
      const wanted = selection.regions ?? [aws.region ?? ''];
      const regions = wanted.filter((it) => partitionOfRegion(it)?.id === partition);
      if (regions.length === 0) {
        const message = `no region of its partition, ${partition}, is named; pass one in --regions`;
        throw new IamKubeError('region-missing', message);
      }
      accountIds.set(profile, id);
      const label = `profile ${quote(profile)} (${id})`;
      return { id, name: id, label, regions, identities: [{ signIn: { profile }, aws }] };
    } catch (error) {
      throw failureIn(`profile ${quote(profile)}`, error);
    }
  }

  return {
    accounts: [...signedIn].map((entry) => () => open(...entry)),
    // A profile that now leads to another account says nothing of the earlier one's clusters.
    statusOf: (signIn, accountId) =>
      'profile' in signIn && accountIds.get(signIn.profile) === accountId ? 'present' : 'unknown',
    notes: () => [],
    close() {},
  };
}

/** Profiles that need nobody sign in together, and then the others one at a time. All are settled. */
async function signInAll(
  settings: AwsSettings,
  { profiles, regions, withLogin }: ProfileSelection,
): Promise<Map<string, Promise<AwsContext>>> {
  const paced = createPacer();
  const configOf = (profile: string): AwsConfig => {
    const config = new AwsConfig({ ...settings, profile });
    // With no region, a role would be assumed at the global STS, which serves only one partition.
    const hasRegion = endpointParamsOf(config).region !== undefined;
    return hasRegion ? config : new AwsConfig({ ...settings, profile, region: regions?.[0] });
  };
  const unattended = async (profile: string): Promise<AwsContext | undefined> => {
    const config = configOf(profile);
    return mayPrompt(config) ? undefined : signIn(config);
  };
  const attempts = profiles.map((it) => [it, paced('sign-in', () => unattended(it))] as const);
  await Promise.allSettled(attempts.map(([, attempt]) => attempt));

  const signedIn = new Map<string, Promise<AwsContext>>();
  for (const [profile, attempt] of attempts) {
    const attended = (): Promise<AwsContext> => withLogin(async () => signIn(configOf(profile)));
    const result = attempt.then(
      (aws) => aws ?? attended(),
      (error: unknown) => (codeOf(error) === 'login-required' ? attended() : Promise.reject(error)),
    );
    signedIn.set(profile, result);
    await Promise.allSettled([result]);
  }
  return signedIn;
}

function mayPrompt(config: AwsConfig): boolean {
  return stepsOf(chooseSource(config)).some(
    (step) => step.kind === 'process' || (step.kind === 'role' && step.mfaSerial),
  );
}

/** Shares the token commands' sessions, so that one MFA code serves this command and kubectl. */
async function signIn(config: AwsConfig): Promise<AwsContext> {
  const { env, now = Date.now } = config.settings;
  const source = chooseSource(config);
  const store = isExternal(source) ? undefined : sessionCache(new CacheFolder(env, now), config);
  const credentials = await retrieve(config, source, store);
  return { ...endpointParamsOf(config), config, credentials: async () => credentials };
}
