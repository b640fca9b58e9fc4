// Lays the provider out as an unpacked filesystem mirror. A lock file holds a hash of the whole
// folder, so its files depend on nothing but the build: not on the path or time.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { readBytes } from '../config/read.js';
import { cannotWrite } from '../config/write.js';
import { type Env, homeOf, IS_WINDOWS } from '../core/env.js';
import { codeOf, IamKubeError } from '../core/error.js';

/** What `source` says in `required_providers`. No registry serves it. */
export const SOURCE_ADDRESS = 'iamkube.local/iamkube/iamkube';

const PREFIX = 'terraform-provider-iamkube_v';
const MAX_FILE_BYTES = 512 * 1024 * 1024;
const LICENCES = 'THIRD-PARTY-LICENSES.txt';
const GO_ARCH: Readonly<Record<string, string>> = { x64: 'amd64', ia32: '386' };

/** The files of a provider by name. Terraform runs the one whose name starts as a provider's does. */
export type ProviderFiles = ReadonlyMap<string, Buffer>;

export interface InstallOptions {
  files: ProviderFiles;
  mirrorDir: string;
  version: string;
  /** As Terraform names it, such as `linux_amd64`. */
  platform: string;
}

/** Terraform and OpenTofu both look here, unless a `provider_installation` block says otherwise. */
export function defaultMirrorDir(env: Env): string {
  if (IS_WINDOWS && env.APPDATA) return join(env.APPDATA, 'terraform.d', 'plugins');
  return join(homeOf(env), '.terraform.d', 'plugins');
}

export function platformName(nodePlatform: string, nodeArch: string): string {
  return `${nodePlatform === 'win32' ? 'windows' : nodePlatform}_${GO_ARCH[nodeArch] ?? nodeArch}`;
}

/** The provider that runs on Node, from the package's `dist` folder. */
export function nodeProvider(distDir: string, version: string, platform: string): ProviderFiles {
  if (platform.startsWith('windows_')) {
    const fix = 'run "terraform install" with the standalone iamkube.exe';
    throw new IamKubeError('usage', `on Windows a provider must be an .exe file; ${fix}`);
  }
  const bundleDir = join(distDir, 'terraform');
  return new Map([
    [`${PREFIX}${version}`, Buffer.from("#!/usr/bin/env node\nrequire('./provider.cjs');\n")],
    // Without it, a package.json further up could make Node take the launcher for an ES module.
    ['package.json', Buffer.from('{ "type": "commonjs" }\n')],
    [LICENCES, readBytes(join(distDir, LICENCES))],
    ...readdirSync(bundleDir).map((name) => [name, readBytes(join(bundleDir, name))] as const),
  ]);
}

/** A copy of the standalone executable, so that the lock file pins the code that runs. */
export function standaloneProvider(path: string, version: string): ProviderFiles {
  const suffix = /\.exe$/i.test(path) ? '.exe' : '';
  return new Map([[`${PREFIX}${version}${suffix}`, readBytes(path, MAX_FILE_BYTES)]]);
}

/** Returns the folder that holds the provider. */
export function installProvider({ files, mirrorDir, version, platform }: InstallOptions): string {
  const folder = join(mirrorDir, SOURCE_ADDRESS, version, platform);
  try {
    if (!holds(folder, files)) replace(folder, files);
  } catch (cause) {
    throw cannotWrite(folder, cause);
  }
  return folder;
}

function holds(folder: string, files: ProviderFiles): boolean {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return (
    names.length === files.size &&
    names.every((name) => files.get(name)?.equals(readBytes(join(folder, name), MAX_FILE_BYTES))) &&
    names.every((name) => !name.startsWith(PREFIX) || isExecutable(join(folder, name)))
  );
}

function isExecutable(path: string): boolean {
  return IS_WINDOWS || (statSync(path).mode & 0o100) !== 0;
}

/** Terraform must never hash half a package into a lock file, so the folder arrives whole. */
function replace(folder: string, files: ProviderFiles): void {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(join(dirname(folder), '.staging-'));
  try {
    const fresh = join(staging, 'new');
    mkdirSync(fresh);
    for (const [name, bytes] of files) {
      writeFileSync(join(fresh, name), bytes, { mode: name.startsWith(PREFIX) ? 0o755 : 0o644 });
    }
    if (holds(folder, files)) return;
    if (existsSync(folder)) renameSync(folder, join(staging, 'old'));
    renameSync(fresh, folder);
  } catch (error) {
    // Another install of the same files came first.
    if (codeOf(error) !== 'ENOTEMPTY') throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
