// Runs once before the e2e suites: packs the build and installs it outside the checkout, where no
// devDependency is in reach. Every suite then runs what a user gets.
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const json = (path) => JSON.parse(readFileSync(path, 'utf8'));

export function setup({ provide }) {
  const prefix = realpathSync(mkdtempSync(join(tmpdir(), 'iamkube-prefix-')));
  const installed = join(prefix, 'lib/node_modules/iamkube');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['xzf', pack(prefix), '--strip-components=1', '-C', installed]);
  // No test may reach a registry, so the declared dependencies come from this checkout.
  for (const [path, { dev }] of Object.entries(json('package-lock.json').packages)) {
    if (path && !dev) cpSync(path, join(installed, path), { recursive: true, dereference: true });
  }
  provide('npmPrefix', prefix);
  return () => rmSync(prefix, { recursive: true, force: true });
}

/** Packs a copy that has no `prepare` script, which would build again. Returns the tarball. */
function pack(dir) {
  const cwd = join(dir, 'source');
  const { scripts: _, ...manifest } = json('package.json');
  for (const name of [...manifest.files, 'README.md', 'LICENSE']) {
    if (!name.startsWith('!')) cpSync(name, join(cwd, name), { recursive: true });
  }
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest));
  const args = ['pack', '--offline', '--no-update-notifier', '--silent'];
  const env = { PATH: process.env.PATH, HOME: dir };
  return join(cwd, execFileSync('npm', args, { cwd, env, encoding: 'utf8' }).trim());
}
