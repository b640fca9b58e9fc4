// kube-apiserver's authentication flags, with its names and meanings, and a few of our own.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ChainOptions, OidcOptions, ServiceAccountOptions } from '../authn/options.js';
import { usageError } from './failure.js';
import { booleanFlag, duration, list, repeated } from './flags.js';

export interface AuthnFlags {
  clientCaFile?: string;
  anonymousAuth?: boolean;
  tokenAuthFile?: string;
  enableBootstrapTokenAuth?: boolean;
  serviceAccountIssuer?: string[];
  serviceAccountKeyFile?: string[];
  serviceAccountLookup?: boolean;
  apiAudiences?: string[];
  oidcIssuerUrl?: string;
  oidcClientId?: string;
  oidcCaFile?: string;
  oidcUsernameClaim?: string;
  oidcUsernamePrefix?: string;
  oidcGroupsClaim?: string;
  oidcGroupsPrefix?: string;
  oidcSigningAlgs?: string[];
  oidcRequiredClaim?: Record<string, string>;
  authenticationConfig?: string;
  authenticationTokenWebhookConfigFile?: string;
  authenticationTokenWebhookVersion?: 'v1' | 'v1beta1';
  authenticationTokenWebhookCacheTtl?: number;
  clusterTokenReview?: boolean;
  tokenCacheTtl?: number;
  jwksRefreshInterval?: number;
  clockSkew?: number;
}

/** These govern issuing. They are accepted and ignored, so that an API server's flags can be pasted. */
const ISSUING_FLAGS = [
  '--service-account-signing-key-file <file>',
  '--service-account-signing-endpoint <socket>',
  '--service-account-jwks-uri <url>',
  '--service-account-max-token-expiration <duration>',
  '--service-account-extend-token-expiration [true|false]',
];

/** Adds the flags of every method, for a command that authenticates requests. */
export function addAuthnFlags(command: Command): Command {
  const anonymous = 'let requests with no credential in as system:anonymous (default: false)';
  command
    .option('--client-ca-file <file>', 'CAs that sign client certificates')
    .addOption(booleanFlag('--anonymous-auth', anonymous));
  return addTokenFlags(command);
}

/** Adds the flags of the bearer token methods only. */
export function addTokenFlags(command: Command): Command {
  for (const flags of ISSUING_FLAGS) command.addOption(new Option(flags).hideHelp());
  return command
    .option('--token-auth-file <file>', 'CSV of static tokens: token,user,uid,"groups"')
    .addOption(booleanFlag('--enable-bootstrap-token-auth', 'accept bootstrap tokens'))
    .option('--service-account-issuer <issuer>', 'accept its ServiceAccount tokens', repeated)
    .option(
      '--service-account-key-file <file>',
      "PEM keys that verify ServiceAccount tokens (default: the cluster's JWKS)",
      repeated,
    )
    .addOption(
      booleanFlag('--service-account-lookup', "check a legacy token's Secret (default: true)"),
    )
    .option('--api-audiences <list>', 'audiences to accept (default: the issuers above)', list)
    .option('--oidc-issuer-url <url>', 'accept ID tokens from this issuer')
    .option('--oidc-client-id <id>', 'the audience of ID tokens')
    .option('--oidc-ca-file <file>', "CAs of the issuer's TLS certificate")
    .option('--oidc-username-claim <claim>', 'claim that holds the username (default: sub)')
    .option('--oidc-username-prefix <prefix>', 'put before usernames; - for none')
    .option('--oidc-groups-claim <claim>', 'claim that holds the groups')
    .option('--oidc-groups-prefix <prefix>', 'put before groups')
    .option('--oidc-signing-algs <list>', 'algorithms to accept (default: RS256)', list)
    .option('--oidc-required-claim <claim=value>', 'claim that ID tokens must have', claimPair)
    .option('--authentication-config <file>', 'AuthenticationConfiguration, in place of --oidc-*')
    .option('--authentication-token-webhook-config-file <file>', 'kubeconfig of a token webhook')
    .addOption(
      new Option(
        '--authentication-token-webhook-version <version>',
        'TokenReview version to send (default: v1beta1)',
      ).choices(['v1', 'v1beta1']),
    )
    .option(
      '--authentication-token-webhook-cache-ttl <duration>',
      "how long to reuse the webhook's answers (default: 2m)",
      duration,
    )
    .addOption(booleanFlag('--cluster-token-review', "last, ask the cluster's TokenReview API"))
    .option('--token-cache-ttl <duration>', 'reuse of an accepted token (default: 10s)', duration)
    .option('--jwks-refresh-interval <duration>', 'between key fetches (default: 5m)', duration)
    .option(
      '--clock-skew <duration>',
      "how far a JWT's times may be off (default: 1m, but 0 for an ID token's expiry)",
      duration,
    );
}

/** The caller adds `cluster` if `needsCluster` says so, and `env`, `logger` and the like. */
export function chainOptionsFrom(flags: AuthnFlags): ChainOptions {
  const configFile = flags.authenticationTokenWebhookConfigFile;
  const version = flags.authenticationTokenWebhookVersion;
  const cacheTtlMs = flags.authenticationTokenWebhookCacheTtl;
  return {
    clientCaFile: flags.clientCaFile,
    tokenAuthFile: flags.tokenAuthFile,
    serviceAccounts: serviceAccountsFrom(flags),
    bootstrapTokens: flags.enableBootstrapTokenAuth,
    oidc: oidcFrom(flags),
    authenticationConfigFile: flags.authenticationConfig,
    webhook: configFile ? { configFile, version, cacheTtlMs } : undefined,
    clusterTokenReview: flags.clusterTokenReview,
    anonymous: flags.anonymousAuth,
    apiAudiences: flags.apiAudiences,
    tokenCacheTtlMs: flags.tokenCacheTtl,
    jwksRefreshMs: flags.jwksRefreshInterval,
    clockSkewMs: flags.clockSkew,
  };
}

export function needsCluster(options: ChainOptions): boolean {
  return Boolean(options.serviceAccounts || options.bootstrapTokens || options.clusterTokenReview);
}

/** Whether the flags turn on any bearer token method. */
export function hasTokenMethod(options: ChainOptions): boolean {
  const { tokenAuthFile, oidc, authenticationConfigFile, webhook } = options;
  return (
    needsCluster(options) || Boolean(tokenAuthFile || oidc || authenticationConfigFile || webhook)
  );
}

function serviceAccountsFrom(flags: AuthnFlags): ServiceAccountOptions | undefined {
  const { serviceAccountIssuer: issuers, serviceAccountKeyFile: keyFiles } = flags;
  if (!issuers && !keyFiles) return undefined;
  return { issuers: issuers ?? [], keyFiles, lookup: flags.serviceAccountLookup };
}

function oidcFrom(flags: AuthnFlags): OidcOptions | undefined {
  if (!Object.entries(flags).some(([name, value]) => name.startsWith('oidc') && value)) {
    return undefined;
  }
  if (!flags.oidcIssuerUrl || !flags.oidcClientId) {
    throw usageError('any --oidc-* flag needs both --oidc-issuer-url and --oidc-client-id');
  }
  return {
    issuerUrl: flags.oidcIssuerUrl,
    clientId: flags.oidcClientId,
    caFile: flags.oidcCaFile,
    usernameClaim: flags.oidcUsernameClaim,
    usernamePrefix: flags.oidcUsernamePrefix,
    groupsClaim: flags.oidcGroupsClaim,
    groupsPrefix: flags.oidcGroupsPrefix,
    signingAlgs: flags.oidcSigningAlgs,
    requiredClaims: flags.oidcRequiredClaim,
  };
}

/** As in kube-apiserver, a comma is part of the value, and spaces around both halves are dropped. */
function claimPair(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Expected claim=value.');
  return { ...earlier, [text.slice(0, at).trim()]: text.slice(at + 1).trim() };
}
