import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parseAccount } from './account.js';
import { startSts } from './server.js';

const ACCOUNT = `account: 012345678901
users:
  - { name: dana, path: /staff/, accessKeyId: KEYDANA, secretAccessKey: secret }
roles:
  - { name: ops, path: /team/, maxSessionDuration: 7200 }
`;
const DANA = { accessKeyId: 'KEYDANA', secretAccessKey: 'secret' };
const ROLE = { RoleArn: 'arn:aws:iam::012345678901:role/team/ops', RoleSessionName: 'job' };

let sts;
beforeAll(async () => {
  sts = await startSts({ account: ACCOUNT });
});
beforeEach(() => {
  sts.clockOffsetMs = 0;
});
afterAll(() => sts.close());

const client = (credentials) =>
  new STSClient({ endpoint: sts.url, region: 'eu-west-1', credentials, maxAttempts: 1 });
const whoAmI = (credentials) => client(credentials).send(new GetCallerIdentityCommand());
async function assume(credentials, input) {
  const { Credentials } = await client(credentials).send(
    new AssumeRoleCommand({ ...ROLE, ...input }),
  );
  const { AccessKeyId, SecretAccessKey, SessionToken } = Credentials;
  return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
}
const failure = (name, httpStatusCode) => ({ name, $metadata: { httpStatusCode } });

test("a user keeps its path and the account its zero; a role's path is dropped", async () => {
  expect((await whoAmI(DANA)).Arn).toBe('arn:aws:iam::012345678901:user/staff/dana');
  expect((await whoAmI(await assume(DANA))).Arn).toBe(
    'arn:aws:sts::012345678901:assumed-role/ops/job',
  );
});

test('a session token fits only its own key, and only until it expires', async () => {
  const [one, other] = [await assume(DANA), await assume(DANA)];
  await expect(whoAmI({ ...one, sessionToken: other.sessionToken })).rejects.toMatchObject(
    failure('InvalidClientTokenId', 403),
  );
  const brief = sts.credentialsFor('arn:aws:iam::012345678901:user/x', { lifetimeMs: 60_000 });
  sts.clockOffsetMs = 61_000;
  await expect(whoAmI(brief)).rejects.toMatchObject(failure('ExpiredToken', 403));
});

test.each([
  [16, /^Signature expired: /],
  [-16, /^Signature not yet current: /],
])('a clock that is %d minutes off is refused', async (minutes, message) => {
  sts.clockOffsetMs = minutes * 60_000;
  await expect(whoAmI(DANA)).rejects.toThrow(message);
});

test.each([
  [{ RoleArn: 'arn:aws:iam::012345678901:role/none' }, 'AccessDenied', 403],
  [{ RoleSessionName: 'a b' }, 'ValidationError', 400],
  [{ DurationSeconds: 7201 }, 'ValidationError', 400],
  [{ DurationSeconds: 899 }, 'ValidationError', 400],
])('AssumeRole with %j fails with %s', async (input, name, status) => {
  await expect(assume(DANA, input)).rejects.toMatchObject(failure(name, status));
});

test('a chained session lasts an hour at most, and another account may not assume', async () => {
  const session = await assume(DANA, { DurationSeconds: 7200 });
  await expect(assume(session, { DurationSeconds: 7200 })).rejects.toMatchObject(
    failure('ValidationError', 400),
  );
  const stranger = sts.credentialsFor('arn:aws:iam::444455556666:user/dana');
  await expect(assume(stranger)).rejects.toMatchObject(failure('AccessDenied', 403));
});

test('a body changed after signing is refused', async () => {
  const tampering = client(DANA);
  const tamper = (next) => (args) => {
    args.request.body = `${args.request.body}`.replace('job', 'bob');
    return next(args);
  };
  tampering.middlewareStack.add(tamper, { step: 'deserialize' });
  await expect(tampering.send(new AssumeRoleCommand(ROLE))).rejects.toMatchObject(
    failure('SignatureDoesNotMatch', 403),
  );
});

test.each([
  [{}, 403, 'MissingAuthenticationToken'],
  [{ authorization: 'AWS4-HMAC-SHA256 junk' }, 400, 'IncompleteSignature'],
])('the headers %j give a JSON error with no outer element', async (headers, status, Code) => {
  const url = `${sts.url}/?Action=GetCallerIdentity&Version=2011-06-15`;
  const reply = await fetch(url, { headers: { accept: 'application/json', ...headers } });
  expect([reply.status, await reply.json()]).toMatchObject([
    status,
    { Error: { Type: 'Sender', Code } },
  ]);
});

test.each([
  ['account: 123', 'a.yaml:1:1: account: expected 12 digits'],
  ['account: "111122223333"\nroles:\n  - nmae: x', 'a.yaml:3:5: roles[0]: unknown key "nmae"'],
  ['account: "111122223333"\nroles:\n  - name: x\n  - name: x', 'a.yaml:4:5: "x" appears twice'],
])('the account file %j is refused', (text, message) => {
  expect(() => parseAccount(text, 'a.yaml')).toThrow(message);
});
