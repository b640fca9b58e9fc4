import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fakeBrowser } from '../../../test-support/login.js';
import { scratchFile } from '../../../test-support/scratch.js';
import { hasBrowser, openBrowser } from './open.js';

test.each([
  ['linux', {}, false],
  ['linux', { DISPLAY: ':0' }, true],
  ['linux', { WAYLAND_DISPLAY: 'wayland-0' }, true],
  ['linux', { BROWSER: 'firefox' }, true],
  ['linux', { BROWSER: 'firefox', DISPLAY: ':10', SSH_CONNECTION: 'a' }, false],
  ['darwin', {}, true],
  ['darwin', { SSH_TTY: 'a' }, false],
  ['win32', {}, true],
])('on %s with %j, hasBrowser is %s', (platform, env, expected) =>
  expect(hasBrowser(env, platform)).toBe(expected),
);

test('the URL is one argument of the first program in BROWSER', async () => {
  const { path, tab } = fakeBrowser();
  const url = 'http://127.0.0.1/?a=$(b)&c=d;e';
  expect(await openBrowser(url, { BROWSER: `${path}:other` })).toBe(true);
  expect(await tab()).toBe(url);
});

test('an opener that keeps running is taken for the browser itself', async () => {
  const BROWSER = scratchFile('browser', '#!/bin/sh\nsleep 3\nexit 1\n');
  chmodSync(BROWSER, 0o700);
  expect(await openBrowser('http://127.0.0.1/', { BROWSER, PATH: process.env.PATH })).toBe(true);
});

test.each(['file:///notes.txt', 'mailto:a@example.com', '--help'])(
  '%s is not opened',
  async (url) => {
    const { path, tabs } = fakeBrowser();
    expect([await openBrowser(url, { BROWSER: path }), tabs()]).toEqual([false, []]);
  },
);

test.each(['/no/such/browser', `${process.execPath}/browser`, 'false'])(
  'the browser %s counts as a failure',
  async (BROWSER) =>
    expect(await openBrowser('http://127.0.0.1/', { BROWSER, PATH: process.env.PATH })).toBe(false),
);
