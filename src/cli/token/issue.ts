// What `token` and `eks get-token` have in common.
import { FILE_VARIABLES } from '../../aws/credentials/environment.js';
import type { AwsSettings } from '../../aws/credentials/settings.js';
import { shellAssignments, shellQuote } from '../../aws/credentials/shell-words.js';
import { GO_MAX_TOKEN_BYTES } from '../../aws-token/format.js';
import { cachedToken, type PluginToken } from '../../aws-token/issue/cached.js';
import { readExecInfo } from '../../aws-token/issue/exec-credential.js';
import type { IssuedToken } from '../../aws-token/issue/issue.js';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { mfaPrompt } from '../ask.js';
import { AWS_FLAGS, type AwsFlags } from '../aws-flags.js';
import { usageError, warn } from '../failure.js';
import type { Flag } from '../flag-table.js';
import type { Io } from '../io.js';
import { withLogin } from '../login/with-login.js';

export interface SharedFlags extends AwsFlags {
  ssoAccountId?: string;
  ssoRoleName?: string;
  externalId?: string;
  sessionName?: string;
  forwardSessionName?: boolean;
  cache?: boolean;
}

// biome-ignore format: a table
export const SHARED_FLAGS: readonly Flag[] = [
  ...AWS_FLAGS,
  { spec: '--sso-session <name>', description: 'sign with a role of this Identity Center login, with no profile' },
  { spec: '--sso-account-id <id>', description: 'the account of that role' },
  { spec: '--sso-role-name <name>', description: 'the name of that role' },
  { spec: '-e, --external-id <id>', description: 'external ID for the role' },
  { spec: '-s, --session-name <name>', description: 'session name for the role' },
  { spec: '--forward-session-name [true|false]', description: "name the role's session after the caller's own" },
  { spec: '--cache [true|false]', description: 'also cache for credential_process, container and instance credentials' },
  { spec: '--no-cache', description: 'read and write no cache' },
];

export interface TokenRequest {
  clusterId: string;
  roleArn: string | undefined;
  defaultSessionName?: string;
  flags: SharedFlags;
}

/** Gets a token, and prints any warning about it. `bare` says that its expiry will not be printed. */
export async function issueFor(request: TokenRequest, io: Io, bare: boolean): Promise<IssuedToken> {
  const { clusterId, flags } = request;
  const settings = { ...settingsOf(request, io.env), ...mfaPrompt(io) };
  const mode = flags.cache === undefined ? 'safe' : flags.cache ? 'all' : 'off';
  const issue = (): Promise<PluginToken> => cachedToken(clusterId, settings, mode, bare);
  const issued = await withLogin(issue, settings, io).catch((error: unknown) => {
    const needsCode = error instanceof IamKubeError && error.code === 'mfa-required';
    throw needsCode ? withCommandToRun(error, request, io) : error;
  });

  const { length } = issued.token;
  const tooLong =
    length > GO_MAX_TOKEN_BYTES &&
    `the token is ${length} bytes; aws-iam-authenticator 0.7.18 refuses those over ${GO_MAX_TOKEN_BYTES}`;
  for (const warning of [issued.warning, tooLong, readExecInfo(io.env).warning]) {
    if (warning) warn(io, warning);
  }
  return issued;
}

export function settingsOf(
  { roleArn, defaultSessionName, flags }: TokenRequest,
  env: Env,
): AwsSettings {
  const { profile, region, caBundle, externalId, sessionName, forwardSessionName } = flags;
  if (sessionName && forwardSessionName) {
    throw usageError('pass --session-name or --forward-session-name, not both');
  }
  const session = {
    externalId,
    sessionName: sessionName || defaultSessionName,
    forwardSessionName,
  };
  const roles = roleArn ? [{ roleArn, ...session }] : [];
  return { env, profile, region, caBundle, sso: ssoRoleOf(flags), roles };
}

function ssoRoleOf(flags: SharedFlags): AwsSettings['sso'] {
  const { ssoSession: sessionName, ssoAccountId: accountId, ssoRoleName: roleName } = flags;
  if (sessionName && accountId && roleName) return { sessionName, accountId, roleName };
  if ((sessionName ?? accountId ?? roleName) === undefined) return undefined;
  // An unset shell variable must not leave the caller signing as someone else.
  throw usageError('pass all of --sso-session, --sso-account-id and --sso-role-name, or none');
}

/** A kubeconfig often sets the profile in `env`, where the user's shell would not have it. */
function withCommandToRun(
  error: IamKubeError,
  { clusterId, flags }: TokenRequest,
  io: Io,
): IamKubeError {
  const variables = shellAssignments(io.env, [
    ...FILE_VARIABLES,
    'AWS_PROFILE',
    'AWS_DEFAULT_PROFILE',
  ]);
  const words = ['iamkube', 'token', '-i', clusterId];
  if (flags.profile) words.push('--profile', flags.profile);
  if (flags.region) words.push('--region', flags.region);
  if (flags.caBundle) words.push('--ca-bundle', flags.caBundle);
  // A code given elsewhere helps only a call that reads the cache.
  const cached = error.details?.cached;
  if (flags.cache || !cached) words.push('--cache');
  const command = [...variables, ...words.map(shellQuote)].join(' ');
  const fix = `${cached ? '' : 'add --cache to this call, and '}run \`${command}\` in one`;
  return new IamKubeError('mfa-required', `${error.message}; ${fix}`);
}
