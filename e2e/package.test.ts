// The packed package, laid out as npm would with only its declared dependencies. They are copied
// from this checkout, since no test may reach a registry.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { blocksOf } from './support/manual.js';
import { run } from './support/run.js';
import { scratchDir } from './support/scratch.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const json = (path) => JSON.parse(readFileSync(path, 'utf8'));
let app;
let installed;

beforeAll(async () => {
  app = scratchDir({ 'node_modules/iamkube/.keep': '' });
  installed = join(app, 'node_modules/iamkube');
  // From a copy with no `prepare` script, which npm would run, rebuilding dist under other suites.
  const { scripts: _, ...manifest } = json(join(root, 'package.json'));
  const source = scratchDir({ 'package.json': JSON.stringify(manifest) });
  for (const name of manifest.files.filter((it) => !it.startsWith('!'))) {
    cpSync(join(root, name), join(source, name), { recursive: true });
  }
  const packed = await run(
    'npm',
    ['pack', '--offline', '--no-update-notifier', '--silent', source],
    { cwd: app },
  );
  await run('tar', ['xzf', packed.stdout.trim(), '--strip-components=1', '-C', installed], {
    cwd: app,
  });
  for (const [path, { dev }] of Object.entries(json(join(root, 'package-lock.json')).packages)) {
    if (path && !dev)
      cpSync(join(root, path), join(app, path), { recursive: true, dereference: true });
  }
});

const node = (...args) => run(process.execPath, args, { cwd: app });

test('it takes at most 30 MB', async () => {
  const { stdout } = await run('du', ['-sk', 'node_modules'], { cwd: app });
  expect(Number.parseInt(stdout, 10) * 1024).toBeLessThan(30e6);
});

test('its bin runs the sandbox', async () => {
  const bin = join(installed, json(join(installed, 'package.json')).bin.iamkube);
  expect(await run(bin, ['sandbox', '--once'], { cwd: app })).toMatchObject({
    code: 0,
    stderr: '',
  });
});

test("the manual's test example runs", async () => {
  writeFileSync(join(app, 'example.mjs'), blocksOf('docs/sandbox.md', { language: 'js' })[0]);
  expect(await node('example.mjs')).toEqual({ code: 0, stdout: '', stderr: '' });
});

test.each([
  ['iamkube', 'getToken'],
  ['iamkube/authn', 'createChain'],
  ['iamkube/sandbox', 'startSandbox'],
])('CommonJS can require %s', async (entry, name) => {
  expect(await node('-p', `typeof require('${entry}').${name}`)).toEqual({
    code: 0,
    stdout: 'function\n',
    stderr: '',
  });
});

test('its types are whole, from ES modules and from CommonJS', async () => {
  const program = `
    import { getToken, type ReasonCode } from 'iamkube';
    import { createChain } from 'iamkube/authn';
    import { startSandbox } from 'iamkube/sandbox';
    export const expiry: Promise<Date> = getToken({ clusterId: 'a' }).then((it) => it.expiration);
    export const parts = [createChain, startSandbox];
    // @ts-expect-error
    export const code: ReasonCode = 'no-such-code';
  `;
  for (const name of ['app.mts', 'app.cts']) writeFileSync(join(app, name), program);
  const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types')];
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--lib', 'esnext', ...types];
  const checked = await run(join(root, 'node_modules/.bin/tsc'), [...flags, 'app.mts', 'app.cts'], {
    cwd: app,
  });
  expect(checked).toMatchObject({ code: 0, stdout: '' });
});
