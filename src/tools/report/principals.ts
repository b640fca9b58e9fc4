// The table of principals by cluster.
import type { Grant } from '../../access/model/grants.js';
import { describeHeld } from '../../access/review/cluster-graph.js';
import { sorted } from '../../access/review/paths.js';
import { groupBy } from '../../core/group-by.js';
import { isBuiltIn } from './built-in.js';
import type { Holder } from './holders.js';
import { type ClusterAccess, LEVELS, type ReportPrincipal } from './model.js';
import { holderKey, type Standing, type Standings, standingKey } from './standings.js';

const READING = ['get', 'list', 'watch'];

type Cell = Holder & { readonly subjectCluster?: string };

export function principalsOf(holders: readonly Holder[], { byKey }: Standings): ReportPrincipal[] {
  const cells = new Map<string, Cell>();
  // Someone may reach admin with no sign-in or binding of their own, as by assuming a role.
  for (const [key, { reach }] of byKey) cells.set(key, { ...reach, grants: [] });
  for (const holder of holders) cells.set(standingKey(holder), holder);
  const named = groupBy(holders, holderKey);
  const rows = Array.from(groupBy(cells.values(), holderKey).values(), (alike) => {
    const [first] = alike as [Cell];
    const { kind, name, subjectCluster } = first;
    const access = alike.map((cell) => accessOf(cell, byKey.get(standingKey(cell))));
    // A subject that reaches into another cluster has its grants at home.
    const atHome = named.get(holderKey({ kind, name })) ?? [];
    const grants = atHome.flatMap((it) => it.grants.map(describeHeld));
    return { kind, name, subjectCluster, isBuiltIn: isBuiltIn(first, grants), access };
  });
  const rank = ({ isBuiltIn, access }: ReportPrincipal): number =>
    Math.min(...access.map(({ level }) => LEVELS.indexOf(level))) + (isBuiltIn ? LEVELS.length : 0);
  return sorted(rows).sort((a, b) => rank(a) - rank(b));
}

function accessOf({ cluster, signIn, grants }: Holder, standing?: Standing): ClusterAccess {
  const held = { signIn, grants: [...new Set(grants.map(describeHeld))] };
  if (standing) {
    const { level, reach } = standing;
    const isShown = level === 'admin' && grants.length > 0;
    return { cluster, level, ...held, path: isShown ? undefined : reach.via };
  }
  if (grants.some(({ kind, rules }) => !rules && kind !== 'node'))
    return { cluster, level: 'unknown', ...held };
  const writing = grants.filter(writes);
  const deciding = writing.length > 0 ? writing : grants.filter(({ rules }) => rules?.length);
  if (deciding.length === 0) return { cluster, level: 'none', ...held };
  const scopes = deciding.flatMap(({ namespace }) => namespace ?? []);
  const namespaces = scopes.length < deciding.length ? undefined : [...new Set(scopes)].sort();
  return { cluster, level: writing.length > 0 ? 'write' : 'read', namespaces, ...held };
}

/** The Node authorizer has no rules, but is known to let a node write. */
function writes({ kind, rules = [] }: Grant): boolean {
  return kind === 'node' || rules.some(({ verbs }) => verbs.some((it) => !READING.includes(it)));
}
