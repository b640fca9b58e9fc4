import { expect, test } from 'vitest';
import { parseAwsAuth } from './formats/aws-auth.js';
import { parseDynamicFile } from './formats/dynamic-file.js';
import { role, serve, session, user } from './mapping.fixture.js';

const NO = 'identity-not-mapped';
const TYPO = '- a: b: c\n';
const entry = (name, group = 'dev') => `- userarn: ${user(name)}\n  groups: [${group}]\n`;

test('a typo keeps the last good entries, but takes no edit and delays no revocation', async () => {
  const names = ['kept', 'deleted', 'commented', 'al', 'alex'];
  const { store, who } = await serve(
    parseAwsAuth({ mapUsers: names.map((it) => entry(it)).join('') }),
  );
  const mapUsers = `${entry('kept', 'admins')}# ${user('commented')}\n${entry('alex')}${entry('new')}${TYPO}`;
  const report = await store.load(parseAwsAuth({ mapUsers, mapRoles: `- rolearn: ${role('r')}` }));

  expect(report).toMatchObject({ brokenSections: ['mapUsers'], kept: 2 });
  expect(await who(user('kept'))).toEqual([user('kept'), 'dev']);
  expect(await who(user('alex'))).toEqual([user('alex'), 'dev']);
  for (const name of ['deleted', 'commented', 'al', 'new']) expect(await who(user(name))).toBe(NO);
  expect(await who(session('r'))).toEqual([role('r')]);
});

test('a revoked entry does not come back with a later broken version', async () => {
  const { store, who } = await serve(parseAwsAuth({ mapUsers: entry('a') }));
  await store.load(parseAwsAuth({ mapUsers: TYPO }));
  await store.load(parseAwsAuth({ mapUsers: entry('a') + TYPO }));
  expect(await who(user('a'))).toBe(NO);
});

test.each([
  `- userarn:${user('A')}\n  x: y`,
  `[{userarn: ${user('a')}, x`,
  `- userarn: "${user('a')}\n`,
])('the ARN is found in %j', async (mapUsers) => {
  const { store } = await serve(parseAwsAuth({ mapUsers: entry('a') }));
  expect(await store.load(parseAwsAuth({ mapUsers }))).toMatchObject({ kept: 1 });
});

test('deleting the source, or a key, clears its last good entries', async () => {
  for (const remove of [(store) => store.clear(), (store) => store.load(parseAwsAuth({}))]) {
    const { store, who } = await serve(parseAwsAuth({ mapUsers: entry('a') }));
    await remove(store);
    await store.load(parseAwsAuth({ mapUsers: entry('a') + TYPO }));
    expect(await who(user('a'))).toBe(NO);
  }
});

test('a permission set is kept while both its name and its account are there', async () => {
  const sso = (name) => `- sso: {permissionSetName: ${name}, accountID: "111122223333"}\n`;
  const { store } = await serve(parseAwsAuth({ mapRoles: sso('Ops') + sso('Dev') }), {
    ssoRoleMatch: true,
  });
  await store.load(parseAwsAuth({ mapRoles: sso('Ops') + sso('Dev_ReadOnly') + TYPO }));
  expect([...store.index.winners.keys()]).toEqual([role('awsreservedsso_ops_*')]);
});

test("in broken JSON, neither a role's ARN nor a comment keeps an entry alive", async () => {
  const mapRoles = ['a', 'b', 'c'].map((name) => ({ rolearn: role(name) }));
  const good = JSON.stringify({ mapRoles, mapAccounts: ['111122223333'] });
  const { store } = await serve(parseDynamicFile(good, 'f'));
  const [a, b, c] = mapRoles.map((it) => JSON.stringify(it));
  const report = await store.load(
    parseDynamicFile(`{"mapRoles": [${a},\n // ${b}\n /*\n${c} */]}`, 'f'),
  );
  expect(report.brokenSections).toEqual(['mapRoles', 'mapUsers', 'mapAccounts']);
  expect([...store.index.winners.keys()]).toEqual([role('a')]);
});

test('under strict user IDs, both the ID and the ARN must still be there', async () => {
  const parse = (ids, tail = '') => {
    const mapRoles = ids.map(([userid, name]) => ({ userid, rolearn: role(`team/${name}`) }));
    return parseDynamicFile(JSON.stringify({ mapRoles }) + tail, 'f', { userIdStrict: true });
  };
  const { store } = await serve(
    parse([
      ['A1', 'a'],
      ['A2', 'b'],
      ['A3', 'c'],
    ]),
  );
  await store.load(
    parse(
      [
        ['A1', 'a'],
        ['A2', 'x'],
        ['A9', 'c'],
      ],
      ',',
    ),
  );
  expect([...store.index.winners.keys()]).toEqual(['id:A1']);
});

test('a long load lets other work run, serves the old version meanwhile, and keeps its turn', async () => {
  const { store, who } = await serve(parseAwsAuth({ mapUsers: entry('old') }));
  const mapUsers = Array.from({ length: 20_000 }, (_, n) => ({ userarn: user(`u${n}`) }));
  const slow = store.load(parseDynamicFile(JSON.stringify({ mapUsers }), 'f'));
  const quick = store.load(parseAwsAuth({ mapUsers: entry('last') }));
  await new Promise(setImmediate);
  expect(await who(user('old'))).toEqual([user('old'), 'dev']);

  expect((await slow).mappings.entries).toHaveLength(20_000);
  await quick;
  expect([...store.index.winners.keys()]).toEqual([user('last')]);
});
