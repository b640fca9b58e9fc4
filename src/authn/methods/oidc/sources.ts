// Keeps the issuers in step with the `--oidc-*` options or the AuthenticationConfiguration.
import { parseCertificates, retainCertificates } from '../../../pki/pem.js';
import type { RemoteKeys } from '../../jwt/remote-keys.js';
import type { ChainOptions } from '../../options.js';
import { followGrants, type Runtime } from '../../runtime.js';
import type { AuthenticationConfig } from './from-config.js';
import { rulesFromOptions } from './from-options.js';
import { issuerKeys } from './id-token.js';
import type { IssuerRules } from './rules.js';

/** The configured issuers, each with its signing keys, and the paths open to anonymous requests. */
export class OidcSources {
  issuers = new Map<string, { readonly rules: IssuerRules; readonly keys: RemoteKeys }>();
  #anonymous: AuthenticationConfig['anonymous'];

  /** Undefined unless the config file has `anonymous`. */
  allowsAnonymous(path: string): boolean | undefined {
    const { enabled, paths = [] } = this.#anonymous ?? {};
    return enabled && (paths.length === 0 || paths.includes(path));
  }

  /** An issuer whose address is unchanged keeps its keys, so that an edit works while it is down. */
  use({ issuers, anonymous }: AuthenticationConfig, runtime: Runtime): void {
    const before = this.issuers;
    this.#anonymous = anonymous;
    this.issuers = new Map();
    for (const rules of issuers) {
      const { url, discoveryUrl, ca } = rules.address;
      const old = before.get(url);
      const same =
        old && old.rules.address.discoveryUrl === discoveryUrl && old.rules.address.ca === ca;
      if (same) before.delete(url);
      this.issuers.set(url, { rules, keys: same ? old.keys : issuerKeys(rules.address, runtime) });
    }
    for (const { keys } of before.values()) keys.stop();
  }
}

/** Undefined if the options name no issuer and no config file. */
export async function followOidcSources(
  options: ChainOptions,
  runtime: Runtime,
): Promise<OidcSources | undefined> {
  const { oidc, authenticationConfigFile, serviceAccounts } = options;
  const sources = new OidcSources();
  const use = (config: AuthenticationConfig): void => sources.use(config, runtime);
  runtime.onClose(() => use({ issuers: [] }));

  if (authenticationConfigFile) {
    // The CEL library is large, so it loads only when it is needed.
    const { followConfigFile } = await import('./config-file.js');
    followConfigFile(authenticationConfigFile, options, runtime, use);
    return sources;
  }
  if (!oidc) return undefined;
  const rules = rulesFromOptions(oidc, serviceAccounts?.issuers ?? []);
  const { caFile } = oidc;
  if (caFile) {
    followGrants('oidc-ca-file', caFile, runtime, {
      parse: (text) => parseCertificates(text, caFile, runtime.warnOfPemBlock),
      whileBroken: retainCertificates,
      onChange(cas) {
        // Given an empty `ca`, Node would trust its own roots.
        const address = { ...rules.address, ca: cas.join('') };
        use({ issuers: cas.length > 0 ? [{ ...rules, address }] : [] });
      },
    });
  } else use({ issuers: [rules] });
  return sources;
}
