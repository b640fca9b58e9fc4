import type { Command } from 'commander';
import { AwsConfig } from '../../aws/credentials/config.js';
import { ssoLogout } from '../../aws/sso/logout.js';
import { chooseSsoSession } from '../../aws/sso/session.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { addFlags } from '../add-flags.js';
import { type AwsFlags, awsSettingsFrom } from '../aws-flags.js';
import { reportFailure } from '../failure.js';
import { addExamples } from '../flags.js';
import type { Io } from '../io.js';
import { LOGIN_AWS_FLAGS } from '../login/flags.js';

export function define(command: Command, io: Io): void {
  command
    .option('--sso-session <name>', 'end only this login (default: all of them)')
    .option('--profile <name>', 'take endpoints and the CA bundle from this AWS profile')
    .action((flags: AwsFlags) => logOut(flags, io));
  addFlags(command, LOGIN_AWS_FLAGS);
  addExamples(command, 'iamkube logout', 'iamkube logout --sso-session example');
}

async function logOut(flags: AwsFlags, io: Io): Promise<void> {
  const { ssoSession } = flags;
  const config = new AwsConfig(awsSettingsFrom(flags, io, 'sso'));
  const only = ssoSession === undefined ? undefined : chooseSsoSession(config, ssoSession);
  const { ended, kept } = await ssoLogout(config, only);

  for (const { name, fault } of ended) {
    if (fault === undefined) {
      io.out(`Logged out of ${printable(name)}\n`);
    } else {
      const message = `the login to ${name} is gone from this machine, but AWS was not told (${fault}); sign out in the access portal`;
      reportFailure(new IamKubeError('logout-incomplete', message), io);
    }
  }
  for (const name of kept) {
    io.err(
      `Kept the login to ${printable(name)}: an SSO endpoint is set here, and the config file does not name that portal. To end it, log out where no endpoint is set.\n`,
    );
  }
  if (ended.length + kept.length === 0) io.out('No SSO login was saved\n');
  io.out("Emptied iamkube's cache; any OIDC login under a --token-cache-dir stays\n");
}
