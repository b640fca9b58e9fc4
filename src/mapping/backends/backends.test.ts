import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchDir } from '../../../test-support/scratch.js';
import { Sources } from '../../config/sources.js';
import { createLogger } from '../../core/log.js';
import { eventOf, listOf, startScriptedApi } from '../../kube/api-server.fixture.js';
import { mapIdentity } from '../mapper.js';
import { Backends } from './backends.js';
import { readConfigFile } from './mounted-file.js';

const arn = (name) => `arn:aws:iam::111122223333:role/${name}`;
const roles = (...names) => names.map((name) => ({ rolearn: arn(name), username: name }));
const dynamic = (...names) => JSON.stringify({ mapRoles: roles(...names) });
const config = (...names) => JSON.stringify({ server: { mapRoles: roles(...names) } });
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

async function start(modes, files = {}, { client, userIdStrict, restrictions } = {}) {
  const dir = scratchDir({ config: '', ...files });
  const path = (name) => join(dir, name);
  const log = [];
  const logger = createLogger({ write: (lines) => log.push(lines) });
  const sources = new Sources(logger);
  const backends = new Backends({
    modes,
    configFile: readConfigFile(path('config')),
    dynamicFile: { path: path('dynamic'), userIdStrict },
    modeFile: path('modes'),
    cluster: () => client,
    restrictions,
    logger,
    sources,
  });
  onTestFinished(() => backends.close());
  const usernames = () =>
    backends.current.flatMap(({ index }) =>
      [...(index?.winners.values() ?? [])].map(({ username }) => username),
    );
  return {
    backends,
    path,
    usernames,
    log,
    broken: () => sources.states.filter(({ fault }) => fault).map(({ kind }) => kind),
    write: (name, content) => writeFileSync(path(name), content),
    serves: (...names) => eventually(() => expect(usernames()).toEqual(names)),
    logs: (pattern) => eventually(() => expect(log.join('')).toMatch(pattern)),
  };
}

test.each([
  ['MountedFile', 'config', config],
  ['DynamicFile', 'dynamic', dynamic],
])('%s follows edits, and a broken one can only take away', async (mode, name, render) => {
  const { usernames, write, serves, logs, broken } = await start([mode], { [name]: render('a') });
  expect(usernames()).toEqual(['a']);
  write(name, `\ufeff${render('a', 'b', 'c')}\r\n`);
  await serves('a', 'b', 'c');
  expect(broken()).toEqual([]);
  write(name, render('a', 'b', 'new').slice(0, -1));
  await serves('a', 'b');
  await logs(/last good mappings kept/);
  expect(broken()).toEqual([mode]);
  write(name, Buffer.from(render('a', 'new'), 'utf16le'));
  await serves('a');
  write(name, render('new'));
  await serves('new');
  expect(broken()).toEqual([]);
});

test.each([
  ['deleted', (path) => rmSync(path)],
  ['emptied', (path) => writeFileSync(path, '')],
  ['grown past the limit', (path) => truncateSync(path, 65 * 1024 * 1024)],
])('a config or dynamic file that is %s grants nothing', async (_, spoil) => {
  const files = { config: config('admin'), dynamic: dynamic('a') };
  const { path, write, serves } = await start(['MountedFile', 'DynamicFile'], files);
  await serves('admin', 'a');
  for (const name of ['config', 'dynamic']) spoil(path(name));
  await serves();
  write('config', config('admin'));
  await serves('admin');
});

const outcomeFor = async ({ current }, name) => {
  const caller = { canonicalArn: arn(name), accountId: '111122223333', userId: 'AROA' };
  const { username, reason } = await mapIdentity(caller, current);
  return username ?? reason.code;
};
const hidden = [{ rolearn: arn('a'), username: 'uncovered' }, ...roles('b')];

test.each([
  ['config', 'deleted', (path) => rmSync(path)],
  ['config', 'emptied', (path) => writeFileSync(path, '\n')],
  ['config', 'broken', (path) => writeFileSync(path, 'server: {mapRoles: 3}')],
  ['dynamic', 'too large', (path) => truncateSync(path, 65 * 1024 * 1024)],
  ['dynamic', 'broken', (path) => writeFileSync(path, '{')],
  ['modes', 'broken', (path) => writeFileSync(path, '{"backendMode": "DynamicFile')],
])("a %s file that is %s uncovers no later backend's entry", async (name, _, spoil) => {
  const files =
    name === 'dynamic'
      ? { dynamic: dynamic('a'), config: JSON.stringify({ server: { mapRoles: hidden } }) }
      : { config: config('a'), dynamic: JSON.stringify({ mapRoles: hidden }) };
  const order = name === 'dynamic' ? 'DynamicFile MountedFile' : 'MountedFile DynamicFile';
  files.modes = JSON.stringify({ backendMode: order });
  const { backends, path, write, serves, logs } = await start(['MountedFile'], files);
  expect(await outcomeFor(backends, 'a')).toBe('a');
  spoil(path(name));
  await serves('uncovered', 'b');
  expect(await outcomeFor(backends, 'a')).toBe('mapping-withdrawn');
  expect(await outcomeFor(backends, 'b')).toBe('b');
  write(name, '{\n"MountedFile DynamicFile');
  await logs(new RegExp(`${name}:2`));
  expect(await outcomeFor(backends, 'a')).toBe('mapping-withdrawn');
  const whole = { config: config(), dynamic: dynamic(), modes: '{"backendMode": "DynamicFile"}' };
  write(name, whole[name]);
  await eventually(async () => expect(await outcomeFor(backends, 'a')).toBe('uncovered'));
});

test("an entry that a broken file has lost does not fall back to its account's", async () => {
  const accounts = '"mapAccounts": ["111122223333"]';
  const files = { dynamic: dynamic('a').replace('{', `{${accounts},`) };
  const { backends, write, serves } = await start(['DynamicFile'], files);
  write('dynamic', `{${accounts}`);
  await serves('');
  expect(await outcomeFor(backends, 'a')).toBe('mapping-withdrawn');
  expect(await outcomeFor(backends, 'b')).toBe(arn('b'));
});

test('a reload or a change of modes logs who gained and lost, but no scrubbed principal', async () => {
  const restrictions = { scrubbedAccounts: new Set(['999988887777']) };
  const files = { dynamic: dynamic('gone', 'same', 'promoted'), config: config('admin') };
  const { write, logs, log } = await start(['DynamicFile'], files, { restrictions });
  const secret = 'arn:aws:iam::999988887777:role/';
  const mapRoles = [
    ...roles('same'),
    { rolearn: arn('promoted'), username: 'promoted', groups: ['system:masters'] },
    { rolearn: `${secret}Hidden`, username: 'new' },
    { rolearn: `${secret}path/Hidden2` },
  ];
  expect(log.join('')).not.toContain('access changed');
  write('dynamic', JSON.stringify({ mapRoles }));
  await logs(
    /access changed.*gained=.*\[scrubbed\] as new.*lost=.*role\/gone as gone.*changed=.*as promoted -> .* in system:masters/,
  );
  expect(log.join('')).not.toMatch(/Hidden|999988887777|role\/same/);
  write('modes', '{"backendMode": "MountedFile"}');
  await logs(/access changed.*DynamicFile.*lostCount=3/);
  await logs(/access changed.*MountedFile.*gained=.*role\/admin/);
});

test('a file that cannot be read is not taken for an empty one', async () => {
  const { backends, logs } = await start(['DynamicFile'], { 'dynamic/inside': '' });
  expect(backends.current[0].index).toBeUndefined();
  expect(backends.current[0].isReadable).toBe(false);
  await logs(/is a folder/);
});

test('strict user IDs shut out a role that was made again', async () => {
  const file = JSON.stringify({ mapRoles: [{ rolearn: arn('a'), userid: 'AROAOLD' }] });
  const { backends } = await start(['DynamicFile'], { dynamic: file }, { userIdStrict: true });
  const find = (userId) => backends.current[0].index.find({ canonicalArn: arn('a'), userId });
  expect(find('AROAOLD')).toBeDefined();
  expect(find('AROANEW')).toBeUndefined();
});

test('the mode file rules from the start, and yields when deleted', async () => {
  const modes = '{"backendMode": "DynamicFile"}';
  const files = { config: config('old'), dynamic: dynamic('a'), modes };
  const { usernames, path, write, serves } = await start(['MountedFile'], files);
  expect(usernames()).toEqual(['a']);
  write('config', config('edited'));
  rmSync(path('modes'));
  await serves('edited');
});

test.each([
  ['{"backendMode": "DynamicFile CRD Nonsense"}', ['a']],
  ['{"backendMode": "File"', ['admin']],
  ['{"backendMode": "MountedFile"} // DynamicFile', ['admin']],
  ['', ['admin']],
  ['{"backendMode": "DynamicFile"}'.padEnd(64 * 1024 + 1), ['admin']],
])('broken mode file %# switches off what it does not name, and nothing on', async (text, kept) => {
  const modes = '{"backendMode": "MountedFile DynamicFile"}';
  const files = { config: config('admin'), dynamic: dynamic('a'), modes };
  const { backends, write, serves, broken } = await start(['MountedFile', 'CRD'], files);
  await serves('admin', 'a');
  write('modes', text);
  await serves(...kept);
  expect(backends.current.filter(({ isSwitchedOff }) => !isSwitchedOff)).toHaveLength(1);
  expect(broken()).toEqual(['ModeFile']);
});

test('a mode file whose first version is broken switches off what it does not name', async () => {
  const files = { config: config('admin'), dynamic: dynamic('a') };
  const { write, serves } = await start(['MountedFile', 'DynamicFile'], files);
  write('modes', '{"backendMode": "DynamicFile');
  await serves('a');
});

test('a server that starts on a broken mode file uses the configured backends', async () => {
  const files = { config: config('admin'), dynamic: dynamic('a'), modes: '{"DynamicFile' };
  const { usernames, broken } = await start(['MountedFile'], files);
  expect([usernames(), broken()]).toEqual([['admin'], ['ModeFile']]);
});

const awsAuth = (uid, resourceVersion, mapRoles) => ({
  metadata: { name: 'aws-auth', namespace: 'kube-system', uid, resourceVersion },
  data: { mapRoles },
});

test.each([
  ['edited', awsAuth('1', '2', `[${arn('a')}`), ['a']],
  ['deleted', undefined, []],
  ['deleted and made again, broken', awsAuth('2', '2', `[${arn('a')}`), []],
])('aws-auth %s while the watch was away', async (_, later, expected) => {
  const lists = [[awsAuth('1', '1', JSON.stringify(roles('a', 'b')))], later ? [later] : []];
  let watch;
  const { client } = await startScriptedApi(({ searchParams }, response, { method }) => {
    if (method === 'POST') response.writeHead(403).end('{"message":"events is forbidden"}');
    else if (searchParams.has('watch')) watch = response;
    else response.end(listOf(lists.shift()));
  });
  const { serves, logs, broken } = await start(['EKSConfigMap'], {}, { client });
  await serves('a', 'b');
  await eventually(() => watch.end(eventOf('ERROR', { code: 410 })));
  await logs(later ? /event not recorded.*forbidden/ : /mappings not found/);
  await serves(...expected);
  expect(broken()).toEqual(later ? ['EKSConfigMap'] : []);
});

test('objects work while their status cannot be written, and it is written later', async () => {
  const object = { metadata: { name: 'a' }, spec: { arn: arn('a'), username: 'a' } };
  const writes = [];
  const { client } = await startScriptedApi(({ pathname, searchParams }, response, { method }) => {
    if (method === 'GET') return searchParams.has('watch') || response.end(listOf([object]));
    writes.push(`${method} ${pathname.split('/').at(-1)}`);
    response.writeHead(writes.length === 1 ? 403 : 200).end('{}');
  });
  const { serves, logs } = await start(['CRD'], {}, { client });
  await serves('a');
  await logs(/status not written/);
  await eventually(() => expect(writes).toEqual(['PATCH status', 'PATCH status', 'POST events']));
});
