import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFile } from '../../e2e/support/scratch.js';
import { startSts } from '../sandbox/sts/server.js';
import { tokenFor } from '../token/token.fixture.js';
import { createAwsIam } from './aws-iam-service.js';

const ROLE = 'arn:aws:iam::111122223333:role/node';
const SESSION = 'arn:aws:sts::111122223333:assumed-role/node/i-0123456789abcdef0';
const MAPPINGS = `server: {mapRoles: [{rolearn: "${ROLE}", username: "{{EC2PrivateDNSName}}"}]}`;

let sts;
beforeAll(async () => {
  sts = await startSts();
});
afterAll(() => sts.close());

async function start(options) {
  const path = scratchFile('config.yaml', `clusterID: demo\n${MAPPINGS}`);
  const aws = await createAwsIam(path, { env: {}, stsEndpoint: sts.url, ...options });
  onTestFinished(aws.close);
  const credentials = sts.credentialsFor(SESSION);
  return { aws, credentials, signIn: () => aws.authenticateToken(tokenFor(credentials)) };
}

test('a sign-in carries what revocation needs', async () => {
  const { credentials, signIn } = await start({ resolvePrivateDns: async () => 'node-1' });
  const { user, credential } = await signIn();
  expect(user.username).toBe('node-1');
  const { accessKeyId } = credentials;
  expect(credential.aws).toEqual({ accessKeyId, arn: SESSION, canonicalArn: ROLE });
  expect(credential.expiresAtMs - credential.issuedAtMs).toBe(15 * 60_000);
});

test("another method's token is left to it", async () => {
  const { aws } = await start();
  expect(await aws.authenticateToken('a.b.c')).toEqual({ kind: 'abstained' });
});

test.each([
  ['no resolver', {}, 'denied', 'mapping-no-dns-name'],
  [
    'one that throws',
    { resolvePrivateDns: () => Promise.reject('down') },
    'unavailable',
    'ec2-unavailable',
  ],
  ['another cluster ID', { clusterId: 'other' }, 'denied', 'sts-signature-mismatch'],
  ['another partition', { partition: 'aws-cn' }, 'denied', 'token-partition-mismatch'],
])('with %s, a node is refused', async (_, options, kind, code) => {
  const { signIn } = await start(options);
  expect(await signIn()).toMatchObject({ kind, reason: { code } });
});

test('a resolver that hangs is given up on', async () => {
  onTestFinished(() => vi.useRealTimers());
  const { signIn } = await start({
    resolvePrivateDns() {
      vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
      queueMicrotask(() => vi.advanceTimersByTime(5000));
      return new Promise(() => {});
    },
  });
  expect((await signIn()).reason.message).toMatch(/no answer in time/);
});

test('a config file without a cluster ID is refused', async () => {
  const path = scratchFile('config.yaml', MAPPINGS);
  await expect(createAwsIam(path, { env: {} })).rejects.toThrow('clusterID: is missing');
});
