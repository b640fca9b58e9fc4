// Checks kubelogin's flags, and reads their lists as its parser does.
import { join } from 'node:path';
import { type Env, homeOf } from '../../core/env.js';
import { quote } from '../../core/quote.js';
import type { GrantSettings, OidcSettings } from '../../oidc-token/settings.js';
import { usageError } from '../failure.js';
import { CLIENT_SECRET_VARIABLE, type OidcFlags } from './flags.js';

const DEFAULT_ADDRESSES = ['127.0.0.1:8000', '127.0.0.1:18000'];
const ADDRESS = /^(?:localhost|(127(?:\.\d{1,3}){3})|\[(::1)\]):(\d{1,5})$/;
const MAX_TIMEOUT_SECONDS = 86_400;
/** These tie the answer to this login, or decide how it comes back. */
const OWN_PARAMETERS =
  /^(state|nonce|code_challenge(_method)?|redirect_uri|client_id|response_type)$/;

export function oidcSettingsFrom(flags: OidcFlags, env: Env): OidcSettings {
  const { oidcIssuerUrl: issuerUrl, oidcClientId: clientId, tokenCacheDir } = flags;
  if (!issuerUrl || !clientId) throw usageError('pass --oidc-issuer-url and --oidc-client-id');
  if (!isPlainHttpsUrl(issuerUrl)) {
    throw usageError('--oidc-issuer-url must be an https URL with no query, fragment or password');
  }
  const authParams = pairs('--oidc-auth-request-extra-params', flags.oidcAuthRequestExtraParams);
  const own = Object.keys(authParams).find((name) => OWN_PARAMETERS.test(name));
  if (own) throw usageError(`--oidc-auth-request-extra-params cannot set ${own}`);
  const headers = pairs('--oidc-request-header', flags.oidcRequestHeader, (name) =>
    name.toLowerCase(),
  );
  if (
    Object.entries(headers).some(([name, value]) => !/^[\w.-]+$/.test(name) || /[^ -~]/.test(value))
  ) {
    throw usageError('--oidc-request-header holds a character that a header cannot');
  }
  const scopes = items('--oidc-extra-scope', flags.oidcExtraScope).flatMap((it) => it.split(' '));
  const expand = (path: string): string =>
    path[0] === '~' ? join(homeOf(env), path.slice(1)) : path;
  return {
    env,
    issuerUrl,
    clientId,
    clientSecret: clientSecretOf(flags, env),
    scopes: [...new Set(['openid', ...scopes])].filter(Boolean).sort(),
    useAccessToken: flags.oidcUseAccessToken ?? false,
    headers,
    authParams,
    tls: {
      caFiles: (flags.certificateAuthority ?? []).map(expand),
      caData: flags.certificateAuthorityData ?? [],
      insecureSkipVerify: flags.insecureSkipTlsVerify ?? false,
    },
    isCached: flags.tokenCacheStorage !== 'none',
    // kubelogin's own files may be in the folder itself.
    cacheDir: tokenCacheDir ? join(expand(tokenCacheDir), 'iamkube') : undefined,
    grant: grantFrom(flags),
  };
}

/** The variable counts only on request, or an exported one would go to every context's issuer. */
function clientSecretOf(flags: OidcFlags, env: Env): string | undefined {
  if (!flags.oidcClientSecretFromEnv) return flags.oidcClientSecret || undefined;
  if (flags.oidcClientSecret) {
    throw usageError('pass only one of --oidc-client-secret and --oidc-client-secret-from-env');
  }
  const secret = env[CLIENT_SECRET_VARIABLE];
  if (!secret)
    throw usageError(`--oidc-client-secret-from-env needs ${CLIENT_SECRET_VARIABLE} to be set`);
  return secret;
}

function grantFrom(flags: OidcFlags): GrantSettings {
  const { grantType: type = 'auto', authenticationTimeoutSec: seconds = '180' } = flags;
  if (flags.username || flags.password) {
    throw usageError('iamkube has no password grant, which --username and --password are for');
  }
  if (flags.localServerCert || flags.localServerKey) {
    throw usageError(
      'the browser comes back by plain HTTP on loopback, so iamkube takes no --local-server-cert',
    );
  }
  const redirectUrl = flags.oidcRedirectUrl || undefined;
  const nextUrl = flags.openUrlAfterAuthentication || undefined;
  if (!/^[1-9]\d*$/.test(seconds) || Number(seconds) > MAX_TIMEOUT_SECONDS) {
    throw usageError(
      `--authentication-timeout-sec takes a number from 1 to ${MAX_TIMEOUT_SECONDS}`,
    );
  }
  if (type === 'authcode-keyboard') {
    if (!redirectUrl) throw usageError('--grant-type=authcode-keyboard needs --oidc-redirect-url');
  } else if (redirectUrl && !isWebUrl(redirectUrl)) {
    throw usageError('--oidc-redirect-url must be an http or https URL');
  }
  if (nextUrl && !isWebUrl(nextUrl)) {
    throw usageError('--open-url-after-authentication must be an http or https URL');
  }
  const listed = items('--listen-address', flags.listenAddress);
  return {
    type,
    usePkce: flags.oidcUsePkce || flags.oidcPkceMethod !== 'no',
    addresses: (listed.length > 0 ? listed : DEFAULT_ADDRESSES).map(addressOf),
    redirectUrl,
    nextUrl,
    timeoutMs: Number(seconds) * 1000,
  };
}

function addressOf(text: string): GrantSettings['addresses'][number] {
  const [, v4, v6, port] = ADDRESS.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host: v4 ?? v6 ?? '127.0.0.1', port: Number(port) };
  throw usageError(
    `--listen-address takes a loopback address such as 127.0.0.1:8000, not ${quote(text)}`,
  );
}

/** With no query, fragment or password. */
export function isPlainHttpsUrl(text: string): boolean {
  return /^https:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/.test(text) && URL.canParse(text);
}

function isWebUrl(text: string): boolean {
  return /^https?:\/\//.test(text) && URL.canParse(text);
}

/** kubelogin reads a list as CSV. Quotes are refused, so that no list is read in two ways. */
function items(flag: string, values: readonly string[] = []): string[] {
  if (values.some((value) => value.includes('"'))) {
    throw usageError(`${flag} takes no quotes; give the flag once for each value`);
  }
  return values.flatMap((value) => value.split(',')).filter(Boolean);
}

/** A value with a single `=` is one pair, commas and all. No message shows it: it may be a secret. */
function pairs(
  flag: string,
  values: readonly string[] = [],
  normalize = (name: string): string => name,
): Record<string, string> {
  const found = new Map<string, string>();
  const isSingle = (value: string): boolean => /^[^="]*=[^=]*$/.test(value) && !value.endsWith('"');
  for (const pair of values.flatMap((value) => (isSingle(value) ? value : items(flag, [value])))) {
    const equals = pair.indexOf('=');
    if (equals < 1) throw usageError(`${flag} takes NAME=VALUE`);
    const [name, value] = [normalize(pair.slice(0, equals)), pair.slice(equals + 1)];
    if ((found.get(name) ?? value) !== value) throw usageError(`${flag} sets ${quote(name)} twice`);
    found.set(name, value);
  }
  return Object.fromEntries([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
}
