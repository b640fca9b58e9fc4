import { Command, CommanderError } from 'commander';
import type { Env } from '../../core/env.js';
import type { OidcSettings } from '../../oidc-token/settings.js';
import { addFlags } from '../add-flags.js';
import { normalizeArguments } from '../arguments.js';
import { usageError } from '../failure.js';
import { GET_OIDC_TOKEN_FLAGS, type OidcFlags } from './flags.js';
import { oidcSettingsFrom } from './settings.js';

/** What `oidc get-token` would make of these arguments, asked of the real parser. It runs nothing. */
export function readOidcArguments(
  args: readonly string[],
  env: Env,
): { flags: OidcFlags; settings: OidcSettings } {
  const command = new Command().exitOverride().helpOption(false).showSuggestionAfterError(false);
  addFlags(command.configureOutput({ writeErr() {} }), GET_OIDC_TOKEN_FLAGS);
  try {
    command.parse(normalizeArguments(['get-token', ...args]).slice(1), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Only the flag is named, since its value may be a secret.
    const flag = /(?<=['\s])--[\w-]+/.exec(error.message)?.[0] ?? 'one of its arguments';
    throw usageError(`iamkube does not take ${flag} as it is given there`);
  }
  const flags = command.opts<OidcFlags>();
  return { flags, settings: oidcSettingsFrom(flags, env) };
}
