// Which accounts a command is about: those of eksctl's file, or the one that the flags name.

import { type AwsContext, resolveAws } from '../../aws/credentials/resolve.js';
import { IamKubeError } from '../../core/error.js';
import { type ClusterConfig, readClusterConfig } from '../../workload/eksctl/cluster-config.js';
import { EXAMPLE_SCOPE, type Scope } from '../../workload/eksctl/functions.js';
import type { Listed } from '../../workload/eksctl/list.js';
import { serviceAccountFromFlags } from '../../workload/eksctl/service-accounts.js';
import { isSelected } from '../../workload/setup/filter.js';
import type { ServiceAccountName } from '../../workload/setup/names.js';
import type { Deletion } from '../../workload/setup/unlisted.js';
import { awsSettingsFrom } from '../aws-flags.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import type { AccountFlags, DeleteFlags, SetupFlags } from './flags.js';

type ListOf<T> = (config: ClusterConfig) => Listed<T>[];

export function configFrom({ configFile }: SetupFlags): ClusterConfig | undefined {
  return configFile === undefined ? undefined : readClusterConfig(configFile);
}

/** In the region of the flags, which must be the file's if that names one. */
export function awsFrom(flags: SetupFlags, config: ClusterConfig | undefined, io: Io): AwsContext {
  if (flags.region && config?.region && flags.region !== config.region) {
    throw usageError(`--region differs from the region in ${config.path}`);
  }
  // As in eksctl: the profile's region may hold another cluster of the same name.
  if (config && flags.issuer === undefined && !config.region && !flags.region) {
    throw new IamKubeError('file-invalid', `${config.path}: has no metadata.region`);
  }
  return resolveAws(awsSettingsFrom({ ...flags, region: flags.region ?? config?.region }, io));
}

/**
 * What `create` is to make. Every fault is found here, before any call, but a file's entries can be
 * completed only once AWS has said which account it is.
 */
export function specsFrom<T>(
  argument: string | undefined,
  flags: AccountFlags,
  config: ClusterConfig | undefined,
  format: { inFile: ListOf<T>; fromFlags(account: ServiceAccountName): T },
): (account: Omit<Scope, 'region'>) => T[] {
  if (!config) {
    const spec = format.fromFlags(namedAccount(argument, flags));
    return () => [spec];
  }
  const entries = chosenEntries(argument, flags, config, format.inFile);
  const region = flags.region ?? config.region;
  const read = ({ partition, account }: Omit<Scope, 'region'>): T[] =>
    entries.map((entry) => entry.read({ partition, account, region }));
  read(EXAMPLE_SCOPE);
  return read;
}

export function deletionFrom(
  argument: string | undefined,
  flags: DeleteFlags,
  config: ClusterConfig | undefined,
  inFile: ListOf<unknown>,
): Deletion {
  const { roleOnly, onlyMissing } = flags;
  if (!config) {
    if (onlyMissing) throw usageError('--only-missing needs --config-file');
    return { roleOnly, accounts: [namedAccount(argument, flags)] };
  }
  if (!onlyMissing) return { roleOnly, accounts: chosenEntries(argument, flags, config, inFile) };
  // Here the filters choose among the unlisted accounts, not the listed ones.
  return { roleOnly, allBut: chosenEntries(argument, {}, config, inFile), filters: flags };
}

export function chosenEntries<T>(
  argument: string | undefined,
  { include, exclude }: Pick<AccountFlags, 'include' | 'exclude'>,
  config: ClusterConfig,
  inFile: ListOf<T>,
): Listed<T>[] {
  if (argument !== undefined) throw usageError('with --config-file, choose accounts by --include');
  const entries = inFile(config);
  // eksctl refuses this too: the glob is most likely mistyped.
  if (include && !entries.some((entry) => isSelected(entry, { include }))) {
    throw usageError(`no account in ${config.path} matches --include`);
  }
  return entries.filter((entry) => isSelected(entry, { include, exclude }));
}

function namedAccount(argument: string | undefined, flags: AccountFlags): ServiceAccountName {
  if (flags.include || flags.exclude)
    throw usageError('--include and --exclude need --config-file');
  const given = argument ?? flags.name;
  if (!given || (argument && flags.name)) {
    throw usageError('name one ServiceAccount, or pass --config-file');
  }
  return parseAccount(given, flags.namespace);
}

/** Reads NAME or NAMESPACE/NAME, beside the value of `--namespace`. */
export function parseAccount(text: string, inNamespace?: string): ServiceAccountName {
  const [, namespace = inNamespace, name = text] = /^([^/]*)\/(.*)$/s.exec(text) ?? [];
  if (inNamespace && namespace !== inNamespace) throw usageError('two namespaces are named');
  return serviceAccountFromFlags({ metadata: { namespace, name } }).metadata;
}
