// Follows what EKS Auth does with an association: it assumes the role, and with that the target role.
import { parseArn } from '../../../../aws/arn.js';
import type { TrustPolicy } from '../../../../aws/trust-policy/parse.js';
import {
  evaluatePodIdentityTrust,
  externalIdOf,
  POD_IDENTITY_ACTIONS,
  type PodIdentity,
  sessionTagsOf,
} from '../../../../aws/trust-policy/pod-identity.js';
import { quote } from '../../../../core/quote.js';
import { failed, ok, type Step, unchecked, warning } from '../../step.js';
import { attempt } from '../evidence.js';
import { allowFix, type ReachedRole, type RoleSession, refusalStep } from '../permissions.js';
import { createRoleFix, type Setup, targetPolicyNameOf, updateAssociationFix } from './fixes.js';
import { trustSteps } from './trust.js';

interface RoleChain extends Setup {
  readonly identity: PodIdentity;
  /** The association's own role. */
  readonly role: ReachedRole;
}

/** Returns the session that the pod ends up with, if its role could be read. */
export async function* checkRoles(setup: Setup): AsyncGenerator<Step, RoleSession | undefined> {
  const { question, eks, association } = setup;
  const { roleArn, targetRoleArn, policy } = association;
  const { name, uid } = question.pod?.metadata ?? {};
  const pod = name && uid ? { name, uid } : undefined;
  const identity = { ...association, clusterArn: eks.cluster.arn, pod };
  const role = { roleArn, iam: question.iam, aws: question.fixTarget.aws };
  const chain = { ...setup, identity, role };

  const trust = yield* checkTrust(chain, role);
  const last = targetRoleArn ? yield* checkTarget(chain, targetRoleArn, !!trust) : trust && role;
  if (!last) return undefined;
  const replaceFix = (text: string): string | undefined =>
    updateAssociationFix(chain, { policy: text, disableSessionTags: true });
  return {
    ...last,
    context: tagsAs('aws:PrincipalTag', identity),
    hasTransitiveTags: !association.disableSessionTags,
    sessionPolicy: policy ? { text: policy, replaceFix } : undefined,
  };
}

async function* checkTarget(
  chain: RoleChain,
  targetArn: string,
  hasRole: boolean,
): AsyncGenerator<Step, ReachedRole | undefined> {
  const { question, identity, role } = chain;
  const { roleArn } = role;
  const isLocal = parseArn(targetArn)?.account === parseArn(roleArn)?.account;
  const target = isLocal
    ? { ...role, roleArn: targetArn }
    : { roleArn: targetArn, iam: question.targetIam, aws: question.fixTarget.targetAws };

  const trust = yield* checkTrust(chain, target, roleArn);

  // Within one account, a trust policy that names the role itself is all that IAM asks for.
  const { decision, decidedBy } =
    (trust && evaluatePodIdentityTrust(trust, identity, roleArn)) ?? {};
  const isNamed = decision === 'allow' && !!decidedBy?.statement.principals.aws.includes(roleArn);
  if (hasRole)
    yield* attempt('target access', checkMayAssume(chain, targetArn, isLocal && isNamed));
  return trust && target;
}

async function* checkMayAssume(
  chain: RoleChain,
  resource: string,
  isTrustEnough: boolean,
): AsyncGenerator<Step> {
  const name = 'target access';
  const { identity, role } = chain;
  const { permissions } = role.iam;
  if (!permissions) {
    yield unchecked(name, "the role's policies are not in the files");
    return;
  }
  const context = {
    ...tagsAs('aws:PrincipalTag', identity),
    ...tagsAs('aws:RequestTag', identity),
    'sts:ExternalId': externalIdOf(identity),
  };
  for (const action of POD_IDENTITY_ACTIONS.slice(0, identity.disableSessionTags ? 1 : 2)) {
    const result = await permissions.simulateRole(role.roleArn, { action, resource, context });
    if (result.decision === 'allowed') continue;
    const fix = allowFix(role, targetPolicyNameOf(chain), POD_IDENTITY_ACTIONS, resource);
    const code = 'target-role-not-allowed';
    const step = refusalStep(name, `${action} on the target role`, result, { code, fix });
    const message = `no policy of the role allows ${action} on the target role; IAM may accept the target's trust policy alone, but EKS asks for both`;
    yield isTrustEnough && step.code === code ? warning(name, { code, message }, fix) : step;
    return;
  }
  yield ok(name, 'the role may assume the target role');
}

/** Given `viaRoleArn`, `role` is the target role. */
async function* checkTrust(
  chain: RoleChain,
  role: ReachedRole,
  viaRoleArn?: string,
): AsyncGenerator<Step, TrustPolicy | undefined> {
  const name = viaRoleArn ? 'target role' : 'role';
  const trust = yield* attempt(name, findRole(chain, name, role));
  if (trust) yield* await trustSteps(chain, role, trust, viaRoleArn);
  else yield unchecked(viaRoleArn ? 'target trust' : 'trust', `needs the ${name}`);
  return trust;
}

async function* findRole(
  chain: RoleChain,
  name: 'role' | 'target role',
  { roleArn: arn, iam }: ReachedRole,
): AsyncGenerator<Step, TrustPolicy | undefined> {
  const setting = name === 'role' ? 'roleArn' : 'targetRoleArn';
  const role = await iam.role(arn);
  if (!role) {
    const fix = setting === 'roleArn' ? createRoleFix(chain) : undefined;
    yield failed(name, { code: 'association-role-missing', message: `there is no ${arn}` }, fix);
  } else if (role.arn && role.arn !== arn) {
    const message = `the association names ${arn}, and the role's ARN is ${quote(role.arn)}`;
    const fix =
      updateAssociationFix(chain, { [setting]: role.arn }) ??
      `Put ${role.arn} in the settings of the add-on.`;
    yield failed(name, { code: 'role-arn-mismatch', message }, fix);
  } else {
    yield ok(name, arn);
  }
  return role?.trust;
}

function tagsAs(prefix: string, identity: PodIdentity): Record<string, string> {
  const tags = identity.disableSessionTags ? [] : Object.entries(sessionTagsOf(identity));
  return Object.fromEntries(
    tags.flatMap(([key, value]) => (value ? [[`${prefix}/${key}`, value]] : [])),
  );
}
