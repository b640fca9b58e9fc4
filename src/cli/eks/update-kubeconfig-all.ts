import { printable } from '../../core/quote.js';
import { editKubeconfig, readKubeconfig } from '../../kube/kubeconfig/edit.js';
import { diffOf } from '../../tools/update-kubeconfig/diff.js';
import { discoverFleet } from '../../tools/update-kubeconfig/fleet/discover.js';
import type { Fleet } from '../../tools/update-kubeconfig/fleet/model.js';
import {
  type Change,
  markedContexts,
  type SyncOptions,
  type SyncResult,
  syncFleet,
} from '../../tools/update-kubeconfig/fleet/sync.js';
import type { ConvertOptions } from '../../tools/update-kubeconfig/obstacle.js';
import { reportFailure, warn } from '../failure.js';
import type { Io } from '../io.js';
import { counted, terminalOf } from '../terminal.js';
import { type FleetFlags, openSource } from './fleet-source.js';
import { ownCommand } from './own-command.js';

export interface AllFlags extends FleetFlags {
  command: string;
  isCommandGiven?: boolean;
  proxyUrl?: string;
  prune?: boolean;
  dryRun?: boolean;
}

const DONE: Record<Change['verb'], string> = {
  add: 'Added',
  update: 'Updated',
  rename: 'Renamed',
  remove: 'Removed',
  select: 'Switched to',
};

export async function updateAll(
  paths: readonly string[],
  flags: AllFlags,
  diffOptions: ConvertOptions,
  io: Io,
): Promise<void> {
  // A broken file stops the command before it calls AWS.
  const files = paths.map(readKubeconfig);
  const { fleet, summary } = await findFleet(flags, io);
  const { isCommandGiven = false, nameTemplate, proxyUrl, prune } = flags;
  const command: SyncOptions['command'] = isCommandGiven ? [flags.command] : ownCommand(io);
  const options = { command, isCommandGiven, nameTemplate, proxyUrl, prune, env: io.env };

  // New contexts join the earlier ones. Every other file is only kept up to date.
  const holders = files.filter(({ config }) => markedContexts(config.contexts).length > 0);
  const [target = files[0]] = holders;
  const configs = files.map(({ config }) => config);
  const warnings = [...fleet.notes];
  const stale: string[] = [];
  let isChanged = false;
  for (const [index, file] of files.entries()) {
    if (file !== target && !holders.includes(file)) continue;
    const sync = { ...options, adds: file === target };
    const edited = await editKubeconfig(
      file.path,
      (config): SyncResult => syncFleet(config, configs.with(index, config), fleet, sync),
      flags,
    );
    configs[index] = edited.after;
    const { result } = edited;
    const lines = result.changes.map(
      ({ verb, subject }) => `${DONE[verb]} ${printable(subject)}\n`,
    );
    if (flags.dryRun)
      io.out(edited.wasEmpty ? edited.text : diffOf(file.path, edited, diffOptions));
    else if (lines.length > 0) io.out(`${lines.join('')}Saved ${printable(file.path)}\n`);
    isChanged ||= lines.length > 0;
    warnings.push(...result.warnings);
    stale.push(...result.stale);
  }

  if (stale.length > 0) {
    warnings.push(
      `the cluster or role of ${counted(stale.length, 'context')} is gone; remove with --prune: ${stale.join(', ')}`,
    );
  }
  if (isChanged && command.some((path) => path.includes('_npx'))) {
    warnings.push(
      'kubectl will run the copy that npx keeps only for a time; run `npm install -g iamkube`',
    );
  }
  if (fleet.failures.length > 0) io.err(`${summary}; not all could be read\n`);
  else io.err(`${summary}${isChanged ? '' : '; nothing to change'}\n`);
  for (const warning of warnings) warn(io, warning);
  for (const failure of fleet.failures) reportFailure(failure, io);
}

async function findFleet(flags: AllFlags, io: Io): Promise<{ fleet: Fleet; summary: string }> {
  const { source, regions } = await openSource(flags, io);
  const tally = { accountsRead: 0, clusters: 0 };
  const accounts = counted(source.accounts.length, 'account');
  const label = (): string =>
    `Read ${tally.accountsRead} of ${accounts}, and found ${counted(tally.clusters, 'cluster')}`;
  const finding = discoverFleet(source, regions, tally).finally(() => source.close());
  const fleet = await terminalOf(io).progress(label, finding);
  const hint = flags.regions || flags.region ? '' : ' (--regions looks elsewhere)';
  const where = fleet.regions.length > 0 ? `, in ${fleet.regions.join(', ')}${hint}` : '';
  const found = counted(new Set(fleet.clusters.map((it) => it.cluster.arn)).size, 'cluster');
  return { fleet, summary: `Found ${found} in ${accounts}${where}` };
}
