// Turns flags into the options of authn/chain.ts, for the commands that authenticate requests.
import type { Command } from 'commander';
import { type Chain, createChain } from '../authn/chain.js';
import { type AwsIamService, startAwsIam } from '../authn/methods/aws-iam/service.js';
import { type AwsIamSettings, awsIamSettings } from '../authn/methods/aws-iam/settings.js';
import type { ChainOptions } from '../authn/options.js';
import { type Revocations, watchRevocations } from '../authn/revocation/revocations.js';
import { ec2Resolver } from '../aws/ec2-resolver.js';
import type { Parts } from '../core/parts.js';
import type { RunningBackend } from '../mapping/backends/backend.js';
import { readConfigFile } from '../mapping/backends/mounted-file.js';
import { type AuthnFlags, addAuthnFlags, chainOptionsFrom } from './authn-flags.js';
import { booleanFlag } from './flags.js';
import type { Io } from './io.js';
import { type RevocationFlags, revocationOptionsOf } from './revocation-flags.js';

export const LENIENT_MAPPINGS_HELP =
  'let entries match that aws-iam-authenticator ignores, such as a role ARN with a path';

export interface ChainFlags extends AuthnFlags, RevocationFlags {
  awsConfig?: string;
  awsSsoRoleMatch?: boolean;
  awsLenientMappings?: boolean;
  stsEndpoint?: string;
  stsCacheTtl?: number;
}

type Dependencies = Pick<ChainOptions, 'cluster' | 'logger' | 'sources'> & Pick<Io, 'env'>;

interface StartedChain {
  readonly chain: Chain;
  readonly revocations: Revocations | undefined;
  /** The mapping backends of the AWS method. */
  backends(): readonly RunningBackend[];
  /** What the AWS method has yet to load. */
  waitingFor(): readonly string[];
}

/** kube-apiserver's methods, and AWS IAM as one more among them. */
export function addMethodFlags(command: Command): Command {
  return addAuthnFlags(command)
    .option('--aws-config <file>', 'accept AWS IAM tokens, by an aws-iam-authenticator config file')
    .addOption(booleanFlag('--aws-sso-role-match', "that tool's SSORoleMatch feature gate"))
    .addOption(booleanFlag('--aws-lenient-mappings', LENIENT_MAPPINGS_HELP))
    .option('--sts-endpoint <url>', 'connect here for STS: a VPC endpoint or the sandbox');
}

/** What it starts belongs to `parts`. */
export async function startChain(
  flags: ChainFlags,
  dependencies: Dependencies,
  parts: Parts,
): Promise<StartedChain> {
  const options = { ...chainOptionsFrom(flags), ...dependencies };
  const { awsConfig, awsSsoRoleMatch: ssoRoleMatch, awsLenientMappings: lenientMappings } = flags;
  const config = awsConfig ? readConfigFile(awsConfig) : undefined;
  const settings = config && awsIamSettings(config, { ssoRoleMatch, lenientMappings });
  const revocations = await startRevocations(flags, settings, dependencies, parts);
  const aws = settings && (await startAws(flags, settings, dependencies));
  const authenticators = aws && [aws];
  const chain = parts.own(await createChain({ ...options, authenticators, revocations }));
  const backends = (): readonly RunningBackend[] => aws?.backends() ?? [];
  return { chain, revocations, backends, waitingFor: () => aws?.waitingFor() ?? [] };
}

export async function startRevocations(
  flags: RevocationFlags,
  aws: AwsIamSettings | undefined,
  dependencies: Dependencies,
  parts: Parts,
): Promise<Revocations | undefined> {
  const lists = revocationOptionsOf(flags);
  const scrubbedAccounts = aws?.restrictions.scrubbedAccounts ?? new Set<string>();
  return (
    lists && parts.own(await watchRevocations({ ...lists, ...dependencies, scrubbedAccounts }))
  );
}

function startAws(
  flags: ChainFlags,
  settings: AwsIamSettings,
  dependencies: Dependencies,
): Promise<AwsIamService> {
  return startAwsIam(settings, {
    ...dependencies,
    stsEndpoint: flags.stsEndpoint,
    cacheTtlMs: flags.stsCacheTtl,
    resolvePrivateDns: ec2Resolver(settings.ec2, dependencies.env),
  });
}
