// Trust: whoever can write the AuthenticationConfiguration decides who signs in. While it is broken,
// empty or gone, only the issuers, audiences and anonymous paths that its text still names apply.

import { IamKubeError } from '../../../core/error.js';
import type { ChainOptions } from '../../options.js';
import { followGrants, type Runtime } from '../../runtime.js';
import {
  type AuthenticationConfig,
  MAX_CONFIG_BYTES,
  parseAuthenticationConfig,
} from './from-config.js';

/** Calls `use` with the config in force, now and after each change. */
export function followConfigFile(
  path: string,
  { anonymous, serviceAccounts }: ChainOptions,
  runtime: Runtime,
  use: (config: AuthenticationConfig) => void,
): void {
  followGrants('authentication-config', path, runtime, {
    maxBytes: MAX_CONFIG_BYTES,
    parse(text) {
      const config = parseAuthenticationConfig(text, path, serviceAccounts?.issuers ?? []);
      if (!config.anonymous || anonymous === undefined) return config;
      const message = `${path}: has "anonymous", so --anonymous-auth may not be set`;
      throw new IamKubeError('usage', message);
    },
    whileBroken: stillNamed,
    onChange: use,
  });
}

function stillNamed(config: AuthenticationConfig, text: string): AuthenticationConfig {
  const words = wordsOf(text.replace(/(^|\s)#.*/g, ''));
  const isNamed = (value: string): boolean => words.includes(wordsOf(value));
  const issuers = config.issuers
    .map((issuer) => ({ ...issuer, audiences: issuer.audiences.filter(isNamed) }))
    .filter(({ address, audiences }) => isNamed(address.url) && audiences.length > 0);
  if (!config.anonymous) return { issuers };

  const paths = config.anonymous.paths.filter(isNamed);
  // No paths means every path, so a list that is emptied, or newly begun, turns anonymous off.
  const hasConditions = config.anonymous.paths.length > 0 || /\b(conditions|path)\b/.test(words);
  const isOn = config.anonymous.enabled && / enabled ?: ?true /.test(words);
  return { issuers, anonymous: { enabled: isOn && (paths.length > 0 || !hasConditions), paths } };
}

/** Puts one space in place of YAML's and JSON's punctuation, and at both ends. */
function wordsOf(text: string): string {
  return ` ${text} `.replace(/[\s"',[\]{}]+/g, ' ');
}
