// The commands that repair a Pod Identity set-up. `explain` only prints them. Each changes one thing,
// so that no other setting of the association or the role is lost.
import { parseArn, parsePrincipal } from '../../../../aws/arn.js';
import {
  AGENT_ADDON,
  type Association,
  type AssociationSettings,
} from '../../../../aws/pod-identity.js';
import type { TrustPolicy } from '../../../../aws/trust-policy/parse.js';
import { providerArnOf } from '../../../../aws/trust-policy/web-identity.js';
import { targetPolicyName } from '../../../../workload/permissions.js';
import {
  type PodIdentityGrant,
  podIdentityTrustee,
  targetTrustee,
} from '../../../../workload/pod-identity/trustee.js';
import { inlinePolicyName, keyOf } from '../../../../workload/setup/names.js';
import {
  documentOf,
  NO_TRUST,
  type Trustee,
  withGrant,
} from '../../../../workload/setup/trust-edit.js';
import { reasonOf } from '../../step.js';
import { commandLine, type FlagValues, flagsOf } from '../../words.js';
import type { EksEvidence, Question } from '../evidence.js';
import { awsCommand } from '../fixes.js';
import type { ReachedRole } from '../permissions.js';

export interface Setup {
  readonly question: Question;
  readonly eks: EksEvidence;
  readonly association: Association;
}

/** Prints a plan and changes nothing, as only the user knows which policies the role needs. */
export function createPlanCommand({ account, fixTarget }: Question, eks: EksEvidence): string {
  const flags = flagsOf({ ...fixTarget.kube, ...fixTarget.aws, cluster: eks.cluster.name });
  return commandLine('iamkube', 'pod-identity', 'create', keyOf(account), ...flags);
}

export function installAgentFix(question: Question, eks: EksEvidence): string {
  return eksCommand(question, eks, 'create-addon', { 'addon-name': AGENT_ADDON });
}

/** Gives the account all settings of another association. Without its policy it would get more. */
export function copyAssociationFix({ question, eks, association }: Setup): string {
  const { namespace, name } = question.account;
  const names = { namespace, 'service-account': name };
  return eksCommand(question, eks, 'create-pod-identity-association', names, association);
}

/** Undefined where an add-on owns the association, as only the add-on may then change it. */
export function updateAssociationFix(
  { question, eks, association }: Setup,
  change: Partial<AssociationSettings>,
): string | undefined {
  if (association.ownerArn) return undefined;
  const id = { 'association-id': association.id };
  return eksCommand(question, eks, 'update-pod-identity-association', id, change);
}

/** The role comes back with no permission policy, which the next run points out. */
export function createRoleFix(setup: Setup): string {
  const { name, path } = parsePrincipal(setup.association.roleArn) ?? {};
  const trustee = podIdentityTrustee(providerOf(setup));
  const trust = withGrant(NO_TRUST, trustee, grantOf(setup));
  return awsCommand('iam', 'create-role', {
    'role-name': name,
    path,
    'assume-role-policy-document': documentOf(trust, trustee),
    ...setup.question.fixTarget.aws,
  });
}

/** EKS takes no session policy beside session tags, and dropping the policy would widen the role. */
export function enableTagsFix(setup: Setup): string | undefined {
  if (setup.association.policy) return undefined;
  return updateAssociationFix(setup, { disableSessionTags: false });
}

/** Makes a role trust the pods or, given `viaRoleArn`, makes the target role trust that role. */
export function admitFix(
  setup: Setup,
  role: ReachedRole,
  trust: TrustPolicy,
  viaRoleArn?: string,
): Promise<string | undefined> {
  const provider = providerOf(setup);
  return viaRoleArn
    ? addStatementFix(role, trust, targetTrustee(provider), { ...grantOf(setup), viaRoleArn })
    : addStatementFix(role, trust, podIdentityTrustee(provider), grantOf(setup));
}

/** The name by which `pod-identity delete` knows the policy that allows the target role. */
export function targetPolicyNameOf(setup: Setup): string {
  return targetPolicyName(inlinePolicyName(providerOf(setup), setup.question.account));
}

/**
 * Writes the policy as it was just read, with the statement that `pod-identity create` would add.
 * Undefined if that would not admit the workload. If IAM would refuse the policy, it says why.
 */
async function addStatementFix<Grant extends PodIdentityGrant>(
  { roleArn, iam, aws }: ReachedRole,
  trust: TrustPolicy,
  trustee: Trustee<Grant>,
  grant: Grant,
): Promise<string | undefined> {
  try {
    const edited = withGrant(trust, trustee, grant);
    if (trustee.decide(edited, grant) !== 'allow') return undefined;
    await iam.permissions?.checkTrustFits(roleArn, trustee, edited);
    return awsCommand('iam', 'update-assume-role-policy', {
      'role-name': parsePrincipal(roleArn)?.name,
      'policy-document': documentOf(edited, trustee),
      ...aws,
    });
  } catch (error) {
    return `No statement can be added: ${reasonOf(error).message}.`;
  }
}

function eksCommand(
  { fixTarget }: Question,
  { cluster }: EksEvidence,
  operation: string,
  flags: FlagValues,
  { roleArn, targetRoleArn, policy, disableSessionTags }: Partial<AssociationSettings> = {},
): string {
  const command = awsCommand('eks', operation, {
    'cluster-name': cluster.name,
    ...flags,
    'role-arn': roleArn,
    'target-role-arn': targetRoleArn,
    policy,
    ...fixTarget.aws,
  });
  if (disableSessionTags === undefined) return command;
  return `${command} --${disableSessionTags ? '' : 'no-'}disable-session-tags`;
}

function grantOf({ question, eks, association }: Setup): PodIdentityGrant {
  const { disableSessionTags } = association;
  return { ...question.account, clusterArn: eks.cluster.arn, disableSessionTags };
}

/** The names of iamkube's statements and policies derive from this ARN, under both mechanisms. */
function providerOf({ eks: { cluster } }: Setup): string {
  const { partition = '', account = '' } = parseArn(cluster.arn) ?? {};
  return providerArnOf({ partition, account }, cluster.oidcIssuer ?? '');
}
