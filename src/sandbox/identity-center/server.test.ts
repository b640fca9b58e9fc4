// The refusals, which a correct client never meets. e2e/login.test.ts has the real clients.
import { hash } from 'node:crypto';
import { SSO } from '@aws-sdk/client-sso';
import { SSOOIDC } from '@aws-sdk/client-sso-oidc';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { EKS_SAMPLE_ACCOUNT } from '../eks/sample.js';
import { startEks } from '../eks/server.js';

const eks = await startEks({ account: EKS_SAMPLE_ACCOUNT });
const center = eks.identityCenter;
const connection = { endpoint: center.url, region: center.region, maxAttempts: 1 };
const [oidc, portal] = [new SSOOIDC(connection), new SSO(connection)];
beforeEach(() => {
  eks.sts.clockOffsetMs = 0;
});
afterAll(() => eks.close());

const codeVerifier = 'v'.repeat(64);
const redirectUri = 'http://127.0.0.1:1/back';
const failure = (call) => call.then(() => 'none').catch(({ name }) => name);

async function register(changes) {
  const { clientId, clientSecret } = await oidc.registerClient({
    clientName: 'test',
    clientType: 'public',
    scopes: ['sso:account:access'],
    grantTypes: ['authorization_code', 'refresh_token'],
    redirectUris: ['http://127.0.0.1/back'],
    issuerUrl: center.startUrl,
    ...changes,
  });
  return { clientId, clientSecret };
}

function authorize({ clientId }, changes) {
  const query = new URLSearchParams({
    response_type: 'code',
    client_id: clientId,
    redirect_uri: redirectUri,
    code_challenge_method: 'S256',
    code_challenge: hash('sha256', codeVerifier, 'base64url'),
    ...changes,
  });
  return fetch(`${center.url}/authorize?${query}`);
}

/** The input of CreateToken for a request that has been approved. */
async function approved() {
  const client = await register();
  const [, request] = /name="request" value="(.*?)"/.exec(await (await authorize(client)).text());
  const body = new URLSearchParams({ request, decision: 'allow' });
  const reply = await fetch(`${center.url}/decision`, { method: 'POST', body, redirect: 'manual' });
  const code = new URL(reply.headers.get('location')).searchParams.get('code');
  return { ...client, grantType: 'authorization_code', code, codeVerifier, redirectUri };
}

test.each([
  [{ redirectUris: ['https://example.com/back'] }, 'InvalidRedirectUriException'],
  [{ issuerUrl: 'https://other.awsapps.com/start' }, 'InvalidRequestException'],
  [{ clientType: 'confidential' }, 'InvalidClientMetadataException'],
])('a registration with %j is %s', async (changes, name) =>
  expect(await failure(register(changes))).toBe(name),
);

test.each([
  { redirect_uri: 'http://127.0.0.1:1/elsewhere' },
  { code_challenge_method: 'plain' },
  { client_id: 'unknown' },
  { scopes: 'more' },
])('an authorization with %j is refused', async (changes) =>
  expect((await authorize(await register(), changes)).status).toBe(400),
);

test("a client's name stays text on the page", async () => {
  const page = await authorize(await register({ clientName: '<i>me</i>' }));
  expect(await page.text()).toMatch(/Allow <b>[^<]+me[^<]+<\/b>/);
});

test.each([
  [{}, 'none'],
  [{ codeVerifier: 'w'.repeat(64) }, 'InvalidGrantException'],
  [{ redirectUri: 'http://127.0.0.1:2/back' }, 'InvalidGrantException'],
  [{ clientSecret: 'wrong' }, 'InvalidClientException'],
])('redeeming a code with %j fails with %s', async (changes, name) =>
  expect(await failure(oidc.createToken({ ...(await approved()), ...changes }))).toBe(name),
);

test('a code and a refresh token each work once', async () => {
  const input = await approved();
  const { refreshToken } = await oidc.createToken(input);
  const refresh = { ...input, grantType: 'refresh_token', refreshToken };
  await oidc.createToken(refresh);
  for (const again of [input, refresh]) {
    expect(await failure(oidc.createToken(again))).toBe('InvalidGrantException');
  }
});

test('an access token gives only assigned roles, for an hour, and is not in the calls', async () => {
  const { accessToken } = await oidc.createToken(await approved());
  const get = (roleName) =>
    failure(portal.getRoleCredentials({ accessToken, accountId: '111122223333', roleName }));
  expect([await get('ReadOnly'), await get('admin')]).toEqual(['none', 'ForbiddenException']);
  eks.sts.clockOffsetMs = 3_601_000;
  expect(await get('ReadOnly')).toBe('UnauthorizedException');
  expect(JSON.stringify(center.calls)).not.toMatch(new RegExp(`${accessToken}|${codeVerifier}`));
});

test.each([
  ['is not JSON', '{'],
  ['is too large', ' '.repeat(65 * 1024)],
])("a body that %s is refused in OAuth's words", async (_, body) => {
  const reply = await fetch(`${center.url}/token`, { method: 'POST', body });
  expect(reply.status).toBe(400);
  expect(await reply.json()).toMatchObject({ error: 'invalid_request' });
});

test('the two services spell throttling differently', async () => {
  eks.onCall = () => 'throttle';
  const names = [await failure(register()), await failure(portal.logout({ accessToken: 'a' }))];
  eks.onCall = undefined;
  expect(names).toEqual(['SlowDownException', 'TooManyRequestsException']);
});
