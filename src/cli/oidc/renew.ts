// Gets a token when the saved one is due: by its refresh token, or else by a login on the spot.
import { mayLogIn, oneLogin } from '../../aws/credentials/one-login.js';
import { hexDigest } from '../../aws/hash.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { refresh } from '../../oidc-token/refresh.js';
import type { OidcSettings } from '../../oidc-token/settings.js';
import { LoginStore, type SavedLogin } from '../../oidc-token/store.js';
import { warn } from '../failure.js';
import type { Io } from '../io.js';
import { hasTerminal } from '../login/has-terminal.js';
import type { OidcFlags } from './flags.js';
import { logInHere } from './person.js';

export async function renew(settings: OidcSettings, flags: OidcFlags, io: Io): Promise<SavedLogin> {
  const store = new LoginStore(settings);
  const stale = store.read()?.token;
  const refreshed = await refresh(settings, store, flags.forceRefresh ?? false);
  if (refreshed.login) {
    if (refreshed.warning) warn(io, refreshed.warning);
    return refreshed.login;
  }

  const fix =
    'run `iamkube oidc login` in a terminal, with --context unless this is the current one';
  if (!mayLogIn(io.env, hasTerminal(io))) {
    throw new IamKubeError('login-required', `${refreshed.why}; ${fix}`);
  }
  const issuer = printable(settings.issuerUrl);
  return oneLogin({
    folder: store.folder,
    now: store.now,
    key: [store.key, hexDigest(stale ?? '')],
    fix,
    existing() {
      const login = store.readFresh();
      return login?.token === stale ? undefined : login;
    },
    onWait: () =>
      io.err(`iamkube: waiting for the login to ${issuer} that another command began\n`),
    logIn: ({ signal, onPrompt }) =>
      logInHere(settings, flags, io, {
        signal,
        onPrompt() {
          onPrompt();
          io.err(`iamkube: ${printable(refreshed.why)}\n`);
        },
      }),
  });
}
