// `iamkube oidc login`. It takes its settings from the kubeconfig, so it saves the login that kubectl reads.
import { parseJwt } from '../../authn/jwt/parse.js';
import { IamKubeError } from '../../core/error.js';
import { printable, quote } from '../../core/quote.js';
import { variablesOf } from '../../kube/exec-plugin.js';
import { loadContext } from '../../kube/kubeconfig/load.js';
import { oidcPluginOf } from '../../kube/oidc-plugin.js';
import { LoginStore } from '../../oidc-token/store.js';
import { usageError, warn } from '../failure.js';
import type { ContextFlags } from '../flags.js';
import type { Io } from '../io.js';
import { readOidcArguments } from './arguments.js';
import { logInHere } from './person.js';

export interface LoginFlags extends ContextFlags {
  useDeviceCode?: boolean;
  browser: boolean;
}

export async function run(
  { kubeconfig, context, useDeviceCode, browser }: LoginFlags,
  io: Io,
): Promise<void> {
  const { name, user } = loadContext({ env: io.env, kubeconfig, context });
  const plugin = user.exec && oidcPluginOf(user.exec);
  if (!user.exec || plugin?.kind !== 'iamkube') {
    const fix = plugin
      ? 'run `iamkube oidc update-kubeconfig --convert` first'
      : 'choose another with --context';
    throw usageError(`the context ${quote(name)} does not run \`iamkube oidc get-token\`; ${fix}`);
  }
  const env = { ...io.env, ...variablesOf(user.exec) };
  const { flags, settings } = readOidcArguments(plugin.flags, env);
  if (!settings.isCached) {
    throw usageError(
      `the context ${quote(name)} keeps no login: it has --token-cache-storage=none`,
    );
  }
  if (useDeviceCode && Object.keys(settings.authParams).length > 0) {
    warn(io, "a device code does not carry the context's --oidc-auth-request-extra-params");
  }
  const grant = { ...settings.grant, ...(useDeviceCode && { type: 'device-code' as const }) };
  const skipOpenBrowser = flags.skipOpenBrowser || !browser;
  const { token } = await logInHere(
    { ...settings, grant },
    { ...flags, skipOpenBrowser },
    { ...io, env },
  );

  if (new LoginStore(settings).read()?.token !== token) {
    const message =
      'the login could not be saved; the cache folder must be yours, and writable only by you';
    throw new IamKubeError('file-unwritable', message);
  }
  const { email, sub } = parseJwt(token)?.claims ?? {};
  io.out(`Logged in to ${printable(settings.issuerUrl)} as ${quote(`${email ?? sub}`)}\n`);
}
