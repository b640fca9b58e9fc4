// Fills in `view`, `edit`, `admin` and other aggregated ClusterRoles, as kube-controller-manager would.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { IamKubeError } from '../core/error.js';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import type { Role } from '../kube/rbac.js';

const PATH = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
const START_TIMEOUT_MS = 60_000;

interface ClusterRole extends Role {
  readonly aggregationRule?: {
    readonly clusterRoleSelectors?: readonly { readonly matchLabels?: Record<string, string> }[];
  };
}

/** Resolves once the built-in roles are whole. Only `matchLabels` selects. */
export async function aggregateClusterRoles(client: KubeClient): Promise<{ close(): void }> {
  const informer: Informer<ClusterRole, ClusterRole> = new Informer(client, {
    path: PATH,
    select: (role) => role,
    onChange() {
      for (const role of outdated([...informer.items.values()])) {
        // A write that loses to another comes round again with that one's event.
        client.replace(`${PATH}/${encodeURIComponent(role.metadata.name)}`, role).catch(() => {});
      }
    },
    onError() {},
  });
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!informer.synced || outdated([...informer.items.values()]).length > 0) {
    if (Date.now() > deadline) {
      informer.close();
      throw new IamKubeError(
        'program-failed',
        'kube-apiserver did not take the aggregated ClusterRoles in time',
      );
    }
    await sleep(25);
  }
  return { close: () => informer.close() };
}

/** The roles whose rules must change, with their new rules. */
function outdated(roles: readonly ClusterRole[]): ClusterRole[] {
  return roles.flatMap((role) => {
    const selectors = role.aggregationRule?.clusterRoleSelectors;
    if (!selectors) return [];
    const isSelected = ({ metadata }: ClusterRole): boolean =>
      selectors.some(
        ({ matchLabels }) =>
          matchLabels &&
          Object.entries(matchLabels).every(([key, value]) => metadata.labels?.[key] === value),
      );
    const parts = roles
      .filter((it) => it !== role && isSelected(it))
      .flatMap((it) => it.rules ?? []);
    // Without repeats, roles that select each other stop growing.
    const rules = [...new Map(parts.map((rule) => [JSON.stringify(rule), rule])).entries()]
      .sort()
      .map(([, rule]) => rule);
    return isDeepStrictEqual(rules, role.rules ?? []) ? [] : [{ ...role, rules }];
  });
}
