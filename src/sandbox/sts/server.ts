import { setTimeout as sleep } from 'node:timers/promises';
import type { AwsCredentials } from '../../aws/identity.js';
import type { TrustResult } from '../../aws/trust-policy/evaluate.js';
import { type Request, type Response, readBody } from '../../http/server/http.js';
import type { KeyPair } from '../../pki/certificate.js';
import { listenOnLoopback } from '../loopback.js';
import { type Account, arnOf, parseAccount } from './account.js';
import { assumeRole } from './assume-role.js';
import { CallLog } from './call-log.js';
import { FAULTS, type Fault } from './faults.js';
import { Keyring } from './keyring.js';
import { AwsError, sendError, sendResult, type Tree } from './protocol.js';
import type { ActionContext } from './role-session.js';
import { SAMPLE_ACCOUNT } from './sample.js';
import { authenticate, type SignedRequest } from './sigv4.js';
import { assumeRoleWithWebIdentity } from './web-identity.js';

const MAX_BODY_BYTES = 64 * 1024;

export interface StsOptions {
  /** Users, roles and OIDC providers, as YAML text or as `parseAccount` gives them. Default: a sample account. */
  account?: string | Account;
  /** Default: a free one. The address is always 127.0.0.1. */
  port?: number;
  /** Serves HTTPS with this certificate. Default: plain HTTP. */
  keyPair?: KeyPair;
}

export interface StsCallRecord {
  action: string;
  host: string;
  /** Without a web identity token, or the X-Amz-* parameters of a presigned URL. */
  parameters: Record<string, string>;
  /** The signer, once its signature has been checked. */
  callerArn?: string;
  accessKeyId?: string;
  /** The error code, or the name of the fault. */
  error?: string;
  /** What the role's trust policy made of the call, condition by condition. */
  trust?: TrustResult;
}

export interface Sts {
  readonly url: string;
  readonly account: Account;
  /** The latest calls, oldest first. */
  readonly calls: StsCallRecord[];
  /** While set, every call fails in this way. */
  fault: Fault | undefined;
  /** Added to every call. */
  delayMs: number;
  /** Moves STS's clock, to age tokens and sessions without waiting. */
  clockOffsetMs: number;
  /**
   * Working credentials for the ARN of any user, assumed role, federated user or root, in any
   * account. They are temporary if the ARN is a session's or `lifetimeMs` is given.
   */
  credentialsFor(arn: string, options?: { lifetimeMs?: number }): AwsCredentials;
  deactivate(accessKeyId: string): void;
  close(): Promise<void>;
}

/** Starts an STS on loopback that really checks signatures, session tokens and clocks. */
export function startSts(options: StsOptions = {}): Promise<Sts> {
  return serveSts(new Keyring(), options);
}

/** The sandbox's other services check signatures with the same `keyring`. */
export async function serveSts(keyring: Keyring, options: StsOptions): Promise<Sts> {
  const { account: given = SAMPLE_ACCOUNT, port = 0, keyPair } = options;
  const account = typeof given === 'string' ? parseAccount(given, 'account') : given;
  const log = new CallLog<StsCallRecord>();
  for (const user of account.users)
    keyring.addKey(keyring.callerOf(arnOf(account, 'user', user)), user);
  const now = (): number => Date.now() + sts.clockOffsetMs;

  async function perform(
    signed: SignedRequest,
    parameters: URLSearchParams,
    call: StsCallRecord,
  ): Promise<Tree> {
    const version = parameters.get('Version');
    const action = version === '2011-06-15' && call.action;
    const onTrust = (result: TrustResult): void => {
      call.trust = result;
    };
    const context: ActionContext = { account, keyring, parameters, nowMs: now(), onTrust };
    // The token is the whole credential: this call is not signed.
    if (action === 'AssumeRoleWithWebIdentity') return assumeRoleWithWebIdentity(context);

    const caller = await authenticate(signed, 'sts', keyring, now());
    call.callerArn = caller.arn;
    call.accessKeyId = caller.accessKeyId;
    switch (action) {
      case 'GetCallerIdentity':
        return { Arn: caller.arn, UserId: caller.userId, Account: caller.principal.account };
      case 'AssumeRole':
        return assumeRole(caller, context);
      default: {
        const message = `Could not find operation ${call.action} for version ${version}`;
        throw new AwsError(400, 'InvalidAction', message);
      }
    }
  }

  async function handler(request: Request, response: Response): Promise<void> {
    const url = URL.parse(`http://sts${request.url}`) ?? new URL('http://sts');
    const body = await readBody(request, MAX_BODY_BYTES).catch(() => undefined);
    const parameters = new URLSearchParams(`${url.search}&${body ?? ''}`);
    const call: StsCallRecord = {
      action: parameters.get('Action') ?? '',
      host: request.headers.host ?? '',
      parameters: Object.fromEntries(
        [...parameters].filter(([name]) => !/^(X-Amz-|WebIdentityToken$)/i.test(name)),
      ),
      error: sts.fault,
    };
    log.add(call, url.search.length + call.host.length + (body?.length ?? 0));
    if (sts.fault) return void FAULTS[sts.fault](request, response);
    if (sts.delayMs > 0) await sleep(sts.delayMs);

    try {
      if (!body) throw new AwsError(413, 'RequestEntityTooLarge', 'The request is too large.');
      const result = await perform({ request, url, body }, parameters, call);
      sendResult(request, response, call.action, result);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      call.error = error.code;
      sendError(request, response, error);
    }
  }

  const listener = await listenOnLoopback(handler, { port, keyPair, http2: false });
  const sts: Sts = {
    url: listener.url,
    account,
    calls: log.calls,
    fault: undefined,
    delayMs: 0,
    clockOffsetMs: 0,
    credentialsFor(arn, { lifetimeMs } = {}) {
      const caller = keyring.callerOf(arn);
      const longTerm = lifetimeMs === undefined && /^(user|root)$/.test(caller.principal.type);
      if (longTerm) return keyring.addKey(caller);
      return keyring.startSession(caller, now() + (lifetimeMs ?? 3_600_000));
    },
    deactivate: (accessKeyId) => keyring.deactivate(accessKeyId),
    close: () => listener.close(0),
  };
  return sts;
}
