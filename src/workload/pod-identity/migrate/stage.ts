// Trust: whoever can edit a ServiceAccount can annotate it with any role. An account therefore gets
// a role by Pod Identity only if that role certainly admits it by IRSA today.
import type { IamRole, OidcProvider } from '../../../aws/iam.js';
import { messageOf } from '../../../core/error.js';
import { abridged, quote } from '../../../core/quote.js';
import { irsaTrustee } from '../../irsa/setup/trustee.js';
import { withGrant } from '../../setup/trust-edit.js';
import { irsaRoleOf } from '../account.js';
import { type EksTarget, grantOf } from '../eks-target.js';
import { isInjectedNow, isTrialRefused } from '../injection.js';
import { podIdentityTrustee } from '../trustee.js';
import type { Candidate } from './candidates.js';
import { withoutIrsaTrust } from './irsa-trust.js';
import { setsIrsaVariablesWithoutToken, usesIrsa, type Workload } from './workloads.js';

const NAMES_SHOWN = 5;

/** What this run does for an account. */
export type MigrationStage =
  /** `associate` adds Pod Identity beside IRSA, and `retire` takes IRSA away. */
  | { readonly stage: 'associate' | 'retire' | 'done'; readonly reason?: undefined }
  /** An account that is `waiting` has both, and cannot lose IRSA yet. */
  | { readonly stage: 'waiting' | 'skipped'; readonly reason: string };

export async function stageOf(
  target: EksTarget,
  candidate: Candidate,
  role: IamRole | undefined,
  provider: OidcProvider | undefined,
): Promise<MigrationStage> {
  const { roleArn, association, object } = candidate;
  if (role?.arn !== roleArn) return { stage: 'skipped', reason: `there is no role ${roleArn}` };
  const { providerArn } = target;
  const trustee = podIdentityTrustee(providerArn);
  if (!association || trustee.decide(role.trust, grantOf(target, candidate)) !== 'allow') {
    const reason = obstacleToAssociating(target, candidate, role, provider);
    return reason ? { stage: 'skipped', reason } : { stage: 'associate' };
  }

  const retired = withoutIrsaTrust(role.trust, providerArn, candidate);
  const isNamed = JSON.stringify(retired.statements) !== JSON.stringify(role.trust.statements);
  if (!isNamed && !irsaRoleOf(object)) return { stage: 'done' };
  const reason = await obstacleToRetiring(target, candidate, candidate.workloads);
  return reason ? { stage: 'waiting', reason } : { stage: 'retire' };
}

function obstacleToAssociating(
  target: EksTarget,
  candidate: Candidate,
  { name, trust }: IamRole,
  provider: OidcProvider | undefined,
): string | undefined {
  const { providerArn } = target;
  if (!provider?.clientIds.includes(candidate.audience)) {
    return `IRSA gives it no role today, as no OIDC provider accepts its audience ${quote(candidate.audience)}`;
  }
  const decision = irsaTrustee(providerArn).decide(trust, candidate);
  if (decision === 'unknown') {
    return `role ${name} admits it only under a condition that cannot be carried over`;
  }
  if (decision !== 'allow') return `role ${name} does not admit it by IRSA`;
  const dependent =
    !candidate.association && candidate.workloads.find(setsIrsaVariablesWithoutToken);
  if (dependent) {
    return `${dependent.name} sets IRSA's variables itself, and its new pods would lack their token; remove the variables first`;
  }
  const [trustee, grant] = [podIdentityTrustee(providerArn), grantOf(target, candidate)];
  if (grant.disableSessionTags) {
    return 'its association has no session tags, so a trust policy could not name it';
  }
  if (trustee.decide(withGrant(trust, trustee, grant), grant) === 'allow') return undefined;
  return `a Deny statement or an added condition of role ${name} may refuse Pod Identity`;
}

export async function obstacleToRetiring(
  target: EksTarget,
  candidate: Candidate,
  workloads: readonly Workload[],
): Promise<string | undefined> {
  const users = workloads.filter((it) => usesIrsa(it, candidate.audience)).map(({ name }) => name);
  if (users.length > 0) return `it is still used by ${abridged(users, NAMES_SHOWN)}`;
  try {
    const isInjected = await isInjectedNow(await target.kube(), candidate);
    return isInjected ? undefined : 'new pods do not get Pod Identity yet';
  } catch (error) {
    if (!isTrialRefused(error)) throw error;
    return `no trial pod shows that new pods get Pod Identity: ${messageOf(error)}`;
  }
}
