// `iamkube oidc get-token`. kubectl runs it before every command, so a fresh token loads nothing more.
import { execCredential, readExecInfo } from '../../aws-token/issue/exec-credential.js';
import { LoginStore } from '../../oidc-token/store.js';
import { warn } from '../failure.js';
import type { Io } from '../io.js';
import type { OidcFlags } from './flags.js';
import { oidcSettingsFrom } from './settings.js';

export async function printOidcToken(flags: OidcFlags, io: Io): Promise<void> {
  const settings = oidcSettingsFrom(flags, io.env);
  const fresh = flags.forceRefresh ? undefined : new LoginStore(settings).readFresh();
  const login = fresh ?? (await (await import('./renew.js')).renew(settings, flags, io));
  const { apiVersion, warning } = readExecInfo(io.env);
  if (warning) warn(io, warning);
  // A client that keeps running comes back when the token is due, while it is still good.
  const issued = {
    token: login.token,
    expiration: new Date(Math.ceil(login.renewAtMs / 1000) * 1000),
  };
  io.out(`${JSON.stringify(execCredential(issued, apiVersion))}\n`);
}
