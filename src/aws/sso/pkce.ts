// Trust: the URL, which other users of this machine may see, holds no secret that gives a token. The
// code that comes back is worthless without the verifier, which goes only to AWS (RFC 7636).
import { hash, randomBytes } from 'node:crypto';
import { CreateTokenCommand, type SSOOIDCClient } from '@aws-sdk/client-sso-oidc';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { listenForCallback } from '../../http/browser/callback.js';
import { withDeadline } from '../../http/browser/deadline.js';
import { denied, NOT_APPROVED_IN_TIME, type SsoGrantFlow } from './grant.js';

/** Registered with no port. Each login adds the port that it was given. */
export const REDIRECT_URI = 'http://127.0.0.1/oauth/callback';
const WAIT_MS = 10 * 60_000;

export const pkceGrant: SsoGrantFlow = async ({ oidc, client, scopes, signal, prompt }) => {
  const state = randomBytes(32).toString('base64url');
  const codeVerifier = randomBytes(48).toString('base64url');
  const redirect = new URL(REDIRECT_URI);
  const callback = await listenForCallback({ path: redirect.pathname, state });
  try {
    redirect.port = `${callback.port}`;
    const query = new URLSearchParams({
      response_type: 'code',
      client_id: client.clientId,
      redirect_uri: redirect.href,
      state,
      code_challenge_method: 'S256',
      // AWS spells this in the plural.
      scopes: scopes.join(' '),
      code_challenge: hash('sha256', codeVerifier, 'base64url'),
    });
    prompt({ url: `${await originOf(oidc)}/authorize?${`${query}`.replaceAll('+', '%20')}` });

    const code = codeIn(await withDeadline(WAIT_MS, signal, callback.wait, NOT_APPROVED_IN_TIME));
    const input = { ...client, code, codeVerifier, redirectUri: redirect.href };
    return await oidc.send(new CreateTokenCommand({ ...input, grantType: 'authorization_code' }));
  } finally {
    callback.close();
  }
};

/** The page is not in the service's model. It is on the host that the client's calls go to. */
async function originOf({ config }: SSOOIDCClient): Promise<string> {
  const given = await config.endpoint?.();
  if (given) return `${given.protocol}//${given.hostname}${given.port ? `:${given.port}` : ''}`;
  return config.endpointProvider({
    Region: await config.region(),
    UseFIPS: await config.useFipsEndpoint(),
    UseDualStack: await config.useDualstackEndpoint(),
  }).url.origin;
}

function codeIn(query: URLSearchParams): string {
  const [code, error] = [query.get('code'), query.get('error')];
  if (code && error === null) return code;
  if (error === 'access_denied') throw denied();
  const why = query.get('error_description') ?? error ?? 'no code came back';
  throw new IamKubeError('login-failed', `the login was refused: ${quote(why)}`);
}
