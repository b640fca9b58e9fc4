// Trust: no context that exists comes to sign in as someone else, and the current one stays. So a
// new entry only ever takes a free name, and a user's identity is written once and never edited.
import { IamKubeError } from '../../../core/error.js';
import { groupBy } from '../../../core/group-by.js';
import { quote } from '../../../core/quote.js';
import type { Kubeconfig } from '../../../kube/kubeconfig/schema.js';
import { withoutNumber } from '../update.js';
import { clusterEntryFor, isUpToDate, refreshCluster } from './clusters.js';
import { type ContextMark, contextMarkOf, keyOf, sourceOf, withMark } from './marks.js';
import { type Merged, mergedView, reasonToKeepName } from './merged.js';
import type { Fleet, FoundCluster } from './model.js';
import { contextName, DEFAULT_TEMPLATES, templateFault } from './names.js';
import { isUnedited, type MarkedContext, prune } from './prune.js';
import { type PluginOptions, refreshPlugin, userFor, userNameFor } from './users.js';

export interface SyncOptions extends PluginOptions {
  /** Default: the one that named the earlier contexts of the same login or profile. */
  readonly nameTemplate?: string | undefined;
  readonly proxyUrl?: string | undefined;
  readonly prune?: boolean | undefined;
  /** Whether this is the file that gets the new contexts. */
  readonly adds: boolean;
}

export interface Change {
  readonly verb: 'add' | 'update' | 'rename' | 'remove' | 'select';
  /** Such as `context prod`. */
  readonly subject: string;
}

export interface SyncResult {
  readonly changes: Change[];
  readonly warnings: string[];
  /** The contexts that `--prune` would look at. */
  readonly stale: string[];
}

/** A context that the fleet calls for. */
interface WantedContext {
  readonly found: FoundCluster;
  readonly mark: ContextMark;
  readonly name: string;
}

export function markedContexts(entries: Kubeconfig['contexts']): MarkedContext[] {
  return (entries ?? []).flatMap((entry) => {
    const mark = contextMarkOf(entry.context);
    return mark ? [{ entry, mark }] : [];
  });
}

/** Brings `config`, which is one of `files`, in line with the fleet. */
export function syncFleet(
  config: Kubeconfig,
  files: readonly Kubeconfig[],
  fleet: Fleet,
  options: SyncOptions,
): SyncResult {
  const merged = mergedView(config, files);
  const marked = markedContexts([...merged.contexts.all]);
  const existing = groupBy(marked, ({ mark }) => keyOf(mark));
  const result: SyncResult = { changes: [], warnings: [], stale: [] };

  refreshClusters(fleet, merged, result);
  const gone = marked.filter(
    ({ entry, mark }) => merged.contexts.canEdit(entry) && fleet.isGone(mark.cluster, mark.signIn),
  );
  const added: string[] = [];
  for (const wanted of wantedContexts(fleet, marked, options)) {
    const present = existing.get(keyOf(wanted.mark));
    if (!present && options.adds) added.push(addContext(wanted, merged, options, result));
    for (const it of present ?? []) updateContext(it, wanted, merged, options, result);
  }
  if (options.prune) {
    const removed = prune(gone, merged, (message) => result.warnings.push(message));
    for (const name of removed) result.changes.push({ verb: 'remove', subject: `context ${name}` });
  } else result.stale.push(...gone.map(({ entry }) => entry.name));

  const [first] = added;
  if (first) {
    config.apiVersion ??= 'v1';
    config.kind ??= 'Config';
  }
  for (const list of [merged.clusters, merged.contexts, merged.users]) list.save();
  // Some people keep contexts and no current one, so that every command has to name its cluster.
  if (first && merged.current.length === 0 && merged.contexts.all.length === 0) {
    config['current-context'] = first;
    result.changes.push({ verb: 'select', subject: `context ${first}` });
  }
  return result;
}

function refreshClusters({ clusters }: Fleet, merged: Merged, { changes }: SyncResult): void {
  const byArn = new Map(clusters.map(({ cluster }) => [cluster.arn, cluster]));
  for (const entry of merged.clusters.all) {
    const cluster = byArn.get(withoutNumber(entry.name));
    if (!cluster || !entry.cluster || !merged.clusters.canEdit(entry)) continue;
    const what = refreshCluster(entry.cluster, cluster);
    if (what) changes.push({ verb: 'update', subject: `the ${what} of cluster ${entry.name}` });
  }
}

/** In the order of their names. Throws if the template gives two of them one name. */
function wantedContexts(
  { clusters }: Fleet,
  marked: readonly MarkedContext[],
  options: SyncOptions,
): WantedContext[] {
  const defaults: string[] = Object.values(DEFAULT_TEMPLATES);
  const remembered = new Map(
    marked
      .filter(({ mark }) => !defaults.includes(mark.nameTemplate))
      .map(({ mark }) => [sourceOf(mark.signIn), mark.nameTemplate]),
  );
  const all = clusters.flatMap((found) =>
    found.account.identities.map(({ signIn }): WantedContext => {
      const kind = 'profile' in signIn ? 'profiles' : 'sso';
      const chosen = options.nameTemplate ?? remembered.get(sourceOf(signIn));
      const isUsable = chosen !== undefined && !templateFault(chosen, kind);
      const nameTemplate = isUsable ? chosen : DEFAULT_TEMPLATES[kind];
      const mark = { cluster: found.cluster.arn, signIn, nameTemplate };
      return { found, mark, name: contextName(nameTemplate, found, signIn) };
    }),
  );
  // Numbering them would leave it to chance which of `web` and `web@2` is production.
  for (const [name, [one, other]] of groupBy(all, (it) => it.name)) {
    if (!one || !other) continue;
    const both = [one, other].map(({ mark }) => userNameFor(mark)).sort();
    const message = `the template ${quote(one.mark.nameTemplate)} gives the name ${quote(name)} to both ${both.join(' and ')}; pass a --name-template that tells them apart`;
    throw new IamKubeError('usage', message);
  }
  return all.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function addContext(
  { found, mark, name: wantedName }: WantedContext,
  merged: Merged,
  options: SyncOptions,
  result: SyncResult,
): string {
  const cluster = clusterEntryFor(found.cluster, merged.clusters, options.proxyUrl);
  const user = merged.users.claim(userNameFor(mark));
  merged.users.add({ name: user, user: userFor(found.cluster, mark.signIn, options) });
  const name = claimName(wantedName, merged, result);
  merged.contexts.add({ name, context: { cluster, user, extensions: withMark(undefined, mark) } });
  result.changes.push({ verb: 'add', subject: `context ${name}` });
  return name;
}

function updateContext(
  marked: MarkedContext,
  wanted: WantedContext,
  merged: Merged,
  options: SyncOptions,
  result: SyncResult,
): void {
  const { entry, mark } = marked;
  const { context, name } = entry;
  if (!context || !merged.contexts.canEdit(entry) || !isUnedited(marked, merged)) return;
  const changed = (what: string): number =>
    result.changes.push({ verb: 'update', subject: `the ${what} of context ${name}` });

  const user = merged.users.get(context.user);
  if (merged.users.canEdit(user) && user.user?.exec) {
    const before = JSON.stringify(user.user.exec);
    refreshPlugin(user.user.exec, wanted.found.cluster, options);
    if (JSON.stringify(user.user.exec) !== before) changed('command');
  }

  // An entry that another command has replaced, or an earlier file hides, does not follow the cluster.
  const reached = merged.clusters.get(context.cluster)?.cluster;
  const isDirect = reached?.['certificate-authority-data'] && !reached['tls-server-name'];
  const isLost = !reached || (isDirect && !isUpToDate(reached, wanted.found.cluster));
  const proxyUrl = options.proxyUrl ?? reached?.['proxy-url'] ?? undefined;
  if (isLost || proxyUrl !== (reached?.['proxy-url'] ?? undefined)) {
    const cluster = clusterEntryFor(wanted.found.cluster, merged.clusters, proxyUrl);
    if (cluster !== context.cluster || !reached) changed('route');
    context.cluster = cluster;
  }

  // A name that was changed by hand lasts until the template itself is changed.
  if (options.nameTemplate === undefined || options.nameTemplate === mark.nameTemplate) return;
  const reason = reasonToKeepName(entry, merged);
  if (name !== wanted.name && reason) {
    result.warnings.push(`the context ${quote(name)} keeps its name, since ${reason}`);
  } else if (name !== wanted.name) {
    entry.name = claimName(wanted.name, merged, result);
    result.changes.push({ verb: 'rename', subject: `context ${name} to ${entry.name}` });
  }
  context.extensions = withMark(context, wanted.mark);
}

function claimName(wanted: string, merged: Merged, { warnings }: SyncResult): string {
  const name = merged.contexts.claim(wanted);
  if (name !== wanted) warnings.push(`the name ${quote(wanted)} is taken, so used ${quote(name)}`);
  return name;
}
