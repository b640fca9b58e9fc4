// What a person does in the browser. The sandbox has one user, who has no password.
import { type CodeRequest, type Consent, type Logins, newSecret } from './logins.js';
import { invalidRequest, withoutPort } from './oidc.js';

/** Checks the query of /authorize, and gives the ID of the request that it makes. */
export function requestAuthorization(logins: Logins, query: URLSearchParams): string {
  const client = logins.clients.get(query.get('client_id') ?? '');
  if (!client?.grantTypes.includes('authorization_code')) {
    throw invalidRequest('The client is not registered for the authorization code grant.');
  }
  const redirectUri = query.get('redirect_uri') ?? '';
  if (!client.redirectUris.map(withoutPort).includes(withoutPort(redirectUri))) {
    throw invalidRequest('The redirect_uri is not one that the client registered.');
  }
  const challenge = query.get('code_challenge') ?? '';
  const isPkce = query.get('code_challenge_method') === 'S256' && /^[\w-]{43}$/.test(challenge);
  if (query.get('response_type') !== 'code' || !isPkce) {
    throw invalidRequest('The request needs response_type=code and an S256 code_challenge.');
  }
  const scopes = query.get('scopes')?.split(' ') ?? [];
  if (!scopes.every((scope) => client.scopes.includes(scope))) {
    throw invalidRequest('The client did not register these scopes.');
  }

  const id = newSecret();
  const state = query.get('state') ?? undefined;
  const expiresAtMs = logins.inSeconds(logins.lifetimes.requestSeconds);
  logins.undecided.set(id, { client, redirectUri, challenge, state, expiresAtMs });
  return id;
}

/** `id` is what `requestAuthorization` gave, or a device's user code. */
export function undecidedRequest(logins: Logins, id: string) {
  const request = logins.undecided.get(id);
  if (request && logins.now() < request.expiresAtMs) return request;
  throw invalidRequest('This request is unknown, has expired or has been answered.');
}

/** Gives the address to send the browser to, unless the request is a device's. */
export function decide(logins: Logins, id: string, decision: Consent): URL | undefined {
  const request = undecidedRequest(logins, id);
  logins.undecided.delete(id);
  request.decision = decision;
  return 'redirectUri' in request ? redirectFor(logins, request) : undefined;
}

function redirectFor(logins: Logins, request: CodeRequest): URL {
  const url = new URL(request.redirectUri);
  if (request.decision === 'allow') {
    const code = newSecret();
    logins.authorizationCodes.set(code, request);
    url.searchParams.set('code', code);
  } else {
    url.searchParams.set('error', 'access_denied');
  }
  if (request.state !== undefined) url.searchParams.set('state', request.state);
  return url;
}
