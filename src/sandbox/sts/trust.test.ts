import { generateKeyPairSync } from 'node:crypto';
import {
  AssumeRoleCommand,
  AssumeRoleWithWebIdentityCommand,
  GetCallerIdentityCommand,
  STSClient,
} from '@aws-sdk/client-sts';
import { SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { sendJson } from '../../http/server/http.js';
import { listen } from '../../http/server/listener.js';
import { createCertificate } from '../../pki/certificate.js';
import { parseAccount } from './account.js';
import { startSts } from './server.js';

const IAM = 'arn:aws:iam::111122223333';
const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const ec = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const stranger = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const jwk = (pair, kid) => ({ ...pair.publicKey.export({ format: 'jwk' }), kid });
const now = () => Math.floor(Date.now() / 1000);
let issuer;
let sts;
let keys;

beforeAll(async () => {
  const keyPair = await createCertificate({
    commonName: 'issuer',
    hosts: ['127.0.0.1'],
    isCa: true,
    lifetimeMs: 3_600_000,
  });
  issuer = await listen({
    address: '127.0.0.1',
    port: 0,
    keyPair,
    logger: silentLogger,
    handler: ({ url }, response) =>
      sendJson(
        response,
        200,
        url === '/keys' ? { keys } : { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` },
      ),
  });
  const host = issuer.url.slice('https://'.length);
  const web = {
    Effect: 'Allow',
    Action: 'sts:AssumeRoleWithWebIdentity',
    Principal: { Federated: `${IAM}:oidc-provider/${host}` },
  };
  const assume = (AWS, Condition = {}) => ({
    Statement: { Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { AWS }, Condition },
  });
  const account = {
    account: '111122223333',
    oidcProviders: [
      { url: issuer.url, clientIds: ['sts', 'other'], certificateAuthority: keyPair.cert },
      { url: `${issuer.url}/untrusted` },
      { url: `${issuer.url}/misnamed`, certificateAuthority: keyPair.cert },
    ],
    roles: [
      { name: 'plain', path: '/team/' },
      {
        name: 'app',
        trustPolicy: JSON.stringify({
          Statement: [
            {
              ...web,
              Condition: { StringLike: { [`${host}:sub`]: 'app-*', [`${host}:aud`]: 'sts' } },
            },
            { ...web, Effect: 'Deny', Condition: { StringEquals: { [`${host}:sub`]: 'app-old' } } },
          ],
        }),
      },
      {
        name: 'office',
        trustPolicy: {
          Statement: { ...web, Condition: { IpAddress: { 'aws:SourceIp': '10.0.0.0/8' } } },
        },
      },
      {
        name: 'vendor',
        trustPolicy: assume('444455556666', { StringEquals: { 'sts:ExternalId': 'id-1' } }),
      },
      { name: 'chained', trustPolicy: assume(`${IAM}:role/team/plain`) },
      {
        name: 'mfa',
        trustPolicy: assume('111122223333', { Bool: { 'aws:MultiFactorAuthPresent': true } }),
      },
    ],
  };
  sts = await startSts({ account: JSON.stringify(account) });
});
afterAll(() => Promise.all([sts.close(), issuer.close(0)]));
beforeEach(() => {
  keys = [jwk(rsa, 'rsa'), jwk(ec, 'ec')];
});

const client = (credentials = undefined) =>
  new STSClient({ endpoint: sts.url, region: 'us-east-1', credentials, maxAttempts: 1 });
const claimsWith = (claims) => ({
  iss: issuer.url,
  sub: 'app-1',
  aud: ['sts'],
  iat: now(),
  exp: now() + 600,
  ...claims,
});
const sign = (claims = {}, header = { alg: 'ES256', kid: 'ec' }, key = ec.privateKey) =>
  new SignJWT(claimsWith(claims)).setProtectedHeader(header).sign(key);
const exchange = async (token, role = 'app') =>
  client().send(
    new AssumeRoleWithWebIdentityCommand({
      RoleArn: `${IAM}:role/${role}`,
      RoleSessionName: 'pod',
      WebIdentityToken: await token,
    }),
  );

describe('AssumeRoleWithWebIdentity', () => {
  it('gives credentials that work, and logs no token', async () => {
    const token = await sign({}, { alg: 'RS256', kid: 'rsa' }, rsa.privateKey);
    const { Credentials, ...reply } = await exchange(`${token}\n`);
    expect(reply).toMatchObject({ SubjectFromWebIdentityToken: 'app-1', Audience: 'sts' });
    const identity = await client({
      accessKeyId: Credentials.AccessKeyId,
      secretAccessKey: Credentials.SecretAccessKey,
      sessionToken: Credentials.SessionToken,
    }).send(new GetCallerIdentityCommand({}));
    expect(identity.Arn).toBe('arn:aws:sts::111122223333:assumed-role/app/pod');
    expect(JSON.stringify(sts.calls)).not.toContain(token.split('.')[2]);
  });

  it.each([
    ['an expiry within the leeway', () => sign({ exp: now() - 200 })],
    ['several audiences and an azp', () => sign({ aud: ['a', 'b'], azp: 'sts' })],
    [
      'no kid, when there is one key',
      () => {
        keys = [jwk(ec, 'ec')];
        return sign({}, { alg: 'ES256' });
      },
    ],
  ])('takes %s', async (_, token) => {
    expect((await exchange(token())).Audience).toBe('sts');
  });

  it.each([
    ['not a valid JWT', () => 'not.a.token'],
    ['malformed claim: sub', () => sign({ sub: undefined })],
    ['malformed claim: exp', () => sign({ exp: undefined })],
    [
      'No OpenIDConnect provider found in your account for https://',
      () => sign({ iss: `${issuer.url}/` }),
    ],
    ["doesn't match configured thumbprint", () => sign({ iss: `${issuer.url}/untrusted` })],
    ["Couldn't retrieve verification key", () => sign({ iss: `${issuer.url}/misnamed` })],
    ["no key has the token's kid", () => sign({}, { alg: 'ES256', kid: 'gone' })],
    ["no key has the token's kid", () => sign({}, { alg: 'ES256' })],
    ['signature', () => sign({}, undefined, stranger.privateKey)],
    ['signature', () => sign({}, { alg: 'PS256', kid: 'rsa' }, rsa.privateKey)],
    [
      'signature',
      () =>
        sign(
          {},
          { alg: 'HS256', kid: 'rsa' },
          Buffer.from(rsa.publicKey.export({ type: 'spki', format: 'pem' })),
        ),
    ],
    [
      'signature',
      () => {
        keys = [jwk(ec, 'ec')];
        return new UnsecuredJWT(claimsWith({})).encode();
      },
    ],
    ['Incorrect token audience', () => sign({ aud: 'kubernetes' })],
    ['more than one audience', () => sign({ aud: ['sts', 'other'] })],
    ['not yet valid', () => sign({ nbf: now() + 400 })],
  ])('answers InvalidIdentityToken: %s (%#)', async (message, token) => {
    await expect(exchange(token())).rejects.toMatchObject({
      Code: 'InvalidIdentityToken',
      message: expect.stringContaining(message),
      $metadata: { httpStatusCode: 400 },
    });
  });

  it('answers ExpiredTokenException once the leeway has passed', async () => {
    await expect(exchange(sign({ exp: now() - 301 }))).rejects.toMatchObject({
      name: 'ExpiredTokenException',
    });
  });

  it.each([
    ['another subject', { sub: 'db-1' }, 'app', 'implicit-deny'],
    ['another of the audiences', { aud: 'other' }, 'app', 'implicit-deny'],
    ['a Deny', { sub: 'app-old' }, 'app', 'explicit-deny'],
    ['a role with no trust policy', {}, 'team/plain', 'implicit-deny'],
    ['a missing role', {}, 'absent', undefined],
    ['an operator that it lacks', {}, 'office', 'unknown'],
  ])('answers AccessDenied for %s', async (_, claims, role, decision) => {
    const error = await exchange(sign(claims), role).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'AccessDenied', $metadata: { httpStatusCode: 403 } });
    expect(error.message).toMatch(/^Not authorized to perform sts:AssumeRoleWithWebIdentity/);
    expect(error.message.includes('cannot decide IpAddress')).toBe(decision === 'unknown');
    expect(sts.calls.at(-1).trust?.decision).toBe(decision);
  });
});

describe('AssumeRole', () => {
  const vendor = 'arn:aws:iam::444455556666:user/eve';
  const session = (role) => `arn:aws:sts::111122223333:assumed-role/${role}/one`;
  it.each([
    [vendor, 'vendor', { ExternalId: 'id-1' }, true],
    [vendor, 'vendor', { ExternalId: 'id-2' }, false],
    [vendor, 'vendor', {}, false],
    [vendor, 'team/plain', {}, false],
    [session('plain'), 'chained', {}, true],
    [session('app'), 'chained', {}, false],
    [`${IAM}:user/ann`, 'app', {}, false],
    [`${IAM}:user/ann`, 'mfa', {}, false],
    [`${IAM}:user/ann`, 'mfa', { SerialNumber: `${IAM}:mfa/ann`, TokenCode: '123456' }, true],
  ])('%s into %s with %j: %s', async (caller, role, extra, admitted) => {
    const command = new AssumeRoleCommand({
      RoleArn: `${IAM}:role/${role}`,
      RoleSessionName: 'two',
      ...extra,
    });
    const outcome = await client(sts.credentialsFor(caller))
      .send(command)
      .then(
        () => 'admitted',
        ({ name }) => name,
      );
    expect(outcome).toBe(admitted ? 'admitted' : 'AccessDenied');
  });
});

describe('the account file', () => {
  const head = 'account: 111122223333\nroles:\n  - name: app\n    trustPolicy:';
  it.each([
    [
      `${head}\n      Statement:\n        - Effect: Maybe\n`,
      'a.yaml:6:11: Effect must be Allow or Deny',
    ],
    [
      `${head} |\n      {\n      "Statment": []}\n`,
      'a.yaml:4:5: trustPolicy:2:1: a trust policy has no key "Statment"',
    ],
    [`${head}\n`, 'a.yaml:4:5: the policy must be an object'],
    [
      'account: 111122223333\noidcProviders:\n  - url: http://a\n',
      'a.yaml:3:5: oidcProviders[0].url: expected an https URL',
    ],
  ])('names the line of fault %#', (text, message) => {
    expect(() => parseAccount(text, 'a.yaml')).toThrow(message);
  });
});
