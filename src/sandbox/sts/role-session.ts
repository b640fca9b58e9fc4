// What AssumeRole and AssumeRoleWithWebIdentity have in common.
import {
  evaluateTrust,
  type TrustRequest,
  type TrustResult,
} from '../../aws/trust-policy/evaluate.js';
import { type Account, arnOf, type Role } from './account.js';
import { type CallerIdentity, type Keyring, sessionArnOf } from './keyring.js';
import { AwsError, type Tree } from './protocol.js';

export const HOUR_SECONDS = 3600;

export interface ActionContext {
  account: Account;
  keyring: Keyring;
  parameters: URLSearchParams;
  nowMs: number;
  /** Told what the trust policy made of the request, which STS never tells its caller. */
  onTrust(result: TrustResult): void;
}

export function roleParameters(parameters: URLSearchParams): {
  roleArn: string;
  sessionName: string;
} {
  return {
    roleArn: validated(parameters, 'RoleArn', /^.{20,2048}$/),
    sessionName: validated(parameters, 'RoleSessionName', /^[\w+=,.@-]{2,64}$/),
  };
}

/** The role, if it trusts the request. As at STS, a missing role looks like a refusing one. */
export function trustingRole(
  roleArn: string,
  request: TrustRequest,
  refusal: string,
  { account, onTrust }: ActionContext,
): Role {
  const role = account.roles.find((candidate) => arnOf(account, 'role', candidate) === roleArn);
  const result = role && evaluateTrust(role.trustPolicy, request);
  if (result) onTrust(result);
  if (role && result?.decision === 'allow') return role;

  const doubtful =
    result?.decision === 'unknown' && result.decidedBy?.conditions.find(({ doubt }) => doubt);
  const aside = doubtful
    ? ` (the sandbox cannot decide ${doubtful.operator} on ${doubtful.key}: ${doubtful.doubt})`
    : '';
  throw new AwsError(403, 'AccessDenied', refusal + aside);
}

export function startRoleSession(
  role: Role,
  sessionName: string,
  maxSeconds: number,
  { account, keyring, parameters, nowMs }: ActionContext,
  transitiveTags?: CallerIdentity['transitiveTags'],
): Tree {
  const seconds = Number(parameters.get('DurationSeconds') ?? HOUR_SECONDS);
  if (!Number.isInteger(seconds) || seconds < 900) throw invalid('DurationSeconds');
  if (seconds > maxSeconds) {
    const message =
      'The requested DurationSeconds exceeds the MaxSessionDuration set for this role.';
    throw new AwsError(400, 'ValidationError', message);
  }
  const session = keyring.callerOf(sessionArnOf(account, role.name, sessionName));
  const credentials = keyring.startSession({ ...session, transitiveTags }, nowMs + seconds * 1000);
  return {
    Credentials: {
      AccessKeyId: credentials.accessKeyId,
      SecretAccessKey: credentials.secretAccessKey,
      SessionToken: credentials.sessionToken,
      Expiration: credentials.expiration,
    },
    AssumedRoleUser: { AssumedRoleId: session.userId, Arn: session.arn },
    SourceIdentity: parameters.get('SourceIdentity') ?? undefined,
  };
}

export function validated(parameters: URLSearchParams, name: string, pattern: RegExp): string {
  const value = parameters.get(name) ?? '';
  if (!pattern.test(value)) throw invalid(name);
  return value;
}

function invalid(name: string): AwsError {
  const message = `1 validation error detected: Value at '${name}' failed to satisfy constraint`;
  return new AwsError(400, 'ValidationError', message);
}
