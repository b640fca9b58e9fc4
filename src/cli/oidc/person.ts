// The terminal's and the browser's part in an OIDC login.
import type { LoginTurn } from '../../aws/credentials/one-login.js';
import { IamKubeError } from '../../core/error.js';
import { hasBrowser } from '../../http/browser/open.js';
import type { Person } from '../../oidc-token/grant.js';
import { logIn } from '../../oidc-token/log-in.js';
import type { OidcSettings } from '../../oidc-token/settings.js';
import type { SavedLogin } from '../../oidc-token/store.js';
import { askLine } from '../ask.js';
import type { Io } from '../io.js';
import { showPrompt } from '../login/prompt.js';
import type { OidcFlags } from './flags.js';

export function logInHere(
  settings: OidcSettings,
  flags: OidcFlags,
  io: Io,
  turn?: LoginTurn,
): Promise<SavedLogin> {
  const { grant } = settings;
  const type = grant.type === 'auto' && needsBrowser(settings, flags) ? 'authcode' : grant.type;
  const isKeyboard = type === 'authcode-keyboard';
  const person: Person = {
    show(prompt) {
      turn?.onPrompt();
      showPrompt(prompt, io, !flags.skipOpenBrowser && !isKeyboard, {
        browserCommand: flags.browserCommand,
        deviceLogin: 'iamkube oidc login --use-device-code',
        isAnyBrowser: isKeyboard,
      });
    },
    readCode: (signal) => readCode(io, signal),
  };
  return logIn({ ...settings, grant: { ...grant, type } }, person, turn?.signal);
}

/** Extra parameters may choose the account, and a device code could not carry them. */
function needsBrowser({ env, authParams }: OidcSettings, flags: OidcFlags): boolean {
  const isAskedFor = flags.skipOpenBrowser || flags.browserCommand;
  return Boolean(isAskedFor) || hasBrowser(env) || Object.keys(authParams).length > 0;
}

async function readCode(io: Io, signal: AbortSignal): Promise<string> {
  const code = (await askLine(io, 'Enter the code that the page shows: ', signal))?.trim();
  if (code) return code;
  throw new IamKubeError('login-failed', 'no code was entered');
}
