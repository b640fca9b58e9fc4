import { IamKubeError } from '../core/error.js';
import { browserGrant, keyboardGrant } from './code-grant.js';
import { deviceGrant } from './device-grant.js';
import { hasCode } from './faults.js';
import type { OidcGrantFlow, Person } from './grant.js';
import { Issuer } from './issuer.js';
import { loginFrom } from './lifetime.js';
import type { GrantSettings, OidcSettings } from './settings.js';
import { LoginStore, type SavedLogin } from './store.js';

/** Only asking tells whether the issuer lets this client use a device code. */
const deviceOrBrowserGrant: OidcGrantFlow = async (issuer, person, signal) => {
  let hasStarted = false;
  const show: Person['show'] = (prompt) => {
    hasStarted = true;
    person.show(prompt);
  };
  try {
    return await deviceGrant(issuer, { ...person, show }, signal);
  } catch (error) {
    if (hasStarted || !hasCode(error, 'login-client-refused', 'login-failed')) throw error;
    return browserGrant(issuer, person, signal);
  }
};

const GRANTS: Readonly<Record<GrantSettings['type'], OidcGrantFlow>> = {
  auto: deviceOrBrowserGrant,
  authcode: browserGrant,
  'authcode-keyboard': keyboardGrant,
  'device-code': deviceGrant,
};

/** Has the person log in, and saves the login. */
export async function logIn(
  settings: OidcSettings,
  person: Person,
  signal = new AbortController().signal,
): Promise<SavedLogin> {
  const reply = await GRANTS[settings.grant.type](await Issuer.discover(settings), person, signal);
  const login = loginFrom(reply, settings);
  if (!login)
    throw new IamKubeError('login-reply-invalid', `${settings.issuerUrl} gave no ID token`);
  // A renewal that is under way would otherwise write the earlier login over this one.
  const store = new LoginStore(settings);
  return store.whileLocked(async () => store.write(login));
}
