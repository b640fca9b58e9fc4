import type { Command } from 'commander';
import { AwsConfig } from '../../aws/credentials/config.js';
import { shellQuote } from '../../aws/credentials/shell-words.js';
import { addSession, sessionForPortal } from '../../aws/sso/add-session.js';
import { ssoLogin } from '../../aws/sso/login.js';
import { deviceLoginCommand } from '../../aws/sso/login-required.js';
import { chooseSsoSession } from '../../aws/sso/session.js';
import { printable } from '../../core/quote.js';
import { addFlags } from '../add-flags.js';
import { type AwsFlags, awsSettingsFrom } from '../aws-flags.js';
import { usageError } from '../failure.js';
import { addExamples, booleanFlag } from '../flags.js';
import type { Io } from '../io.js';
import { LOGIN_AWS_FLAGS } from '../login/flags.js';
import { showPrompt } from '../login/prompt.js';

interface Flags extends AwsFlags {
  startUrl?: string;
  ssoRegion?: string;
  useDeviceCode?: boolean;
  browser: boolean;
}

export function define(command: Command, io: Io): void {
  const deviceCode = 'approve the login on any device (default: over SSH, or with no browser)';
  command
    .option('--sso-session <name>', "the session (default: the profile's, or the only one)")
    .option('--profile <name>', 'log in to the session of this AWS profile')
    .option('--start-url <url>', 'your AWS access portal; adds a session to the config file')
    .option('--sso-region <region>', 'the region of that portal')
    .addOption(booleanFlag('--use-device-code', deviceCode))
    .option('--no-browser', 'print the URL, and do not open it')
    .action((flags: Flags) => logIn(flags, io));
  addFlags(command, LOGIN_AWS_FLAGS);
  addExamples(
    command,
    'iamkube login --start-url https://example.awsapps.com/start --sso-region eu-west-1',
    'iamkube login',
    'iamkube login --profile prod --use-device-code',
  );
}

async function logIn(flags: Flags, io: Io): Promise<void> {
  const { ssoSession: name, startUrl, ssoRegion: region, useDeviceCode } = flags;
  if (region !== undefined && startUrl === undefined) {
    throw usageError('--sso-region goes with --start-url; pass both or neither');
  }
  const config = new AwsConfig(awsSettingsFrom(flags, io, 'sso_oidc'));
  const session =
    startUrl === undefined
      ? chooseSsoSession(config, name)
      : sessionForPortal(config, { name, startUrl, region });

  const deviceLogin = deviceLoginCommand(session, startUrl !== undefined);
  await ssoLogin(config, session, {
    useDeviceCode,
    prompt: (prompt) => showPrompt(prompt, io, flags.browser, { deviceLogin }),
  });
  io.out(`Logged in to ${printable(session.startUrl)}\n`);

  // The session is added last, so that a mistyped URL or region leaves nothing behind.
  const path = startUrl === undefined ? undefined : await addSession(config, session);
  if (path === undefined) return;
  const next = `iamkube eks update-kubeconfig --all --sso-session ${shellQuote(session.name ?? '')} --regions ${session.region}`;
  io.out(`Added [sso-session ${session.name}] to ${printable(path)}\n`);
  io.err(`For a context for each of your clusters in ${session.region}, run:\n  ${next}\n`);
}
