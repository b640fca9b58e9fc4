// Trust: contexts share users and clusters by name, across all the files in KUBECONFIG. Only the
// context that was asked for may come to sign in as someone else, and a warning says when it does.
import { isDeepStrictEqual } from 'node:util';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { argsAfterScript, programOf, scriptOf } from '../../kube/exec-command.js';
import { variablesOf } from '../../kube/exec-plugin.js';
import type {
  KubeCluster,
  Kubeconfig,
  KubeconfigFile,
  KubeUser,
} from '../../kube/kubeconfig/schema.js';
import { oidcPluginOf } from '../../kube/oidc-plugin.js';
import { runsIamkube } from './convert.js';
import type { Entries } from './entries.js';
import { type ConvertOptions, obstacleTo } from './obstacle.js';
import { isPublicOidcArgument } from './oidc-entries.js';

/** The first file that has any of the entries' names, so that no earlier file hides them. */
export function chooseFile(files: readonly KubeconfigFile[], entries: Entries): string {
  const has = (list: Kubeconfig['users' | 'clusters' | 'contexts'], wanted: string): boolean =>
    !!list?.some(({ name }) => name === wanted || withoutNumber(name) === wanted);
  const holder = files.find(
    ({ config }) =>
      has(config.clusters, entries.name) ||
      has(config.users, entries.userAlias || entries.name) ||
      has(config.contexts, entries.contextName),
  );
  return (holder ?? files[0])?.path ?? '';
}

/** Puts the entries into `config`, which is that of one of `files`. */
export function putEntries(
  config: Kubeconfig,
  files: readonly KubeconfigFile[],
  entries: Entries,
  options: ConvertOptions,
): { written: object[]; isNew: boolean; warnings: string[] } {
  const { name: preferred, cluster, user, userAlias, contextName: name, namespace } = entries;
  const contexts = files.flatMap((file) => file.config.contexts ?? []);
  const users = files.flatMap((file) => file.config.users ?? []);
  const clusters = files.flatMap((file) => file.config.clusters ?? []);
  const own = named(config.contexts, name);
  const othersWith = (key: 'user' | 'cluster', wanted: string): string =>
    contexts
      .filter((entry) => entry !== own && entry.context?.[key] === wanted)
      .map((entry) => quote(entry.name))
      .join(', ');
  const isSameUser = (wanted: string): boolean =>
    signsInAlike(named(users, wanted)?.user, user, options);

  const userName = firstUsable(
    userAlias || preferred,
    (it) => !othersWith('user', it) || isSameUser(it),
  );
  if (userAlias && userName !== userAlias) {
    const fault = `the context ${othersWith('user', userAlias)} signs in with the user ${quote(userAlias)}, and this would change who that is`;
    throw new IamKubeError('usage', `${fault}; pass another --user-alias, or none`);
  }
  const clusterName = firstUsable(
    preferred,
    (it) => !othersWith('cluster', it) || mayShare(named(clusters, it)?.cluster, entries),
  );

  const warnings: string[] = [];
  const signIn = (it: KubeUser | null | undefined): string => describeSignIn(it ?? {}, options);
  const earlierName = own?.context?.user ?? '';
  for (const lost of new Set([earlierName, userName])) {
    const earlier = named(users, lost);
    if (!earlier || isSameUser(lost)) continue;
    const subject = lost === earlierName ? `context ${quote(name)}` : `user ${quote(lost)}`;
    warnings.push(`${subject} changes its sign-in from ${signIn(earlier.user)} to ${signIn(user)}`);
  }
  const server = named(clusters, clusterName)?.cluster?.server;
  const followers = othersWith('cluster', clusterName);
  if (followers && server && server !== cluster.server) {
    warnings.push(`the cluster has moved to ${cluster.server}, for the context ${followers} too`);
  }
  const chooser = files.find((file) => file.config === config || file.config['current-context']);
  if (chooser && chooser.config !== config && chooser.config['current-context'] !== name) {
    const fix = 'switch with `kubectl config use-context`';
    warnings.push(`kubectl will still take current-context from ${chooser.path}; ${fix}`);
  }

  // A cluster or user is replaced whole: a token left over would outrank the plugin.
  const written = {
    cluster: { cluster, name: clusterName },
    context: {
      context: {
        ...own?.context,
        ...(namespace && { namespace }),
        cluster: clusterName,
        user: userName,
      },
      name,
    },
    user: { name: userName, user },
  };
  config.apiVersion ??= 'v1';
  config.kind ??= 'Config';
  config['current-context'] = name;
  config.clusters = withEntry(config.clusters, written.cluster);
  config.contexts = withEntry(config.contexts, written.context);
  config.users = withEntry(config.users, written.user);
  return { written: [written.context, written.user, written.cluster], isNew: !own, warnings };
}

function named<T extends { name: string }>(
  list: readonly T[] | null | undefined,
  name: string,
): T | undefined {
  return list?.find((entry) => entry.name === name);
}

function withEntry<T extends { name: string }>(list: T[] | null | undefined, entry: T): T[] {
  const index = list?.findIndex(({ name }) => name === entry.name) ?? -1;
  return list && index >= 0 ? list.with(index, entry) : [...(list ?? []), entry];
}

/** NAME, NAME@2, NAME@3 and so on. No EKS cluster has an @ in its name. */
export function firstUsable(name: string, isUsable: (name: string) => boolean): string {
  let candidate = name;
  for (let number = 2; !isUsable(candidate); number++) candidate = `${name}@${number}`;
  return candidate;
}

/** The name that `firstUsable` started from. */
export function withoutNumber(name: string | null | undefined): string {
  return (name ?? '').replace(/@\d+$/, '');
}

/** kubectl writes out empty fields whenever it saves a file. They mean nothing. */
function fieldsSet(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

function signsInAlike(
  earlier: KubeUser | null | undefined,
  { exec: wanted }: KubeUser,
  options: ConvertOptions,
): boolean {
  const { exec, ...others } = earlier ?? {};
  if (!exec?.command || !wanted || Object.keys(fieldsSet(others)).length > 0) return false;
  return (
    isDeepStrictEqual([exec.args, variablesOf(exec)], [wanted.args, variablesOf(wanted)]) &&
    (runsIamkube(exec, options) || !obstacleTo(exec, [], options))
  );
}

/** Only EKS's word may change the CA that other contexts trust, as when a cluster is made anew. */
function mayShare(
  earlier: KubeCluster | null | undefined,
  { cluster, isFromEks }: Entries,
): boolean {
  const caOf = (it: KubeCluster): string => it['certificate-authority-data'] ?? '';
  if (earlier && !isFromEks && caOf(earlier) !== caOf(cluster)) return false;
  return connectsAlike(earlier, cluster);
}

/** Whether two entries differ in no more than their server and CA. */
export function connectsAlike(
  earlier: KubeCluster | null | undefined,
  wanted: KubeCluster,
): boolean {
  const route = (cluster: KubeCluster): object =>
    fieldsSet({ ...cluster, server: null, 'certificate-authority-data': null, extensions: null });
  return !earlier || isDeepStrictEqual(route(earlier), route(wanted));
}

/** Names a user's way of signing in, and no secret. */
function describeSignIn(
  { exec, extensions: _, ...stored }: KubeUser,
  options: ConvertOptions,
): string {
  const fields = Object.keys(fieldsSet(stored));
  if (!exec?.command || fields.length > 0) return fields.join(' and ') || 'no credential';
  const oidc = oidcPluginOf(exec);
  if (oidc) return `OIDC with ${publicOidcFlags(oidc.flags)}`;
  const { profile, role, roleArn, ssoAccountId, ssoRoleName } =
    options.parseTokenCommand(argsAfterScript(exec)) ?? {};
  const { AWS_PROFILE, AWS_DEFAULT_PROFILE } = variablesOf(exec);
  const choices = {
    '--sso-account-id': ssoAccountId,
    '--sso-role-name': ssoRoleName,
    '--profile': profile,
    AWS_PROFILE,
    AWS_DEFAULT_PROFILE,
    role: roleArn ?? role,
  };
  const shown = Object.entries(fieldsSet(choices)).map(([key, value]) => `${key} ${quote(value)}`);
  return `${programOf(scriptOf(exec) ?? exec.command)} with ${shown.join(' and ') || "the shell's credentials"}`;
}

function publicOidcFlags(flags: readonly string[]): string {
  const shown = flags.filter((arg, index) => isPublicOidcArgument(arg, flags[index - 1]));
  return quote(shown.join(' ').replace(/ --certificate-authority-data[= ]\S+/g, ''), 400);
}
