import { delimiter, dirname, resolve, sep } from 'node:path';
import { readText, readTextIfPresent } from '../../config/read.js';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { defaultKubeconfigPath } from './home.js';
import {
  type KubeCluster,
  type Kubeconfig,
  type KubeconfigFile,
  type KubeUser,
  miscasedKey,
  parseKubeconfig,
} from './schema.js';
import { clusterFault, userFault } from './validate.js';

type ListName = 'clusters' | 'users' | 'contexts';
type NamedEntry<Name extends ListName> = NonNullable<Kubeconfig[Name]>[number];

/** A cluster and the user who reaches it. Paths in both are absolute. */
export interface KubeContext {
  name: string;
  namespace: string;
  cluster: KubeCluster;
  clusterName?: string;
  user: KubeUser;
  userName: string;
  /** The file that defines the user, or else the cluster. */
  file: string;
  /** The file that `--kubeconfig` named, which a printed command has to name too. */
  kubeconfig?: string;
}

export interface KubeconfigOptions {
  env: Env;
  /** As kubectl's `--kubeconfig`. Default: the files in KUBECONFIG, or ~/.kube/config. */
  kubeconfig?: string;
  /** Default: the current context. */
  context?: string;
  /** Replaces the cluster's address, as `--master` does in the Go tools. */
  server?: string;
}

/** The files that kubectl would read, most important first. */
export function kubeconfigPaths({ env, kubeconfig }: KubeconfigOptions): string[] {
  if (kubeconfig) return [kubeconfig];
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return listed.length > 0 ? [...new Set(listed)] : [defaultKubeconfigPath(env)];
}

/** The name of every context, in the order of the files. */
export function contextNames(options: KubeconfigOptions): string[] {
  const contexts = readKubeconfigs(options).flatMap(({ config }) => config.contexts ?? []);
  return [...new Set(contexts.flatMap(({ name }) => name || []))];
}

function readKubeconfigs(options: KubeconfigOptions): KubeconfigFile[] {
  return kubeconfigPaths(options).flatMap((path) => {
    const content = options.kubeconfig ? readText(path) : readTextIfPresent(path);
    return content === undefined ? [] : [parseKubeconfig(content, path)];
  });
}

/** Merges kubeconfig files as kubectl does, where the first to define a name wins. */
export function loadContext(options: KubeconfigOptions): KubeContext {
  const paths = kubeconfigPaths(options);
  const files = readKubeconfigs(options);
  const invalid = (message: string): IamKubeError => {
    const hint = miscasedKey(files.map(({ config }) => config));
    return new IamKubeError('kubeconfig-invalid', hint ? `${message} (${hint})` : message);
  };
  const lacks = (fault: string): IamKubeError => invalid(`${paths.join(delimiter)}: ${fault}`);
  if (files.length === 0) throw lacks('no such file; pass --kubeconfig or set KUBECONFIG');

  function find<Name extends ListName>(list: Name, name: string) {
    const label = `${list.slice(0, -1)} named ${quote(name)}`;
    for (const { path, config, errorAt } of files) {
      const entries = (config[list] ?? []) as NamedEntry<Name>[];
      const index = entries.findIndex((entry) => entry.name === name);
      const entry = entries[index];
      const refuse = (fault: string | undefined): void => {
        if (fault) throw invalid(errorAt([list, index], `the ${label} ${fault}`).message);
      };
      if (entry) return { entry, path, refuse };
    }
    throw lacks(`there is no ${label}`);
  }

  const name =
    options.context || files.map(({ config }) => config['current-context']).find(Boolean);
  if (!name) throw lacks('no current-context is set');
  const { context } = find('contexts', name).entry;
  const cluster = find('clusters', context?.cluster ?? '');
  const user = context?.user ? find('users', context.user) : undefined;
  const address = { ...cluster.entry.cluster, ...(options.server && { server: options.server }) };
  cluster.refuse(clusterFault(address, user?.entry.user ?? {}));
  if (!address.server?.includes('://')) address.server = `http://${address.server}`;
  user?.refuse(userFault(user.entry.user ?? {}));
  return {
    name,
    namespace: context?.namespace || 'default',
    cluster: withAbsolutePaths(address, cluster.path, ['certificate-authority']),
    clusterName: cluster.entry.name,
    user: user ? userWithAbsolutePaths(user.entry.user ?? {}, user.path) : {},
    userName: user?.entry.name ?? '',
    file: (user ?? cluster).path,
    kubeconfig: options.kubeconfig,
  };
}

/** Paths in a kubeconfig are relative to the file that holds them. */
function withAbsolutePaths<T extends object>(entry: T, file: string, keys: (keyof T)[]): T {
  const paths = keys
    .filter((key) => entry[key])
    .map((key) => [key, resolve(dirname(file), `${entry[key]}`)]);
  return { ...entry, ...Object.fromEntries(paths) };
}

function userWithAbsolutePaths(user: KubeUser, file: string): KubeUser {
  // A bare command name is looked up in PATH instead.
  const exec = user.exec?.command.includes(sep)
    ? withAbsolutePaths(user.exec, file, ['command'])
    : user.exec;
  return {
    ...withAbsolutePaths(user, file, ['tokenFile', 'client-certificate', 'client-key']),
    exec,
  };
}
