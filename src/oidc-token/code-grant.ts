// Trust: the URL, which other users of this machine may see, holds no secret. The code that comes back
// must carry our `state`, is worthless without the PKCE verifier, and must give our nonce.
import * as client from 'openid-client';
import { listenForCallback } from '../http/browser/callback.js';
import { withDeadline } from '../http/browser/deadline.js';
import type { OidcGrantFlow } from './grant.js';
import type { Issuer, TokenReply } from './issuer.js';

interface Authorization {
  readonly url: string;
  exchange(query: URLSearchParams): Promise<TokenReply>;
}

/** The authorization code grant, with the browser coming back to this machine. */
export const browserGrant: OidcGrantFlow = async (issuer, person, signal) => {
  const { addresses, redirectUrl, nextUrl, timeoutMs } = issuer.settings.grant;
  const state = client.randomState();
  const path = redirectUrl ? new URL(redirectUrl).pathname : '/';
  const callback = await listenForCallback({ addresses, path, state, nextUrl });
  try {
    // kubelogin's address, with no slash at its end, is the one that issuers have on file.
    const redirectUri = redirectUrl ?? `http://localhost:${callback.port}`;
    const { url, exchange } = await authorize(issuer, state, redirectUri);
    person.show({ url });
    return await exchange(await withDeadline(timeoutMs, signal, callback.wait));
  } finally {
    callback.close();
  }
};

/** The same grant, with the person copying the code from the issuer's page. */
export const keyboardGrant: OidcGrantFlow = async (issuer, person, signal) => {
  const state = client.randomState();
  const { url, exchange } = await authorize(issuer, state, issuer.settings.grant.redirectUrl ?? '');
  person.show({ url });
  const code = await person.readCode(signal);
  return exchange(new URLSearchParams({ code, state, iss: issuer.metadata.issuer }));
};

async function authorize(
  issuer: Issuer,
  state: string,
  redirectUri: string,
): Promise<Authorization> {
  const { scopes, authParams, grant } = issuer.settings;
  const nonce = client.randomNonce();
  // An issuer that does not know PKCE ignores it, and some that know it do not say so.
  const verifier = grant.usePkce ? client.randomPKCECodeVerifier() : undefined;
  const parameters = {
    // Google gives a refresh token only when asked in this way.
    access_type: 'offline',
    scope: scopes.join(' '),
    ...authParams,
    redirect_uri: redirectUri,
    state,
    nonce,
    ...(verifier && {
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    }),
  };
  const url = await issuer.call((config) => client.buildAuthorizationUrl(config, parameters));
  const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  return {
    url: url.href,
    exchange: (query) =>
      issuer.call(
        (config) =>
          client.authorizationCodeGrant(config, new URL(`http://localhost?${query}`), checks),
        { redirectUri, secret: query.get('code') ?? undefined },
      ),
  };
}
