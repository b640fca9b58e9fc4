import { clientConfig } from '../../aws/client-config.js';
import { resolveAws } from '../../aws/credentials/resolve.js';
import { describeCluster } from '../../aws/eks.js';
import { type EntryOptions, entriesFor } from '../../tools/update-kubeconfig/entries.js';
import { awsSettingsFrom } from '../aws-flags.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import {
  convertFiles,
  convertOptions,
  type EditFlags,
  pathsToEdit,
  writeEntries,
} from '../kubeconfig/edit.js';
import { type AllFlags, updateAll } from './update-kubeconfig-all.js';

export interface UpdateFlags extends AllFlags, EditFlags, EntryOptions {
  all?: boolean;
  name?: string;
  assumeRoleArn?: string;
  convert?: boolean;
}

export function run(flags: UpdateFlags, io: Io): Promise<void> {
  const paths = pathsToEdit(flags, io);
  if (flags.all) return updateAll(paths, flags, convertOptions(flags, io), io);
  if (flags.convert) return convertFiles(paths, flags, io);
  if (!flags.name) throw usageError('pass --name, --all or --convert');
  return update(flags.name, paths, flags, io);
}

async function update(name: string, paths: string[], flags: UpdateFlags, io: Io): Promise<void> {
  const { assumeRoleArn: roleArn } = flags;
  const roles = roleArn ? [{ roleArn, sessionName: 'EKSDescribeClusterSession' }] : [];
  const aws = resolveAws({ ...awsSettingsFrom(flags, io, 'eks'), roles });
  const cluster = await describeCluster(name, clientConfig(aws, 'eks'));
  const { profile, profileFrom } = aws.config;
  const envProfile = profileFrom && !flags.profile ? profile.name : undefined;
  const entries = entriesFor(cluster, { ...flags, envProfile });
  await writeEntries(entries, paths, flags, io);
}
