// Says why a trust policy refuses Pod Identity. No fix here drops a condition or goes round one that
// is about anything but the workload's name.
import type { ConditionResult } from '../../../../aws/trust-policy/condition.js';
import type { TrustResult } from '../../../../aws/trust-policy/evaluate.js';
import type { Statement, TrustPolicy } from '../../../../aws/trust-policy/parse.js';
import { matches, wildcards } from '../../../../aws/trust-policy/pattern.js';
import {
  evaluatePodIdentityTrust,
  POD_IDENTITY_SERVICE,
  type PodIdentity,
} from '../../../../aws/trust-policy/pod-identity.js';
import type { ReasonCode } from '../../../../core/codes.js';
import { quote } from '../../../../core/quote.js';
import { type Step, withoutFix } from '../../step.js';
import type { ReachedRole } from '../permissions.js';
import { DISTANCE, type Miss, quoted, statementSteps } from '../statements.js';
import { admitFix, enableTagsFix, type Setup } from './fixes.js';

const TAG_KEY = /^aws:(RequestTag\/(eks|kubernetes)-|TagKeys$)/i;
const CLUSTER_KEY = /^aws:(SourceArn|\w+Tag\/eks-cluster-(arn|name))$/i;
const ACCOUNT_KEY = /^aws:\w+Tag\/kubernetes-(namespace|service-account)$/i;
const POD_KEY = /\/kubernetes-pod-(name|uid)$/i;
/** What IAM leaves in a policy in place of a role that was deleted. */
const ROLE_ID = /^AROA[A-Z0-9]+$/;

/** Given `viaRoleArn`, the policy is that of the target role. */
export async function trustSteps(
  setup: Setup & { readonly identity: PodIdentity },
  role: ReachedRole,
  policy: TrustPolicy,
  viaRoleArn?: string,
): Promise<Step[]> {
  const { identity } = setup;
  const result = evaluatePodIdentityTrust(policy, identity, viaRoleArn);
  const prefix = viaRoleArn ? 'target ' : '';
  const isOpen = !viaRoleArn && result.decidedBy?.conditions.length === 0;
  const steps = statementSteps(result, {
    name: `${prefix}trust`,
    statementName: `${prefix}statement`,
    caller: isOpen
      ? 'any association of any cluster in the account'
      : (viaRoleArn ?? 'this account'),
    showKey: (key) => quote(key),
    principalMiss: (statement) =>
      viaRoleArn ? roleMiss(statement, viaRoleArn) : serviceMiss(statement),
    actionMiss: ({ actions }) => ({
      code:
        result.action === 'sts:TagSession'
          ? 'trust-tag-session-missing'
          : 'trust-assume-role-missing',
      message: `is about ${quoted(actions)}, and Pod Identity needs ${result.action}`,
      distance: DISTANCE.typo,
    }),
    conditionMiss: (condition) => diagnose(condition, identity),
  });

  const first = steps.find(({ status }) => status === 'failed');
  if (!first || first.code === 'trust-role-recreated' || hasOwnRules(result, identity))
    return steps;
  const needsTags = steps.some(({ code }) => code === 'session-tags-disabled');
  const fix = needsTags ? enableTagsFix(setup) : await admitFix(setup, role, policy, viaRoleArn);
  if (!fix) return steps;
  // One fix mends every miss of the statement.
  return steps.map((step) => (step === first ? { ...step, fix } : withoutFix(step)));
}

/** Whether the policy asks more of this caller than its names, which a new statement would go round. */
function hasOwnRules({ decision, statements }: TrustResult, identity: PodIdentity): boolean {
  const isOwnRule = (condition: ConditionResult): boolean =>
    condition.outcome === 'mismatch'
      ? diagnose(condition, identity).code === 'trust-condition-failed'
      : condition.outcome === 'unknown' || POD_KEY.test(condition.key);
  return (
    decision === 'explicit-deny' ||
    statements.some(
      ({ statement, principalMatches, conditions }) =>
        statement.effect === 'Allow' && principalMatches && conditions.some(isOwnRule),
    )
  );
}

function serviceMiss({ principals }: Statement): Miss & { message: string } {
  const trusted = quoted([...principals.service, ...principals.federated, ...principals.aws]);
  return {
    code: 'trust-service-missing',
    message: `trusts ${trusted || 'nobody'}, not ${POD_IDENTITY_SERVICE}`,
    distance: (principals.service.length > 0 ? 2 : 3) * DISTANCE.far,
    isForOthers: true,
  };
}

function roleMiss({ principals }: Statement, roleArn: string): Miss & { message: string } {
  const deleted = principals.aws.filter((name) => ROLE_ID.test(name));
  if (deleted.length > 0) {
    const message = `trusts ${quoted(deleted)}, the ID of a role that was deleted`;
    const fix = `If that was an earlier ${roleArn}, write this ARN in its place.`;
    return { code: 'trust-role-recreated', message, fix, distance: DISTANCE.near };
  }
  const trusted = quoted([...principals.aws, ...principals.service, ...principals.federated]);
  const message = `trusts ${trusted || 'nobody'}, not ${roleArn}`;
  return { code: 'trust-role-missing', message, distance: 2 * DISTANCE.far, isForOthers: true };
}

function diagnose(
  { operator, key, expected, actual: [actual] = [] }: ConditionResult,
  { disableSessionTags }: PodIdentity,
): Miss {
  const { typo, near } = DISTANCE;
  if (disableSessionTags && TAG_KEY.test(key))
    return { code: 'session-tags-disabled', distance: typo };
  const code = codeOfKey(key);
  if (!code || actual === undefined || /Not|^Null$/.test(operator))
    return { code: 'trust-condition-failed', distance: near };
  return expected.some((value) => matches(wildcards(value), actual))
    ? { code: 'trust-wildcard-literal', distance: typo }
    : { code, distance: near };
}

function codeOfKey(key: string): ReasonCode | undefined {
  if (CLUSTER_KEY.test(key)) return 'trust-cluster-mismatch';
  if (ACCOUNT_KEY.test(key)) return 'trust-subject-mismatch';
  if (key.toLowerCase() === 'aws:principalarn') return 'trust-role-missing';
  return key.toLowerCase() === 'sts:externalid' ? 'trust-external-id-mismatch' : undefined;
}
