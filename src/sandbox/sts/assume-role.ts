import { type Account, arnOf, type Role } from './account.js';
import { type Caller, callerOf, type Keyring } from './keyring.js';
import { StsError, type Tree } from './protocol.js';

const HOUR_SECONDS = 3600;

export interface ActionContext {
  account: Account;
  keyring: Keyring;
  parameters: URLSearchParams;
  nowMs: number;
}

export function assumeRole(caller: Caller, context: ActionContext): Tree {
  const { account, parameters } = context;
  const roleArn = validated(parameters, 'RoleArn', /^.{20,2048}$/);
  const sessionName = validated(parameters, 'RoleSessionName', /^[\w+=,.@-]{2,64}$/);
  if (parameters.has('ExternalId')) validated(parameters, 'ExternalId', /^[\w+=,.@:/-]{2,1224}$/);
  if (parameters.has('TokenCode')) validated(parameters, 'TokenCode', /^\d{6}$/);

  const role = account.roles.find((candidate) => arnOf(account, 'role', candidate) === roleArn);
  const { type, account: callerAccount } = caller.principal;
  const mayAssume =
    (type === 'user' || type === 'assumed-role') && callerAccount === account.account;
  if (!role || !mayAssume) {
    const message = `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${roleArn}`;
    throw new StsError(403, 'AccessDenied', message);
  }
  // Role chaining limits a session to an hour.
  const maxSeconds = type === 'assumed-role' ? HOUR_SECONDS : role.maxSessionDuration;
  return startRoleSession(role, sessionName, maxSeconds, context);
}

function startRoleSession(
  role: Role,
  sessionName: string,
  maxSeconds: number,
  { account, keyring, parameters, nowMs }: ActionContext,
): Tree {
  const seconds = Number(parameters.get('DurationSeconds') ?? HOUR_SECONDS);
  if (!Number.isInteger(seconds) || seconds < 900) throw invalid('DurationSeconds');
  if (seconds > maxSeconds) {
    const message =
      'The requested DurationSeconds exceeds the MaxSessionDuration set for this role.';
    throw new StsError(400, 'ValidationError', message);
  }
  const session = callerOf(
    `arn:${account.partition}:sts::${account.account}:assumed-role/${role.name}/${sessionName}`,
  );
  const credentials = keyring.startSession(session, nowMs + seconds * 1000);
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

function validated(parameters: URLSearchParams, name: string, pattern: RegExp): string {
  const value = parameters.get(name) ?? '';
  if (!pattern.test(value)) throw invalid(name);
  return value;
}

function invalid(name: string): StsError {
  const message = `1 validation error detected: Value at '${name}' failed to satisfy constraint`;
  return new StsError(400, 'ValidationError', message);
}
