// The real programs that tests run: where to find them, and how to install the pinned versions.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const toolsDir = fileURLToPath(new URL('../.tools', import.meta.url));

const versionOf = (path) => String(spawnSync(path, ['--version']).stdout);

const kubernetes = (version) => ({
  packages: [`kubernetes-server=${version}`, `kubernetes-client=${version}`],
  programs: ['kube-apiserver', 'kube-controller-manager', 'kubectl'],
  // Tests pin behaviour that differs between minor versions, so no other will do.
  fits: (find) => versionOf(find('kube-apiserver')).includes(`v${version.replace(/\d+$/, '')}`),
});

/** Each toolset is one conda-forge environment, unless it is a `systemPackage`. */
export const toolsets = {
  'kubernetes-1.34': kubernetes('1.34.3'),
  'kubernetes-1.30': kubernetes('1.30.3'),
  etcd: { packages: ['etcd=3.4.16'], programs: ['etcd'] },
  aws: {
    packages: ['awscli=2.36.47'],
    programs: ['aws'],
    fits: (find) => versionOf(find('aws')).startsWith('aws-cli/2.'),
  },
  moto: {
    packages: ['moto=5.1.22', 'flask', 'flask-cors'],
    programs: ['moto_server'],
    // It cannot say its version, so one on PATH serves only when none can be installed.
    fits: () => !findInstaller(),
  },
  helm: { packages: ['kubernetes-helm=4.2.0'], programs: ['helm'] },
  terraform: {
    packages: [
      'terraform=1.15.5',
      'opentofu=1.11.5',
      'terraform-provider-kubernetes=3.1.0',
      'terraform-provider-helm=3.1.2',
    ],
    programs: ['terraform', 'tofu'],
    // The providers are files of the environment, which a Terraform on PATH does not bring.
    fits: () => false,
  },
  'terraform-aws': {
    packages: ['terraform=1.15.5', 'terraform-provider-aws=6.46.0'],
    programs: ['terraform'],
    fits: () => false,
  },
  shells: {
    packages: ['zsh=5.9', 'fish=4.6.0', 'powershell=7.6.6'],
    programs: ['zsh', 'fish', 'pwsh'],
  },
  prometheus: { packages: ['prometheus=2.34.0'], programs: ['prometheus'] },
  actionlint: {
    packages: ['actionlint=1.7.12', 'shellcheck=0.11.0'],
    programs: ['actionlint', 'shellcheck'],
  },
  'node-windows': { packages: ['nodejs=22.22.2'], programs: ['node.exe'], platform: 'win-64' },
  // conda-forge lacks these, and only .ci/run may install packages for the whole machine.
  chromium: { packages: ['chromium'], programs: ['chromium'], systemPackage: true },
  qemu: {
    packages: ['qemu-user', 'libc6-arm64-cross', 'unzip'],
    programs: ['qemu-aarch64', 'unzip'],
    systemPackage: true,
  },
  wine: { packages: ['wine', 'wine64'], programs: ['wine', 'wineserver'], systemPackage: true },
  buildah: {
    packages: ['buildah', 'bubblewrap'],
    programs: ['buildah', 'bwrap'],
    systemPackage: true,
  },
};

export const toolsetDir = (name) => join(toolsDir, name);

function onPath(program) {
  const dirs = (process.env.PATH ?? '').split(delimiter);
  return dirs.map((dir) => join(dir, program)).find((path) => existsSync(path));
}

const findInstaller = () => ['micromamba', 'mamba', 'conda'].find(onPath);

/** The path of each program in a toolset, or undefined when the toolset is missing. */
export function locate(name) {
  const { programs, fits, platform } = toolsets[name];
  const installed = (program) => join(toolsetDir(name), platform ? '' : 'bin', program);
  const paths = (find) => Object.fromEntries(programs.map((program) => [program, find(program)]));
  if (programs.map(installed).every(existsSync)) return paths(installed);
  if (programs.every(onPath) && (fits?.(onPath) ?? true)) return paths(onPath);
  return undefined;
}

/** Installs what is missing, and returns the toolsets that are still missing after that. */
export function installMissing(names = Object.keys(toolsets)) {
  const installer = findInstaller();
  const missing = () => names.filter((name) => !locate(name));
  for (const name of installer ? missing() : []) {
    const { packages, systemPackage, platform } = toolsets[name];
    if (systemPackage) continue;
    console.error(`Installing ${packages.join(' ')} into .tools/${name}`);
    const channel = ['--override-channels', '-c', 'conda-forge'];
    if (platform) channel.push('--platform', platform);
    spawnSync(installer, ['create', '-y', '-q', '-p', toolsetDir(name), ...channel, ...packages], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }
  return missing();
}
