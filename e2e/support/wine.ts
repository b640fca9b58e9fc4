// Runs Windows' own build of Node under Wine, in a Windows of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { CLI, run } from '../../test-support/run.js';
import { scratchDir, scratchEnv, scratchFile } from '../../test-support/scratch.js';

/** A path of this machine, as a Windows program names it. */
export const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`;

export async function startWine(programs) {
  const WINEPREFIX = scratchDir();
  // What npm installs: a script for Git Bash, and a batch file.
  const bin = scratchDir({
    iamkube: '#!/bin/sh\n',
    'iamkube.cmd': `@node "${windowsPath(CLI)}" %*\r\n`,
  });
  // Wine 8 lacks the socket option TCP_KEEPALIVE, and fails a connection that asks for it.
  const withoutKeepAlive = scratchFile(
    'wine.cjs',
    "require('net').Socket.prototype.setKeepAlive = function () { return this; };",
  );
  const base = scratchEnv({
    NODE_OPTIONS: `--require=${windowsPath(withoutKeepAlive)}`,
    WINEPREFIX,
    WINEDEBUG: '-all',
    // Without these two, Wine offers to download .NET and a browser engine.
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
    WINEPATH: [bin, dirname(programs['node.exe'])].map(windowsPath).join(';'),
  });

  /** The standard streams are files, since Node cannot write to a Unix pipe under Wine. */
  function start(args, { env, cwd = scratchDir() } = {}) {
    const dir = scratchDir({ in: '', out: '', err: '' });
    const stdio = ['in', 'out', 'err'].map((name) => openSync(join(dir, name), 'r+'));
    const child = spawn(programs.wine, args, { env: { ...base, ...env }, cwd, stdio });
    for (const fd of stdio) closeSync(fd);
    const read = (name) => readFileSync(join(dir, name), 'utf8');
    const ended = once(child, 'exit').then(([code]) => ({
      code,
      stdout: read('out'),
      stderr: read('err'),
    }));
    return { ended, stdout: () => read('out') };
  }

  expect(await start(['winecfg', '-v', 'win10']).ended).toMatchObject({ code: 0 });
  // Wine takes seconds to start, and stays up while any program runs.
  const waiting = start([programs['node.exe'], '-e', 'setTimeout(() => {}, 600_000)']);
  const profile = join(WINEPREFIX, 'drive_c/users', userInfo().username);
  return {
    /** The folder that USERPROFILE names. */
    profile,
    save(name, content) {
      mkdirSync(dirname(join(profile, name)), { recursive: true });
      writeFileSync(join(profile, name), content);
    },
    startNode: (args, options) => start([programs['node.exe'], ...args], options),
    iamkube: (args, options) =>
      start([programs['node.exe'], windowsPath(CLI), ...args], options).ended,
    /** Ends the programs of this prefix, and no others. */
    async close() {
      await start(['wineboot', '--kill', '--shutdown']).ended;
      await waiting.ended;
      // Wine's server outlives the last program, and saves the registry into the prefix as it ends.
      expect(await run(programs.wineserver, ['--wait'], { env: base })).toMatchObject({ code: 0 });
    },
  };
}
