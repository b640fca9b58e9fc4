import { generateKeyPairSync } from 'node:crypto';
import { SignJWT } from 'jose';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { urlOf } from '../../test-support/aws-token.js';
import { scratchDir, scratchEnv, scratchFile } from '../../test-support/scratch.js';
import { createTokenVerifier } from '../aws-token/verify/verify.js';
import { silentLogger } from '../core/log.js';
import { sendJson } from '../http/server/http.js';
import { listen } from '../http/server/listener.js';
import { createCertificate } from '../pki/certificate.js';
import { startSts } from '../sandbox/sts/server.js';
import { answerExec } from './exec-plugin.js';
import { encodeRequest } from './exec-request.js';
import { openSession } from './session.js';
import { clusterExec } from './sources/cluster-exec.js';

const IAM = 'arn:aws:iam::111122223333';
const SESSION = 'arn:aws:sts::111122223333:assumed-role';
const signer = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const keyPair = await createCertificate({
  commonName: 'ci',
  hosts: ['127.0.0.1'],
  isCa: true,
  lifetimeMs: 3_600_000,
});
const issuer = await listen({
  address: '127.0.0.1',
  port: 0,
  keyPair,
  logger: silentLogger,
  // One document serves as both the discovery document and the key set.
  handler: (_, response) =>
    sendJson(response, 200, {
      issuer: issuer.url,
      jwks_uri: `${issuer.url}/keys`,
      keys: [{ ...signer.publicKey.export({ format: 'jwk' }), kid: 'one' }],
    }),
});
const jwt = await new SignJWT({ iss: issuer.url, sub: 'job', aud: 'sts.amazonaws.com' })
  .setProtectedHeader({ alg: 'ES256', kid: 'one' })
  .setIssuedAt()
  .setExpirationTime('1h')
  .sign(signer.privateKey);
const allow = (Action, Principal) => ({ Statement: { Effect: 'Allow', Action, Principal } });
const user = (name) => ({
  name,
  accessKeyId: name.toUpperCase(),
  secretAccessKey: `${name}-secret`,
});
const sts = await startSts({
  account: JSON.stringify({
    account: '111122223333',
    users: ['ambient', 'static', 'filed'].map(user),
    oidcProviders: [{ url: issuer.url, certificateAuthority: keyPair.cert }],
    roles: [
      { name: 'admin', trustPolicy: allow('sts:*', { AWS: `${IAM}:root` }) },
      {
        name: 'ci',
        trustPolicy: allow('sts:AssumeRoleWithWebIdentity', {
          Federated: `${IAM}:oidc-provider/${issuer.url.slice(8)}`,
        }),
      },
    ],
  }),
});
const verifier = createTokenVerifier({ clusterId: 'prod', stsEndpoint: sts.url, env: {} });
afterAll(() => Promise.all([verifier.close(), sts.close(), issuer.close(0)]));
beforeEach(() => {
  sts.calls.length = 0;
});

const keysOf = (name) =>
  `[ops]\naws_access_key_id=${name.toUpperCase()}\naws_secret_access_key=${name}-secret\n`;
const env = scratchEnv({
  HOME: scratchDir({ jwt, first: keysOf('static'), second: keysOf('filed') }),
  AWS_ACCESS_KEY_ID: 'AMBIENT',
  AWS_SECRET_ACCESS_KEY: 'ambient-secret',
  AWS_ENDPOINT_URL_STS: sts.url,
});
const STATIC = { access_key: 'STATIC', secret_key: 'static-secret' };
const STATIC_ENV = { IAMKUBE_ACCESS_KEY: 'STATIC', IAMKUBE_SECRET_KEY: 'static-secret' };
const ADMIN = { role_arn: `${IAM}:role/admin`, session_name: 'deploy' };
const web = (more) => ({
  assume_role_with_web_identity: [{ role_arn: `${IAM}:role/ci`, session_name: 'job', ...more }],
});
const requestFor = (settings) => encodeRequest({ cluster: 'prod', settings });
const signerOf = async (token) => (await verifier.verify(token)).identity?.arn;

describe('the provider and its plugin sign as the same identity', () => {
  const FILES = { profile: 'ops', shared_credentials_files: ['~/first', '~/second'] };
  test.each([
    ['the environment', {}, `${IAM}:user/ambient`, {}],
    ['a profile, from the last file', FILES, `${IAM}:user/filed`, {}],
    ['static keys, over a profile', { ...FILES, ...STATIC }, `${IAM}:user/static`, STATIC_ENV],
    ['a role', { ...STATIC, assume_role: [ADMIN] }, `${SESSION}/admin/deploy`, STATIC_ENV],
    ['a token file', web({ web_identity_token_file: '~/jwt' }), `${SESSION}/ci/job`, {}],
    [
      'a web identity token, then a role',
      { ...web({ web_identity_token: jwt }), assume_role: [ADMIN] },
      `${SESSION}/admin/deploy`,
      { IAMKUBE_WEB_IDENTITY_TOKEN: jwt },
    ],
  ])('with %s', async (_, settings, arn, secrets) => {
    const session = await openSession(settings, env);
    expect(await signerOf((await session.issueToken('prod')).token)).toBe(arn);

    const { text, variables } = requestFor(settings);
    expect(variables).toEqual(Object.keys(secrets));
    for (const secret of Object.values(secrets)) expect(text).not.toContain(secret);
    expect(await signerOf((await answerExec(text, { ...env, ...secrets })).status.token)).toBe(arn);
  });

  test.each([
    [STATIC, 'IAMKUBE_ACCESS_KEY'],
    [web({ web_identity_token: jwt }), 'IAMKUBE_WEB_IDENTITY_TOKEN'],
  ])('or the plugin fails, though the environment has keys (%#)', async (settings, variable) => {
    await expect(answerExec(requestFor(settings).text, env)).rejects.toMatchObject({
      code: 'terraform-exec-needs-secret',
      message: expect.stringContaining(variable),
    });
  });
});

test('every setting of a role reaches STS', async () => {
  const role = {
    ...ADMIN,
    duration: '20m',
    external_id: 'outside',
    source_identity: 'someone',
    policy: '{}',
    policy_arns: [`${IAM}:policy/narrow`],
    tags: { team: 'a' },
    transitive_tag_keys: ['team'],
  };
  const settings = { assume_role: [role], endpoints: [{ sts: sts.url }] };
  await answerExec(requestFor(settings).text, { ...env, AWS_ENDPOINT_URL_STS: issuer.url });
  expect(sts.calls.map(({ parameters }) => parameters)).toMatchObject([
    {
      RoleSessionName: 'deploy',
      DurationSeconds: '1200',
      ExternalId: 'outside',
      SourceIdentity: 'someone',
      Policy: '{}',
      'PolicyArns.member.1.arn': `${IAM}:policy/narrow`,
      'Tags.member.1.Key': 'team',
      'TransitiveTagKeys.member.1': 'team',
    },
  ]);
});

test.each([
  [{ use_fips_endpoint: true }, 'sts-fips.us-east-2.amazonaws.com'],
  [{ use_dualstack_endpoint: true }, 'sts.us-east-2.api.aws'],
  [{ endpoints: [{ sts: sts.url }] }, 'sts.us-east-2.amazonaws.com'],
])('with %j a token names %s', async (settings, host) => {
  const shared_config_files = [scratchFile('config', '[default]\nregion = us-east-2\n')];
  const { status } = await answerExec(requestFor({ ...settings, shared_config_files }).text, env);
  expect(new URL(urlOf(status.token)).host).toBe(host);
});

test('the plugin keeps to the FIPS host that the region named at plan time', async () => {
  const session = await openSession({}, { ...env, AWS_REGION: 'us-east-2-fips' });
  const source = clusterExec({ executable: '/provider', cwd: '/job', env });
  const { args } = await source.read({ name: 'prod' }, session);
  const { status } = await answerExec(args.at(-1), env);
  expect(new URL(urlOf(status.token)).host).toBe('sts-fips.us-east-2.amazonaws.com');
});

test.each([
  [web({}), ['assume_role_with_web_identity', 0]],
  [
    web({ web_identity_token_file: '~/absent' }),
    ['assume_role_with_web_identity', 0, 'web_identity_token_file'],
  ],
  [
    web({ web_identity_token: 'not-a-secret-jwt' }),
    ['assume_role_with_web_identity', 0, 'web_identity_token'],
  ],
  [{ ...STATIC, profile: 'typo' }, ['profile']],
  [{ ...STATIC, secret_key: 'wrong-secret', assume_role: [ADMIN] }, ['assume_role', 0, 'role_arn']],
])('a failure names its setting and no secret (%#)', async (settings, path) => {
  const error = await openSession(settings, env).catch((thrown) => thrown);
  expect(error.path).toEqual(path);
  expect(error.message).not.toMatch(/-secret|--profile/);
});
