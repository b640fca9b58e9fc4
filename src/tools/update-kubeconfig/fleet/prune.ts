// Trust: this is the only code that deletes kubeconfig entries. Each must carry our mark, a context
// must be as we wrote it and not the current one, and no context in any file may still need the rest.
import { quote } from '../../../core/quote.js';
import { withoutNumber } from '../update.js';
import { type ContextMark, isMarked } from './marks.js';
import { type EntryOf, type Merged, reasonToKeepName } from './merged.js';
import { isAsWritten } from './users.js';

export interface MarkedContext {
  readonly entry: EntryOf<'contexts'>;
  readonly mark: ContextMark;
}

/** Whether the context still has the cluster and the user that we gave it. */
export function isUnedited({ entry: { context }, mark }: MarkedContext, merged: Merged): boolean {
  const { user } = merged.users.get(context?.user) ?? {};
  return withoutNumber(context?.cluster) === mark.cluster && isAsWritten(user, mark);
}

/** Removes those of `gone` that may be removed, and gives their names. */
export function prune(
  gone: readonly MarkedContext[],
  merged: Merged,
  warn: (message: string) => void,
): string[] {
  const removed = new Set<EntryOf<'contexts'>>();
  for (const marked of gone) {
    const kept = `kept the context ${quote(marked.entry.name)}, whose cluster or role is gone, since`;
    const reason = reasonToKeepName(marked.entry, merged);
    if (reason) warn(`${kept} ${reason}`);
    else if (!isUnedited(marked, merged)) warn(`${kept} it has been edited`);
    else removed.add(marked.entry);
  }

  const staying = [...merged.contexts.all, ...merged.contexts.own()].filter(
    (it) => !removed.has(it),
  );
  const neededUsers = new Set(staying.map(({ context }) => context?.user));
  const neededClusters = new Set(staying.map(({ context }) => context?.cluster));
  for (const entry of removed) {
    merged.contexts.remove(entry);
    const user = merged.users.get(entry.context?.user);
    if (user && !neededUsers.has(user.name)) merged.users.remove(user);
    const cluster = merged.clusters.get(entry.context?.cluster);
    if (cluster && isMarked(cluster.cluster) && !neededClusters.has(cluster.name)) {
      merged.clusters.remove(cluster);
    }
  }
  return [...removed].map(({ name }) => name);
}
