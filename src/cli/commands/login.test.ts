import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../../test-support/cli.js';
import {
  configPath,
  fakeBrowser,
  logIn,
  runAnswering,
  savedLogin,
  ssoConfig,
} from '../../../test-support/login.js';
import { scratchFile } from '../../../test-support/scratch.js';
import { silentLogger } from '../../core/log.js';
import { listen } from '../../http/server/listener.js';
import { createCertificate } from '../../pki/certificate.js';
import { START_URL } from '../../sandbox/identity-center/server.js';
import { useIdentityCenter } from '../login/login.fixture.js';

const world = useIdentityCenter();
const { home, callsTo } = world;
const approve = (url) => world.center.approve(url);
const login = (args, env, answer = approve) => runAnswering(['login', ...args], env, answer);
const token = (env) => runCli(['token', '-i', 'c', '--profile', 'dev'], { env });
const PKCE = ['--use-device-code=false', '--no-browser'];
const PORTAL = ['--start-url', START_URL, '--sso-region', 'us-east-1'];
const section = (name, url = START_URL) =>
  `[sso-session ${name}]\nsso_start_url = ${url}\nsso_region = us-east-1\nsso_registration_scopes = sso:account:access\n`;

describe('the flow', () => {
  const SSH = { SSH_CONNECTION: '127.0.0.1 1 127.0.0.1 22' };
  test.concurrent.for([
    ['a desktop', [], {}, '', '/authorize', 1],
    ['--no-browser', ['--no-browser'], {}, '', '/authorize', 0],
    ['--use-device-code', ['--use-device-code'], {}, '', '/device', 1],
    ['the setting', [], {}, 'sso_use_device_code = True', '/device', 1],
    ['the flag over the setting', PKCE, {}, 'sso_use_device_code = true', '/authorize', 0],
    ['SSH', [], { ...SSH, BROWSER: '', DISPLAY: ':0' }, '', '/device', 0],
    ["SSH with an editor's BROWSER", [], SSH, '', '/device', 1],
  ])('with %s', async ([, args, variables, setting, path, tabs], { expect }) => {
    const browser = fakeBrowser();
    const env = home({ BROWSER: browser.path, ...variables }, ssoConfig(world.center, setting));
    const result = await login(args, env, async (url) => {
      if (tabs) expect(await browser.tab()).toBe(url);
      await approve(url);
    });
    expect(result).toMatchObject({ code: 0, stdout: `Logged in to ${START_URL}\n` });
    expect(result.stderr).toContain(`  ${world.center.url}${path}?`);
    expect(/shows the code \w{4}-\w{4}/.test(result.stderr)).toBe(path === '/device');
    expect(browser.tabs()).toHaveLength(tabs);
    expect(await token(env)).toMatchObject({ code: 0, stderr: '' });
  });

  test('of an older profile is the device code, saved under the start URL', async () => {
    const config = `[profile dev]\nsso_start_url = ${START_URL}\nsso_region = us-east-1\nsso_account_id = 111122223333\nsso_role_name = ReadOnly\n`;
    const env = home({ BROWSER: fakeBrowser().path }, config);
    expect((await login(['--profile', 'dev'], env)).stderr).toContain('/device?');
    expect(savedLogin(env, START_URL).read()).not.toHaveProperty('refreshToken');
    expect((await token(env)).code).toBe(0);
  });
});

test('the login is private, and none of its secrets is printed or shown to the browser', async () => {
  const browser = fakeBrowser();
  const env = home({ BROWSER: browser.path });
  const { stdout, stderr } = await login([], env);
  const saved = savedLogin(env);
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  const { accessToken, refreshToken, clientSecret, ...rest } = saved.read();
  expect(rest).toEqual({
    startUrl: START_URL,
    region: 'us-east-1',
    clientId: expect.any(String),
    expiresAt: time,
    registrationExpiresAt: time,
  });
  const shown = stdout + stderr + (await browser.tab());
  for (const secret of [accessToken, refreshToken, clientSecret]) {
    expect(secret).toHaveLength(43);
    expect(shown).not.toContain(secret);
  }
  expect([saved.path, saved.folder].map((it) => statSync(it).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(readdirSync(saved.folder)).toHaveLength(1);
});

test('a registration is reused, unless the last login with it failed', async () => {
  const env = home();
  await login(PKCE, env);
  await login(PKCE, env, (url) => world.center.approve(url, 'deny'));
  expect(callsTo('RegisterClient')).toHaveLength(1);
  await login(PKCE, env);
  expect(callsTo('RegisterClient')).toHaveLength(2);
});

test('a browser that does not start is reported, with a command that works without one', async () => {
  const { code, stderr } = await login(PORTAL, home({ BROWSER: '/no/such/browser' }, null));
  const [, command] = /No browser could be started.*`iamkube login (.*)`/.exec(stderr);
  expect(code).toBe(0);
  expect(await login(command.split(' '), home({}, null))).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('/device?'),
  });
});

describe('a login that fails keeps the old one', () => {
  test.each([[PKCE], [['--use-device-code']]])('when it is denied, with %j', async (args) => {
    const env = home();
    await logIn(world.center, env);
    const before = savedLogin(env).read();
    const { code, stdout, stderr } = await login(args, env, (it) =>
      world.center.approve(it, 'deny'),
    );
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toContain('iamkube: the login was denied in the browser [login-failed]');
    expect(savedLogin(env).read()).toEqual(before);
  });

  test('when nobody approves the device', async () => {
    world.center.lifetimes.requestSeconds = 1;
    const { code, stderr } = await login(['--use-device-code'], home(), () => {});
    expect([code, stderr]).toEqual([1, expect.stringContaining('not approved in time')]);
  });

  test('when Identity Center is failing', async () => {
    world.eks.onCall = () => 'error';
    const { code, stderr } = await login(PKCE, home({ AWS_MAX_ATTEMPTS: '1' }));
    expect([code, stderr]).toEqual([1, expect.stringContaining('[credentials-unreachable]')]);
  });
});

test('a device outlasts a passing fault', async () => {
  const faults = ['reset'];
  world.eks.onCall = ({ action }) => (action.endsWith('CreateToken') ? faults.pop() : undefined);
  expect((await login(['--use-device-code'], home({ AWS_MAX_ATTEMPTS: '1' }))).code).toBe(0);
  expect(callsTo('CreateToken').map(({ error }) => error)).toEqual(['reset', undefined]);
});

describe('the session', () => {
  const two = () => ssoConfig(world.center, section('other'));
  const viaRole =
    '[profile ops]\nrole_arn = arn:aws:iam::111122223333:role/a\nsource_profile = dev';

  test.each([
    [['--sso-session', 'other'], { AWS_PROFILE: 'dev' }, 'other'],
    [['--profile', 'dev'], {}, 'corp'],
    [['--profile', 'ops'], {}, 'corp'],
    [[], { AWS_PROFILE: 'dev' }, 'corp'],
  ])('with %j and %j is %s', async (args, variables, name) => {
    const env = home(variables, two() + viaRole);
    expect((await login([...args, ...PKCE], env)).code).toBe(0);
    expect(existsSync(savedLogin(env, name).path)).toBe(true);
  });

  // biome-ignore format: a table
  test.each([
    [[], () => null, 2, /set it up with `iamkube login --start-url/],
    [[], two, 2, /pass --sso-session with one of "corp", "other"/],
    [['--profile', 'keys'], () => `[profile keys]\n${section('a')}`, 2, /"keys" does not use IAM Identity Center/],
    [['--sso-session', 'gone'], two, 1, /no sso-session section named "gone"/],
    [[], () => `[sso-session a]\nsso_start_url = ${START_URL}\n`, 1, /config:2: sso-session "a" lacks sso_region/],
    [[], () => section('a', 'http://a.awsapps.com/start'), 1, /sso_start_url: expected an address/],
    [['--sso-region', 'us-east-1'], two, 2, /--sso-region goes with --start-url/],
    [['--start-url', START_URL], () => null, 2, /pass --sso-region/],
    [['--start-url', START_URL, '--sso-region', 'us-east-1\nx = y'], () => null, 1, /is not an AWS region/],
    [['--start-url', `${START_URL}\nx = y`, '--sso-region', 'us-east-1'], () => null, 2, /expected an address/],
    [['--start-url', 'a.awsapps.com/start', '--sso-region', 'us-east-1'], () => null, 2, /expected an address/],
    [[...PORTAL, '--sso-session', 'a]\n[b'], () => null, 2, /cannot name a session/],
    [[...PORTAL, '--sso-session', 'a'], () => section('a', 'https://b.awsapps.com/start'), 2, /has another start URL/],
  ])('is refused before any call, with %j (case %#)', async (args, config, code, message) => {
    const result = await login(args, home({}, config()));
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
    expect(world.center.calls).toEqual([]);
  });
});

describe('--start-url', () => {
  const added = section('iamkube-sandbox');

  test('makes a private config file, and adds to it only once', async () => {
    const env = home({}, null);
    const copied = ['--start-url', `${START_URL}/#/?tab=accounts`, '--sso-region', 'us-east-1'];
    const first = await login([...copied, ...PKCE], env);
    expect(first.stdout).toContain(`Added [sso-session iamkube-sandbox] to ${configPath(env)}`);
    expect(first.stderr).toContain('update-kubeconfig --all --sso-session iamkube-sandbox');
    expect(statSync(configPath(env)).mode & 0o777).toBe(0o600);

    for (const args of [PORTAL, ['--start-url', `${START_URL}/`], []]) {
      expect((await login([...args, ...PKCE], env)).stdout).toBe(`Logged in to ${START_URL}\n`);
    }
    expect(readFileSync(configPath(env), 'utf8')).toBe(added);
  });

  const old = '# é\n[default]\nregion=eu-west-1   \ns3 =\n  a = b';
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  const utf16 = (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le');
  test.each([
    ['UTF-8', (text) => Buffer.from(text)],
    ['CRLF', (text) => Buffer.from(crlf(text))],
    ['a byte order mark', (text) => Buffer.from(`\ufeff${text}`)],
    ['Latin-1', (text) => Buffer.from(text, 'latin1')],
    ['UTF-16LE', utf16],
    ['UTF-16BE', (text) => utf16(text).swap16()],
  ])('keeps every byte of a file in %s', async (_, encode) => {
    for (const end of ['', '\n']) {
      const env = home({}, encode(old + end));
      expect((await login([...PORTAL, ...PKCE], env)).code).toBe(0);
      expect(readFileSync(configPath(env))).toEqual(encode(`${old}\n\n${added}`));
      expect((await login(PKCE, env)).code).toBe(0);
    }
  });

  test('picks a name that is free', async () => {
    const env = home({}, section('iamkube-sandbox', 'https://b.awsapps.com/start'));
    expect((await login([...PORTAL, ...PKCE], env)).stdout).toContain('iamkube-sandbox-2]');
  });

  test('adds one section when two logins end together', async () => {
    const env = home({}, null);
    const results = await Promise.all([1, 2].map(() => login([...PORTAL, ...PKCE], env)));
    expect(results.map(({ code }) => code)).toEqual([0, 0]);
    expect(readFileSync(configPath(env), 'utf8')).toBe(added);
  });

  test('leaves nothing behind if AWS does not know the portal', async () => {
    const env = home({}, null);
    const args = ['--start-url', 'https://typo.awsapps.com/start', '--sso-region', 'us-east-1'];
    const { code, stderr } = await login([...args, ...PKCE], env);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Invalid start url.*check that/)]);
    expect(readdirSync(env.HOME)).toEqual([]);
  });

  test.each([
    [`${START_URL}/?from=us`, 0, /authorize/],
    ['http://iamkube-sandbox.awsapps.com/start', 1, /does not redirect to AWS/],
    ['https://not-awsapps.com.example/start', 1, /does not redirect to AWS/],
  ])("with a company's own address that redirects to %s exits %i", async (location, code, text) => {
    const keyPair = await createCertificate({
      commonName: 'a',
      hosts: ['127.0.0.1'],
      isCa: true,
      lifetimeMs: 60_000,
    });
    const handler = (_, response) => void response.writeHead(302, { location }).end();
    const site = await listen({
      address: '127.0.0.1',
      port: 0,
      keyPair,
      handler,
      logger: silentLogger,
    });
    onTestFinished(() => site.close(0));
    const env = home(
      { AWS_CA_BUNDLE: scratchFile('ca.pem', keyPair.cert) },
      section('a', site.url),
    );
    expect(await login(PKCE, env)).toMatchObject({ code, stderr: expect.stringMatching(text) });
  });
});
