// Identity Center's OIDC service. It speaks JSON with camelCase names, not OAuth's forms.
import { hash, randomInt } from 'node:crypto';
import * as z from 'zod';
import { bareStartUrl } from '../../aws/sso/start-url.js';
import { type CommonErrors, operation, restService } from '../api/rest.js';
import type { InputOf, Service } from '../api/service.js';
import { AwsError } from '../sts/protocol.js';
import { type Client, type Login, type Logins, newSecret } from './logins.js';

const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';
const GRANT_TYPES = ['authorization_code', DEVICE_GRANT, 'refresh_token'];
const REGISTRATION_SECONDS = 90 * 86_400;
const USER_CODE_LETTERS = 'BCDFGHJKLMNPQRSTVWXZ';

const text = z.string().max(2048);
const texts = z.array(text).max(25);
const registration = {
  clientName: text,
  clientType: text,
  scopes: texts.default([]),
  grantTypes: texts.default([DEVICE_GRANT, 'refresh_token']),
  redirectUris: texts.default([]),
  issuerUrl: text.optional(),
};
const ofClient = { clientId: text, clientSecret: text };
const deviceRequest = { ...ofClient, startUrl: text };
const tokenRequest = {
  ...ofClient,
  grantType: text,
  code: text.default(''),
  codeVerifier: text.default(''),
  redirectUri: text.default(''),
  deviceCode: text.default(''),
  refreshToken: text.default(''),
};
type TokenRequest = InputOf<typeof tokenRequest>;

const refusal = (name: string, message: string): AwsError =>
  new AwsError(name === 'InvalidClient' ? 401 : 400, `${name}Exception`, message);

export const invalidRequest = (message: string): AwsError => refusal('InvalidRequest', message);

/** The portal's are the same, but for throttling. */
export const OIDC_ERRORS: CommonErrors = {
  RequestEntityTooLarge: [400, 'InvalidRequestException'],
  SerializationException: [400, 'InvalidRequestException'],
  ServiceFailure: [500, 'InternalServerException'],
  Throttling: [400, 'SlowDownException'],
};

export function oidcService(logins: Logins, startUrl: string, url: () => string): Service<unknown> {
  function checkStartUrl(given = ''): void {
    if (bareStartUrl(given) === startUrl) return;
    throw invalidRequest(`Invalid start url provided; the sandbox's is ${startUrl}`);
  }

  function clientOf(input: InputOf<typeof ofClient>, grantType: string): Client {
    const client = logins.clients.get(input.clientId);
    if (!client || client.secret !== input.clientSecret || logins.now() >= client.expiresAtMs) {
      throw refusal('InvalidClient', 'The client is unknown or has expired');
    }
    if (!GRANT_TYPES.includes(grantType)) throw refusal('UnsupportedGrantType', 'No such grant');
    if (client.grantTypes.includes(grantType)) return client;
    throw refusal('UnauthorizedClient', 'The client is not registered for this grant');
  }

  function register(input: InputOf<typeof registration>): object {
    const { clientName: name, scopes, grantTypes, redirectUris } = input;
    if (input.clientType !== 'public') {
      throw refusal('InvalidClientMetadata', 'The only client type is public');
    }
    if (!grantTypes.every((type) => GRANT_TYPES.includes(type))) {
      throw refusal('UnsupportedGrantType', 'No such grant');
    }
    if (grantTypes.includes('authorization_code')) {
      checkStartUrl(input.issuerUrl);
      const isLoopback = (uri: string): boolean => URL.parse(uri)?.origin === 'http://127.0.0.1';
      if (redirectUris.length === 0 || !redirectUris.map(withoutPort).every(isLoopback)) {
        throw refusal('InvalidRedirectUri', 'A public client must redirect to http://127.0.0.1');
      }
    }
    const [id, secret] = [newSecret(), newSecret()];
    const expiresAtMs = logins.inSeconds(REGISTRATION_SECONDS);
    logins.clients.set(id, { id, secret, name, scopes, grantTypes, redirectUris, expiresAtMs });
    return {
      clientId: id,
      clientSecret: secret,
      clientIdIssuedAt: Math.floor(logins.now() / 1000),
      clientSecretExpiresAt: Math.floor(expiresAtMs / 1000),
    };
  }

  function startDevice(input: InputOf<typeof deviceRequest>): object {
    const client = clientOf(input, DEVICE_GRANT);
    checkStartUrl(input.startUrl);
    const { requestSeconds, pollSeconds } = logins.lifetimes;
    const request = { client, expiresAtMs: logins.inSeconds(requestSeconds), nextPollMs: 0 };
    const deviceCode = newSecret();
    const letter = (): string => USER_CODE_LETTERS.charAt(randomInt(USER_CODE_LETTERS.length));
    const userCode = 'XXXX-XXXX'.replace(/X/g, letter);
    logins.deviceCodes.set(deviceCode, request);
    logins.undecided.set(userCode, request);
    return {
      deviceCode,
      userCode,
      verificationUri: `${url()}/device`,
      verificationUriComplete: `${url()}/device?user_code=${userCode}`,
      expiresIn: requestSeconds,
      interval: pollSeconds,
    };
  }

  function createToken(input: TokenRequest): object {
    const client = clientOf(input, input.grantType);
    if (input.grantType === 'refresh_token') return issue(logins, refreshed(logins, client, input));
    if (input.grantType === DEVICE_GRANT) redeemDeviceCode(logins, client, input);
    else redeemCode(logins, client, input);
    return issue(logins, { client, endsAtMs: logins.inSeconds(logins.lifetimes.loginSeconds) });
  }

  const kind = 'InvalidRequest';
  const operations = {
    RegisterClient: operation('POST /client/register', registration, register, kind),
    StartDeviceAuthorization: operation(
      'POST /device_authorization',
      deviceRequest,
      startDevice,
      kind,
    ),
    CreateToken: operation('POST /token', tokenRequest, createToken, kind),
  };
  return restService('sso-oauth', operations, OIDC_ERRORS, oauthError);
}

/** Spells `SlowDownException` as OAuth's `slow_down`. */
function oauthError(code: string, message: string): object {
  const error = code.replace(/Exception$/, '').replace(/\B[A-Z]/g, '_$&');
  return { error: error.toLowerCase(), error_description: message };
}

/** A loopback redirect may use any port (RFC 8252, section 7.3). */
export function withoutPort(uri: string): string {
  const url = URL.parse(uri);
  return url ? Object.assign(url, { port: '' }).href : '';
}

function redeemCode(logins: Logins, client: Client, input: TokenRequest): void {
  const request = logins.authorizationCodes.get(input.code);
  logins.authorizationCodes.delete(input.code);
  const isRight =
    request?.client === client &&
    request.redirectUri === input.redirectUri &&
    /^[\w.~-]{43,128}$/.test(input.codeVerifier) &&
    request.challenge === hash('sha256', input.codeVerifier, 'base64url');
  if (!isRight) throw refusal('InvalidGrant', 'The code, its verifier or the redirect is wrong');
  if (logins.now() >= request.expiresAtMs) throw refusal('ExpiredToken', 'The code has expired');
}

function redeemDeviceCode(logins: Logins, client: Client, { deviceCode }: TokenRequest): void {
  const request = logins.deviceCodes.get(deviceCode);
  if (request?.client !== client) throw refusal('InvalidGrant', 'The device code is unknown');
  if (logins.now() >= request.expiresAtMs) throw refusal('ExpiredToken', 'The code has expired');
  if (!request.decision) {
    const isEarly = logins.now() < request.nextPollMs;
    // The AWS CLI makes its first two calls with no pause between, so those are not counted.
    request.nextPollMs = request.nextPollMs
      ? logins.inSeconds(logins.lifetimes.pollSeconds / 2)
      : 1;
    if (isEarly) throw refusal('SlowDown', 'The client asks too often');
    throw refusal('AuthorizationPending', 'The request has not been approved yet');
  }
  logins.deviceCodes.delete(deviceCode);
  if (request.decision === 'deny') throw refusal('AccessDenied', 'The request was denied');
}

/** A refresh token works once. That is the strictest reading of AWS's documentation. */
function refreshed(logins: Logins, client: Client, { refreshToken }: TokenRequest): Login {
  const login = logins.refreshTokens.get(refreshToken);
  if (login?.client !== client || logins.now() >= login.endsAtMs) {
    throw refusal('InvalidGrant', 'Invalid refresh token provided');
  }
  logins.refreshTokens.delete(refreshToken);
  return login;
}

/** A client with no scopes gets no refresh token, and one access token for the whole login. */
function issue(logins: Logins, login: Login): object {
  const { scopes, grantTypes } = login.client;
  const { accessTokenSeconds, loginSeconds } = logins.lifetimes;
  const isRefreshable = scopes.length > 0 && grantTypes.includes('refresh_token');
  const expiresIn = isRefreshable ? accessTokenSeconds : loginSeconds;
  const accessToken = newSecret();
  const refreshToken = isRefreshable ? newSecret() : undefined;
  logins.accessTokens.set(accessToken, { login, expiresAtMs: logins.inSeconds(expiresIn) });
  if (refreshToken) logins.refreshTokens.set(refreshToken, login);
  return { accessToken, tokenType: 'Bearer', expiresIn, refreshToken };
}
