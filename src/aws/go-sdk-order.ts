// aws-iam-authenticator and Terraform's AWS provider find credentials with the Go SDK, which ranks
// their sources otherwise than the AWS CLI and iamkube do. This follows resolveCredentialChain in
// aws-sdk-go-v2/config.
import { type Env, IS_WINDOWS } from '../core/env.js';
import { IamKubeError } from '../core/error.js';
import { quote } from '../core/quote.js';
import { AwsConfig } from './credentials/config.js';
import type { InputFiles } from './credentials/input-files.js';
import { chooseSource } from './credentials/provider-chain.js';
import type { AwsSettings } from './credentials/settings.js';
import { commandWords } from './credentials/shell-words.js';
import { type CredentialSource, stepsOf } from './credentials/source.js';
import { goProfile } from './go-sdk-files.js';

/** Words for one step to an identity, then whatever else tells it apart but may not be shown. */
type IdentityStep = readonly [string, unknown?];

const named = (session: string | undefined): string => (session ? ` as ${quote(session)}` : '');
// biome-ignore format: a table
const STEP = {
  keys: (id = ''): IdentityStep => [`the key ${quote(id)}`],
  role: (arn: string, session?: string): IdentityStep => [`the role ${quote(arn)}${named(session)}`],
  webIdentity: (arn = '', session?: string): IdentityStep => [`a web identity for ${quote(arn)}${named(session)}`],
  sso: (account = '', role = ''): IdentityStep => [`SSO role ${quote(role)} in account ${quote(account)}`],
  login: (session: string): IdentityStep => [`the console login of ${quote(session)}`],
  process: (command: readonly string[] = []): IdentityStep => [`credential_process ${quote([command[0], ...command.slice(1).fill('…')].join(' '))}`, command],
  shell: (): IdentityStep => ['credential_process, expanded by a shell'],
  container: (): IdentityStep => ["the container's role"],
  instance: (): IdentityStep => ["the instance's role"],
};

/** How the two would differ in this environment, or undefined if they find the same identity. */
export function goSdkDifference(env: Env, files: InputFiles): string | undefined {
  try {
    const found = differingIdentities({ env }, files);
    return found && `it signs in with ${found.theirs}; iamkube would use ${found.ours}`;
  } catch (error) {
    if (!(error instanceof IamKubeError)) throw error;
    return `its identity cannot be checked: ${error.message}`;
  }
}

/**
 * Each identity in words, or undefined if they are the same. It calls nothing. `metadataUrl` is
 * where the AWS provider alone would ask for the instance's role.
 */
export function differingIdentities(
  settings: AwsSettings,
  files: InputFiles,
  metadataUrl?: string,
): { ours: string; theirs: string } | undefined {
  // Both orders end at the instance, whether or not it may be asked.
  const env = { ...settings.env, AWS_EC2_METADATA_DISABLED: undefined };
  const config = new AwsConfig({ ...settings, env }, files);
  const ours = stepsOf(chooseSource(config)).map(describe);
  const theirs = goSteps(config);
  if (metadataUrl && !settings.env.AWS_EC2_METADATA_SERVICE_ENDPOINT) {
    if (theirs[0]?.[0] === STEP.instance()[0]) theirs[0] = ['the role at AWS_METADATA_URL'];
  }
  if (JSON.stringify(ours) === JSON.stringify(theirs)) return undefined;
  const words = (steps: IdentityStep[]): string => steps.map(([text]) => text).join(', then ');
  return { ours: words(ours), theirs: words(theirs) };
}

function describe(source: CredentialSource): IdentityStep {
  switch (source.kind) {
    case 'keys':
      return STEP.keys(source.credentials.accessKeyId);
    case 'role':
      return STEP.role(source.role.roleArn, source.role.sessionName);
    case 'web-identity':
      return STEP.webIdentity(source.role.roleArn, source.role.sessionName);
    case 'sso':
      return STEP.sso(source.accountId, source.roleName);
    case 'login':
      return STEP.login(source.session);
    case 'process':
      return STEP.process(source.command);
    default:
      return source.kind === 'container' ? STEP.container() : STEP.instance();
  }
}

function goSteps(config: AwsConfig): IdentityStep[] {
  const { env, profile } = config.settings;
  if (!profile && envKeyId(env)) return [STEP.keys(envKeyId(env))];
  if (!profile && env.AWS_WEB_IDENTITY_TOKEN_FILE) {
    return [STEP.webIdentity(env.AWS_ROLE_ARN, env.AWS_ROLE_SESSION_NAME)];
  }
  return goProfileSteps(config, config.profile.name, []);
}

function envKeyId(env: Env): string | undefined {
  const hasSecret = env.AWS_SECRET_ACCESS_KEY || env.AWS_SECRET_KEY;
  return hasSecret && (env.AWS_ACCESS_KEY_ID || env.AWS_ACCESS_KEY);
}

/** `path` holds the profiles that led here. */
function goProfileSteps(config: AwsConfig, name: string, path: string[]): IdentityStep[] {
  const { env } = config.settings;
  const keys = goProfile(config, name);
  // A profile that is met again gives its own credentials, without its role.
  const roleArn = path.includes(name) ? undefined : keys.get('role_arn');
  const session = keys.get('role_session_name');
  const role = roleArn ? [STEP.role(roleArn, session)] : [];
  const sourceProfile = roleArn && keys.get('source_profile');
  const keyId = keys.get('aws_access_key_id');
  const source = keys.get('credential_source');
  const login = keys.get('login_session');
  const command = keys.get('credential_process');

  if (sourceProfile && !(keyId && path.length > 0)) {
    return [...goProfileSteps(config, sourceProfile, [...path, name]), ...role];
  }
  if (keyId) return [STEP.keys(keyId), ...role];
  if (source === 'Environment') return [STEP.keys(envKeyId(env)), ...role];
  if (source) return [source === 'EcsContainer' ? STEP.container() : STEP.instance(), ...role];
  if (keys.get('web_identity_token_file')) return [STEP.webIdentity(roleArn, session)];
  if (
    ['session', 'start_url', 'region', 'account_id', 'role_name'].some((it) =>
      keys.get(`sso_${it}`),
    )
  ) {
    return [STEP.sso(keys.get('sso_account_id'), keys.get('sso_role_name')), ...role];
  }
  if (login) return [STEP.login(login), ...role];
  if (command)
    return [needsShell(command) ? STEP.shell() : STEP.process(commandWords(command)), ...role];
  const container =
    env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI;
  return [container ? STEP.container() : STEP.instance(), ...role];
}

/** Go hands the command to `sh -c`, where the AWS CLI only splits it into words. */
function needsShell(command: string): boolean {
  // On Windows the shell is cmd.exe, where these are the characters with a meaning.
  if (IS_WINDOWS) return /[%^|&<>]/.test(command) || !commandWords(command)?.length;
  const unquoted = command.replace(/\\.|'[^']*'|"[^"$`\\]*"/g, 'x');
  return /[$`|&;<>()*?]|(^|\s)~/.test(unquoted) || !commandWords(command)?.length;
}
