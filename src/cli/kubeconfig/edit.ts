// What `eks update-kubeconfig` and `oidc update-kubeconfig` have in common.
import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { stringify } from 'yaml';
import { expandPath } from '../../aws/credentials/environment.js';
import { InputFiles } from '../../aws/credentials/input-files.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { editKubeconfig, readKubeconfig } from '../../kube/kubeconfig/edit.js';
import { kubeconfigPaths } from '../../kube/kubeconfig/load.js';
import { type ConvertScope, convertUsers } from '../../tools/update-kubeconfig/convert.js';
import { diffOf } from '../../tools/update-kubeconfig/diff.js';
import type { Entries } from '../../tools/update-kubeconfig/entries.js';
import type { ConvertOptions } from '../../tools/update-kubeconfig/obstacle.js';
import { chooseFile, putEntries } from '../../tools/update-kubeconfig/update.js';
import { parseTokenCommand } from '../eks/token-arguments.js';
import { usageError, warn } from '../failure.js';
import type { Io } from '../io.js';
import { readOidcArguments } from '../oidc/arguments.js';
import { asLines } from '../terminal.js';

export interface EditFlags {
  command: string;
  kubeconfig?: string;
  dryRun?: boolean;
  verbose?: boolean;
}

export function pathsToEdit(flags: EditFlags, io: Io): string[] {
  // An unset variable in a script must not send the change to ~/.kube/config.
  if (flags.kubeconfig === '') throw usageError('--kubeconfig is empty');
  return kubeconfigPaths({ env: io.env, kubeconfig: flags.kubeconfig }).map((path) =>
    resolve(path.startsWith('~') ? expandPath(path, io.env) : path),
  );
}

/** With `hasSecret`, a dry run never prints the whole file. */
export async function writeEntries(
  entries: Entries,
  paths: string[],
  flags: EditFlags & { hasSecret?: boolean },
  io: Io,
): Promise<void> {
  const files = paths.map(readKubeconfig);
  const target = chooseFile(files, entries);
  const options = convertOptions(flags, io);
  const edited = await editKubeconfig(
    target,
    (config) => {
      const current = files.map((file) => (file.path === target ? { ...file, config } : file));
      return putEntries(config, current, entries, options);
    },
    flags,
  );
  const { written, isNew, warnings } = edited.result;
  // Scripts save a dry run as a new kubeconfig, as they do with the AWS CLI.
  if (flags.dryRun && edited.wasEmpty && !flags.hasSecret) io.out(edited.text);
  else if (flags.dryRun) io.out(diffOf(target, edited, options));
  else if (isNew) io.out(asLines(`Added new context ${entries.contextName} to ${target}`));
  else io.out(asLines(`Updated context ${entries.contextName} in ${target}`));
  if (flags.verbose && !flags.dryRun) {
    const shown = written.map((it) => stringify(it, { lineWidth: 0 }));
    io.out(`Entries:\n\n${shown.join('\n')}\n`);
  }
  for (const warning of warnings) warn(io, warning);
}

export async function convertFiles(
  paths: string[],
  flags: EditFlags,
  io: Io,
  scope: ConvertScope = 'all',
): Promise<void> {
  const present = paths.filter((path) => existsSync(path));
  if (present.length === 0) {
    throw new IamKubeError('kubeconfig-invalid', `${paths.join(delimiter)}: no such file`);
  }
  // A broken file stops the command before any other is changed.
  const files = present.map((path) => readKubeconfig(path).config);
  const options = convertOptions(flags, io);
  const verb = flags.dryRun ? 'Would convert' : 'Converted';
  const report = flags.dryRun ? io.err : io.out;
  for (const path of present) {
    const edited = await editKubeconfig(
      path,
      (it) => convertUsers(it, files, options, scope),
      flags,
    );
    if (flags.dryRun) io.out(diffOf(path, edited, options));
    if (edited.result.length === 0) report(asLines(`Nothing to convert in ${path}`));
    for (const { user, changes, obstacle } of edited.result) {
      const who = `user ${quote(user)} in ${path}`;
      if (obstacle) warn(io, `left ${who} alone: ${obstacle}`);
      else report(asLines(`${verb} ${who}: ${changes.join(', ')}`));
    }
  }
}

export function convertOptions({ command }: EditFlags, io: Io): ConvertOptions {
  return {
    command,
    env: io.env,
    awsFiles: new InputFiles(),
    parseTokenCommand: (args) => parseTokenCommand(args, io),
    readOidcPlugin: (args, env) => readOidcArguments(args, env).settings,
  };
}
