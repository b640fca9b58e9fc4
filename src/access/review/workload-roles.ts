// The steps from a ServiceAccount's token to an AWS role, by IRSA and by Pod Identity.
import { evaluatePodIdentityTrust } from '../../aws/trust-policy/pod-identity.js';
import { subjectOf } from '../../workload/setup/names.js';
import { principalKey } from '../model/identities.js';
import type { AssociationFacts } from '../model/picture.js';
import type { WorkloadRole } from './answer.js';
import { type AwsGraph, type TrustVerdict, verdictOf } from './aws-graph.js';
import type { AccountNodes, ClusterGraph } from './cluster-graph.js';
import { holds, leads } from './graph.js';
import { admittedByIrsa, candidateFinder } from './irsa.js';

/** Adds the steps, and returns them. */
export function addWorkloadRoles(cluster: ClusterGraph, aws: AwsGraph): WorkloadRole[] {
  const found: WorkloadRole[] = [];
  function add(
    mechanism: WorkloadRole['mechanism'],
    account: AccountNodes,
    roleArn: string,
    { certainty, text }: TrustVerdict,
    from = account.token,
  ): void {
    const via = `${mechanism} to ${roleArn} (${text})`;
    leads(from, aws.principal(roleArn), via, certainty);
    const role = { cluster: cluster.label, serviceAccount: subjectOf(account), roleArn };
    found.push({ ...role, mechanism, via, ...(certainty === 'unknown' && { unknown: true }) });
  }

  for (const association of cluster.picture.workloads?.associations ?? []) {
    const { namespace, serviceAccount: name } = association;
    for (const [roleArn, verdict] of rolesOf(association, cluster, aws)) {
      add('Pod Identity', cluster.account({ namespace, name }), roleArn, verdict);
    }
  }

  const existing = [...cluster.accounts].filter(([, { exists }]) => exists);
  const existingFor = candidateFinder(existing.map(([username]) => username));
  for (const role of aws.roles.values()) {
    for (const admitted of admittedByIrsa(cluster, role, existingFor)) {
      const { account, isEveryAccount } = admitted;
      if (isEveryAccount && cluster.anyToken.incoming.length === 0) {
        for (const { token } of [account, ...existing.map(([, it]) => it)]) {
          holds(token, cluster.anyToken);
        }
      }
      add('IRSA', account, role.arn, admitted, isEveryAccount ? cluster.anyToken : undefined);
    }
  }
  return found;
}

/** The association's role and then its target, as far as their trust policies let EKS go. */
function rolesOf(
  association: AssociationFacts,
  cluster: ClusterGraph,
  aws: AwsGraph,
): [roleArn: string, TrustVerdict][] {
  const { roleArn, targetRoleArn } = association;
  const identity = { ...association, clusterArn: cluster.picture.cluster.arn ?? '' };
  function judge(arn: string, viaRoleArn?: string): TrustVerdict | undefined {
    const role = aws.roles.get(principalKey(arn));
    if (role?.trust) return verdictOf(evaluatePodIdentityTrust(role.trust, identity, viaRoleArn));
    if (aws.isMissingRole(arn)) return undefined;
    return { certainty: 'unknown', text: role?.fault ?? 'its trust policy was not read' };
  }

  const first = judge(roleArn);
  if (!first) return [];
  const roles: [string, TrustVerdict][] = [
    [roleArn, { ...first, text: `an association, and ${first.text}` }],
  ];
  const target = targetRoleArn && judge(targetRoleArn, roleArn);
  if (!target) return roles;
  const verdict: TrustVerdict =
    first.certainty === 'known'
      ? { ...target, text: `the target of an association with ${roleArn}, and ${target.text}` }
      : { ...first, text: `the target of an association with ${roleArn}, where ${first.text}` };
  return [...roles, [targetRoleArn, verdict]];
}
