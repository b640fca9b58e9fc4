// Recognises the credential plugins that get a person's OIDC token: ours, and int128/kubelogin.
import { programOf } from './exec-command.js';
import type { ExecConfig } from './kubeconfig/schema.js';

/** The words before kubelogin's flags, by the name that it is run under. */
const KUBELOGIN = new Map([
  ['kubectl', 'oidc-login get-token'],
  ['kubectl-oidc_login', 'get-token'],
  ['kubelogin', 'get-token'],
]);

const AUTH_PARAMS = '--oidc-auth-request-extra-params';

export const OIDC_GET_TOKEN = ['oidc', 'get-token'] as const;

export interface OidcPlugin {
  /** `wrapped` is kubelogin as the argument of another program. */
  readonly kind: 'iamkube' | 'kubelogin' | 'wrapped';
  /** The arguments after `get-token`. */
  readonly flags: readonly string[];
}

export function oidcPluginOf({ command, args: given }: ExecConfig): OidcPlugin | undefined {
  const args = given ?? [];
  const index = args.indexOf('get-token');
  const flags = args.slice(index + 1);
  // Azure's kubelogin has the same name and command, and no such flag.
  if (index < 0 || !flags.some((arg) => /^--oidc-issuer-url(=|$)/.test(arg))) return undefined;
  if (args[index - 1] === 'oidc') return { kind: 'iamkube', flags };
  const isDirect = KUBELOGIN.get(programOf(command)) === args.slice(0, index + 1).join(' ');
  return { kind: isDirect ? 'kubelogin' : 'wrapped', flags };
}

/**
 * The same plugin, changed so that it fails where it would start a login. kubelogin opens a browser
 * even when it is told that there is no terminal. None of these flags is part of its cache's key.
 */
export function withoutLogin(exec: ExecConfig): ExecConfig {
  const env = [...(exec.env ?? []), { name: 'IAMKUBE_LOGIN', value: 'never' }];
  const plugin = oidcPluginOf(exec);
  if (!plugin || plugin.kind === 'iamkube') return { ...exec, env };
  const args = [...(exec.args ?? []), '--skip-open-browser', '--authentication-timeout-sec=1'];
  if (!args.some((arg) => /^(--grant-type=)?device-code$/.test(arg))) return { ...exec, args };
  // Its device grant has no time limit, so the code grant stands in. The code grant alone puts the
  // extra parameters into its cache key, so they go.
  const kept = args.filter(
    (arg, index) => !arg.startsWith(AUTH_PARAMS) && args[index - 1] !== AUTH_PARAMS,
  );
  return { ...exec, args: [...kept, '--grant-type=authcode'] };
}
