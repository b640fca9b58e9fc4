// What a workload may do once it has its role. IAM's own simulator judges the permission policies.
import { parsePrincipal } from '../../../aws/arn.js';
import type { Simulation, SimulationRequest } from '../../../aws/iam-simulation.js';
import { POLICY_VERSION } from '../../../aws/trust-policy/parse.js';
import { POD_IDENTITY_ACTIONS } from '../../../aws/trust-policy/pod-identity.js';
import type { ReasonCode } from '../../../core/codes.js';
import { type JsonObject, parseJsonObject } from '../../../core/json.js';
import { abridged, quote } from '../../../core/quote.js';
import { digest } from '../../../workload/setup/names.js';
import { failed, ok, optional, type Step, unchecked, warning } from '../step.js';
import type { FlagValues } from '../words.js';
import { attempt, type IamEvidence, type PermissionEvidence, type Question } from './evidence.js';
import { awsCommand } from './fixes.js';
import { quoted } from './statements.js';

/** A role, and what reaches its account in checks and in fixes. */
export interface ReachedRole {
  readonly roleArn: string;
  readonly iam: IamEvidence;
  readonly aws: FlagValues | undefined;
}

export interface RoleSession extends ReachedRole {
  readonly context?: SimulationRequest['context'];
  /** Such tags pass to every role that the session assumes, which takes sts:TagSession. */
  readonly hasTransitiveTags?: boolean;
  readonly sessionPolicy?: SessionPolicy;
}

interface SessionPolicy {
  readonly text: string;
  replaceFix(text: string): string | undefined;
}

export async function* checkPermissions(
  { request }: Question,
  session: RoleSession,
): AsyncGenerator<Step> {
  const { roleArn, iam, context, sessionPolicy } = session;
  const { permissions } = iam;
  if (!permissions) return;
  // Whether the pod gets its role does not depend on this.
  for await (const step of attempt('policies', listPolicies(permissions, roleArn)))
    yield optional(step);
  if (!request) return;

  const isChained = session.hasTransitiveTags && request.action.toLowerCase() === 'sts:assumerole';
  for (const action of isChained ? POD_IDENTITY_ACTIONS : [request.action])
    yield* attempt('action', checkRequest(permissions, session, { ...request, action, context }));
  if (sessionPolicy) {
    const simulation = permissions.simulatePolicy(roleArn, sessionPolicy.text, request);
    yield* attempt('session policy', checkSessionPolicy(simulation, sessionPolicy, request));
  }
}

/** The step for a request that IAM does not allow. `lack` is for the lack of an Allow, and nothing else. */
export function refusalStep(
  name: string,
  what: string,
  { decision, deniedBy, missingKeys, policies }: Simulation,
  lack: { code: ReasonCode; fix: string },
): Step {
  if (missingKeys.length > 0)
    return unchecked(name, `whether the role may ${what} depends on ${quoted(missingKeys)}`);
  if (deniedBy || decision === 'explicitDeny') {
    const why = deniedBy ?? `a Deny in ${quoted(policies) || 'its policies'}`;
    const message = `the role may not ${what}, because of ${why}`;
    return failed(name, { code: 'role-action-denied', message });
  }
  const message = `the role may not ${what}: none of its policies allows that`;
  return failed(name, { code: lack.code, message }, lack.fix);
}

/** Adds an inline policy that allows those actions on that one resource. */
export function allowFix(
  { roleArn, aws }: ReachedRole,
  policyName: string,
  action: string | readonly string[],
  resource: string,
): string {
  const document = { Version: POLICY_VERSION, Statement: [allow(action, resource)] };
  return awsCommand('iam', 'put-role-policy', {
    'role-name': parsePrincipal(roleArn)?.name,
    'policy-name': policyName,
    'policy-document': JSON.stringify(document),
    ...aws,
  });
}

async function* listPolicies(
  permissions: PermissionEvidence,
  roleArn: string,
): AsyncGenerator<Step> {
  const names = await permissions.policyNames(roleArn);
  const message = `${roleArn} has no attached or inline policy`;
  yield names.length > 0
    ? ok('policies', abridged(names))
    : warning('policies', { code: 'role-without-policies', message });
}

async function* checkRequest(
  permissions: PermissionEvidence,
  role: ReachedRole,
  request: SimulationRequest,
): AsyncGenerator<Step> {
  const { action, resource } = request;
  const result = await permissions.simulateRole(role.roleArn, request);
  if (result.decision === 'allowed') {
    const by = quoted(result.policies) || 'its policies';
    const unseen = ["the resource's own policy", quoted(result.missingKeys)].filter(Boolean);
    const summary = `the role may ${describe(request)}, by ${by}`;
    yield ok('action', `${summary}; judged without ${unseen.join(' and ')}`);
    return;
  }
  // The name is made from both, so that a fix for another request does not replace this one.
  const policyName = `allow-${action.replace(':', '-').slice(0, 100)}-${digest(resource)}`;
  const fix = allowFix(role, policyName, action, resource);
  yield refusalStep('action', describe(request), result, { code: 'role-action-missing', fix });
}

async function* checkSessionPolicy(
  simulation: Promise<Simulation>,
  { text, replaceFix }: SessionPolicy,
  request: SimulationRequest,
): AsyncGenerator<Step> {
  const name = 'session policy';
  const { decision, missingKeys } = await simulation;
  if (decision === 'allowed') yield ok(name, `allows ${describe(request)}`);
  else if (missingKeys.length > 0) yield unchecked(name, `depends on ${quoted(missingKeys)}`);
  else {
    const policy = parseJsonObject(text);
    const Statement = [policy?.Statement ?? [], allow(request.action, request.resource)].flat();
    const isDenied = decision === 'explicitDeny';
    const fix = isDenied ? undefined : replaceFix(JSON.stringify({ ...policy, Statement }));
    const message = `the association's policy ${isDenied ? 'denies' : 'does not allow'} ${describe(request)}`;
    yield failed(name, { code: 'session-policy-denies', message }, fix);
  }
}

function describe({ action, resource }: SimulationRequest): string {
  return `${action} on ${quote(resource)}`;
}

function allow(Action: string | readonly string[], Resource: string): JsonObject {
  return { Effect: 'Allow', Action, Resource };
}
