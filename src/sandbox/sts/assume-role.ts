import { roleArnOf } from '../../aws/arn.js';
import type { TrustRequest } from '../../aws/trust-policy/evaluate.js';
import { arnOf, type Role } from './account.js';
import type { CallerIdentity } from './keyring.js';
import { AwsError, type Tree } from './protocol.js';
import {
  type ActionContext,
  HOUR_SECONDS,
  roleParameters,
  startRoleSession,
  trustingRole,
  validated,
} from './role-session.js';

/** The trust policy alone decides: the caller's own policies are not read. */
export function assumeRole(caller: CallerIdentity, context: ActionContext): Tree {
  const { parameters } = context;
  const { roleArn, sessionName } = roleParameters(parameters);
  if (parameters.has('ExternalId')) validated(parameters, 'ExternalId', /^[\w+=,.@:/-]{2,1224}$/);
  if (parameters.has('TokenCode')) validated(parameters, 'TokenCode', /^\d{6}$/);

  const { type } = caller.principal;
  const refusal = (action: string): string =>
    `User: ${caller.arn} is not authorized to perform: ${action} on resource: ${roleArn}`;
  if (type !== 'user' && type !== 'assumed-role')
    throw new AwsError(403, 'AccessDenied', refusal('sts:AssumeRole'));
  const allowing = (action: string): Role =>
    trustingRole(roleArn, { ...requestOf(caller, context), action }, refusal(action), context);
  const role = allowing('sts:AssumeRole');
  if (caller.transitiveTags) allowing('sts:TagSession');
  // Role chaining limits a session to an hour.
  const maxSeconds = type === 'assumed-role' ? HOUR_SECONDS : role.maxSessionDuration;
  return startRoleSession(role, sessionName, maxSeconds, context, caller.transitiveTags);
}

function requestOf(
  caller: CallerIdentity,
  { account, parameters }: ActionContext,
): Omit<TrustRequest, 'action'> {
  const { type, name, canonicalArn } = caller.principal;
  const isUser = type === 'user';
  // A session's ARN lacks its role's path, and policies name the role with it.
  const ownRole = account.roles.find((role) => roleArnOf(account, role.name) === canonicalArn);
  const principalArn = ownRole ? arnOf(account, 'role', ownRole) : canonicalArn;
  const withMfa = parameters.has('SerialNumber') && parameters.has('TokenCode');
  const tags = Object.entries(caller.transitiveTags ?? {}).flatMap(([key, value]) => [
    [`aws:PrincipalTag/${key}`, [value]],
    [`aws:RequestTag/${key}`, [value]],
  ]);
  return {
    caller: { type: 'aws', arns: [caller.arn, principalArn] },
    context: {
      ...Object.fromEntries(tags),
      'aws:PrincipalArn': [principalArn],
      'aws:PrincipalAccount': [caller.principal.account],
      'aws:PrincipalType': [isUser ? 'User' : 'AssumedRole'],
      'aws:userid': [caller.userId],
      'aws:username': isUser ? [name] : [],
      // A request signed with a long-term key lacks this key altogether.
      'aws:MultiFactorAuthPresent': withMfa || !isUser ? [`${withMfa}`] : [],
      'aws:SecureTransport': ['true'],
      'sts:ExternalId': parameters.getAll('ExternalId'),
      'sts:RoleSessionName': parameters.getAll('RoleSessionName'),
      'sts:SourceIdentity': parameters.getAll('SourceIdentity'),
    },
  };
}
