// Who is an admin, who can become one, and of whom that is unknown: `who-can '*' '*'`, by cluster.
import { ANYTHING } from '../../access/model/evaluator.js';
import { principalKey } from '../../access/model/identities.js';
import type { Actor, Reach } from '../../access/review/answer.js';
import type { AccessReview } from '../../access/review/review.js';
import type { Level } from './model.js';

export interface Standing {
  readonly level: Extract<Level, 'admin' | 'path-to-admin' | 'unknown'>;
  readonly reach: Reach & Actor & { readonly cluster: string };
}

export interface Standings {
  /** By `standingKey`. */
  readonly byKey: ReadonlyMap<string, Standing>;
  /** The parts of the pictures that the search could not take into account. */
  readonly unread: readonly Reach[];
}

export function standingsOf(review: AccessReview): Standings {
  const { allowed, indirect, unknown } = review.whoCan(ANYTHING);
  const isUnread = ({ kind }: Reach): boolean => kind === 'Unread' || kind === 'Outside';
  const byKey = new Map<string, Standing>();
  const add = (level: Standing['level'], reaches: readonly Reach[]): void => {
    for (const reach of reaches.filter((it) => !isUnread(it)) as Standing['reach'][]) {
      const key = standingKey(reach);
      if (!byKey.has(key)) byKey.set(key, { level, reach });
    }
  };
  add('admin', allowed);
  add('path-to-admin', indirect);
  add('unknown', unknown);
  return { byKey, unread: unknown.filter(isUnread) };
}

type HolderName = Pick<Reach, 'kind' | 'name' | 'cluster' | 'subjectCluster'>;

/** Equal for one principal or subject in one cluster, however its ARN is written. */
export function standingKey(holder: HolderName): string {
  return JSON.stringify([holder.cluster, holderKey(holder)]);
}

/** Equal for one principal, or for subjects of one name, in every cluster. */
export function holderKey({ kind, name, subjectCluster }: HolderName): string {
  return JSON.stringify([kind, kind.startsWith('AWS') ? principalKey(name) : name, subjectCluster]);
}
