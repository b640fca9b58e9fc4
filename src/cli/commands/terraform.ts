import { arch, platform } from 'node:os';
import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { printable } from '../../core/quote.js';
import {
  defaultMirrorDir,
  installProvider,
  nodeProvider,
  type ProviderFiles,
  platformName,
  SOURCE_ADDRESS,
  standaloneProvider,
} from '../../terraform/install.js';
import { usageError } from '../failure.js';
import { addExamples, list } from '../flags.js';
import type { Io } from '../io.js';
import { VERSION } from '../version.js';

const OWN_PLATFORM = platformName(platform(), arch());

export function define(command: Command, io: Io): void {
  addExamples(
    command.command('install'),
    'iamkube terraform install',
    'iamkube terraform install --dir ./mirror --platform linux_amd64,darwin_arm64',
  )
    .description(`Install the provider ${SOURCE_ADDRESS} for Terraform and OpenTofu`)
    .option('--dir <path>', 'the filesystem mirror (default: ~/.terraform.d/plugins)')
    .option('--platform <os_arch>', "the platforms to serve (default: this machine's)", platforms)
    .action((flags: { dir?: string; platform?: string[] }) => {
      if (flags.dir === '') throw usageError('--dir is empty');
      const mirrorDir = resolve(flags.dir ?? defaultMirrorDir(io.env));
      const wanted = (flags.platform ?? [OWN_PLATFORM]).map(
        (it) => [it, filesFor(it, io)] as const,
      );
      for (const [name, files] of wanted) {
        const folder = installProvider({ files, mirrorDir, version: VERSION, platform: name });
        io.out(`Installed ${SOURCE_ADDRESS} ${VERSION} in ${printable(folder)}\n`);
      }
    });
}

function filesFor(name: string, { standalone }: Io): ProviderFiles {
  // This file is bundled into dist/cli.
  if (!standalone) return nodeProvider(join(import.meta.dirname, '..'), VERSION, name);
  if (name === OWN_PLATFORM) return standaloneProvider(standalone, VERSION);
  const fix = `run the executable for ${name}, or use the npm package`;
  throw usageError(`this executable is the provider for ${OWN_PLATFORM} only; ${fix}`);
}

function platforms(text: string, earlier?: string[]): string[] {
  const names = list(text, earlier);
  if (names.length > 0 && names.every((name) => /^[a-z]+_[a-z\d]+$/.test(name))) return names;
  throw new InvalidArgumentError('Expected a platform such as linux_amd64.');
}
