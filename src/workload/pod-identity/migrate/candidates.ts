// The accounts that a migration is about, and what the cluster and EKS say of each.
import type { Association } from '../../../aws/pod-identity.js';
import { quote } from '../../../core/quote.js';
import type { KubeClient } from '../../../kube/client.js';
import { apiPath } from '../../../kube/path.js';
import type { KubeObject } from '../../../kube/types.js';
import { readServiceAccount } from '../../irsa/annotations.js';
import { WorkloadPlan } from '../../output/resources.js';
import { type Filters, isSelected } from '../../setup/filter.js';
import { keyOf, type ServiceAccountName } from '../../setup/names.js';
import { planEach } from '../../setup/plan-each.js';
import { nameOf, serviceAccountPath } from '../../setup/service-account.js';
import { AWS_NODE } from '../../setup/unlisted.js';
import { irsaRoleOf } from '../account.js';
import { type AssociationIndex, indexAssociations } from '../association.js';
import { type EksTarget, ownRoleName } from '../eks-target.js';
import { placementObstacle, readPlacement } from './placement.js';
import { type Workload, workloadReader } from './workloads.js';

/** Some accounts by name, or all that pass the filters. */
export type Selection =
  | { readonly accounts: readonly ServiceAccountName[] }
  | { readonly namespace?: string; readonly filters: Filters };

export interface Candidate extends ServiceAccountName {
  readonly object: KubeObject;
  readonly roleArn: string;
  readonly roleName: string;
  readonly audience: string;
  readonly association?: Association;
  readonly disableSessionTags: boolean;
  readonly workloads: readonly Workload[];
}

export interface Skipped extends ServiceAccountName {
  readonly reason: string;
  /** Set if an earlier run may have made it. */
  readonly association?: Association;
}

export async function readCandidates(
  target: EksTarget,
  selection: Selection,
): Promise<{ candidates: Candidate[]; skipped: Skipped[] }> {
  const kube = await target.kube();
  const named = 'accounts' in selection ? selection.accounts : undefined;
  const [index, placement] = await Promise.all([
    indexAssociations(target, named),
    readPlacement(target),
  ]);
  const chosen =
    'accounts' in selection ? selection.accounts : await search(kube, index, selection);
  const workloadsOf = workloadReader(kube);

  async function read({ namespace, name }: ServiceAccountName): Promise<Candidate | Skipped | []> {
    const account = { namespace, name };
    const [object, association] = await Promise.all([
      kube.get<KubeObject>(serviceAccountPath(account)),
      index.find(account),
    ]);
    const skip = (reason: string): Skipped => ({ ...account, reason, association });
    if (!object) return skip('there is no such ServiceAccount');
    // The annotation may be gone while the role still has IRSA's trust.
    const roleArn = irsaRoleOf(object) ?? association?.roleArn;
    if (!roleArn) return skip('it has no role annotation');
    if (association && (association.roleArn !== roleArn || association.targetRoleArn)) {
      const given = association.targetRoleArn ?? association.roleArn;
      const reason = `its association gives it another role, ${given}`;
      return irsaRoleOf(object) ? { ...account, reason } : [];
    }
    if (!named && keyOf(account) === AWS_NODE) {
      return {
        ...account,
        reason: 'pod networking depends on it, so it moves only when it is named',
      };
    }
    const roleName = ownRoleName(target, roleArn);
    if (!roleName) return skip(`${quote(roleArn)} is not a role of account ${target.account}`);
    const workloads = await workloadsOf(account);
    const obstacle = placementObstacle(placement, namespace, workloads);
    if (obstacle) return skip(obstacle);
    const { audience } = readServiceAccount(object.metadata.annotations);
    const role = { roleArn, roleName, disableSessionTags: !!association?.disableSessionTags };
    return { ...account, ...role, object, audience, association, workloads };
  }

  const all = (await planEach(new WorkloadPlan(), target, chosen, (_, it) => read(it))).flat();
  return {
    candidates: all.filter((it) => 'object' in it),
    skipped: all.filter((it) => 'reason' in it),
  };
}

async function search(
  kube: KubeClient,
  index: AssociationIndex,
  { namespace, filters }: Extract<Selection, { filters: unknown }>,
): Promise<ServiceAccountName[]> {
  const associated = new Set(index.accounts.map(keyOf));
  const scope = namespace === undefined ? '' : apiPath`/namespaces/${namespace}`;
  return (await kube.list<KubeObject>(`/api/v1${scope}/serviceaccounts`))
    .filter((object) => irsaRoleOf(object) || associated.has(keyOf(nameOf(object))))
    .map(nameOf)
    .filter((account) => isSelected(account, filters));
}
