// The path of every call but STS's: who calls, the trouble that a test asked for, then the effect.
import { setTimeout as sleep } from 'node:timers/promises';
import { arnAtSts, parsePrincipal } from '../../aws/arn.js';
import { matches, wildcards } from '../../aws/trust-policy/pattern.js';
import { type Handler, readBody } from '../../http/server/http.js';
import type { CallLog } from '../sts/call-log.js';
import type { CallerIdentity, Keyring } from '../sts/keyring.js';
import { AwsError } from '../sts/protocol.js';
import { authenticate, type SignedRequest } from '../sts/sigv4.js';
import type { CallContext, Service } from './service.js';

const MAX_BODY_BYTES = 64 * 1024;

export interface ApiCall {
  /** As IAM names it, such as `eks:CreateAccessEntry`. */
  readonly action: string;
  /** The members of the request, from its path, query and body. */
  readonly input: Readonly<Record<string, unknown>>;
  readonly callerArn: string;
  /** The error's code, or `reset`. */
  error?: string;
}

/** `throttle` and `error` are AWS's replies of those kinds; `reset` cuts the connection. */
export type ApiFault = 'throttle' | 'error' | 'reset';

export interface Denial {
  /** May hold wildcards, as in `iam:*`. */
  readonly action: string;
  /** The ARN of a user or role. Default: everyone. */
  readonly caller?: string;
}

/** Each may be changed at any time. */
export interface ApiControls {
  /** Added to every call. Default: 0. */
  delayMs: number;
  /** Calls past this many in one second are throttled. Default: no limit. */
  callsPerSecond: number;
  /** The most items on a page, whatever the caller asks for. Default: AWS's own limits. */
  pageSize: number;
  /** Every other action is allowed to every principal of the account. */
  denials: Denial[];
  /**
   * Awaited before each call, and again between its effect and its reply. A fault that it returns
   * takes the place of the reply, so after `before` the call has no effect.
   */
  onCall?(
    call: ApiCall,
    phase: 'before' | 'after',
  ): ApiFault | undefined | Promise<ApiFault | undefined>;
}

/** Finds out who makes a call, or throws. `contextFor` throws if they may not take the action. */
type Admit<Context> = (
  signed: SignedRequest,
  service: string,
) => Promise<{ callerArn: string; contextFor(action: string): Context }>;

const FAULTS: Record<ApiFault, () => AwsError> = {
  throttle: () => new AwsError(400, 'Throttling', 'Rate exceeded'),
  error: () => new AwsError(500, 'ServiceFailure', 'The request failed inside the service.'),
  reset: () => new AwsError(0, 'reset', ''),
};

export function apiHandler<Context>(
  controls: ApiControls,
  log: CallLog<ApiCall>,
  serviceOf: (path: string) => Service<Context>,
  admit: Admit<Context>,
): Handler {
  let second = { startMs: 0, calls: 0 };

  function throttle(): void {
    if (Date.now() - second.startMs >= 1000) second = { startMs: Date.now(), calls: 0 };
    if (++second.calls > controls.callsPerSecond) throw FAULTS.throttle();
  }

  async function askHook(call: ApiCall, phase: 'before' | 'after'): Promise<void> {
    const fault = await controls.onCall?.(call, phase);
    // A hook that is only there to watch may return anything.
    if (fault && Object.hasOwn(FAULTS, fault)) throw FAULTS[fault]();
  }

  async function underControls<T>(call: ApiCall, effect: () => T): Promise<T> {
    const record = (error: unknown): never => {
      if (error instanceof AwsError) call.error = error.code;
      throw error;
    };
    await askHook(call, 'before').catch(record);
    try {
      if (controls.delayMs > 0) await sleep(controls.delayMs);
      throttle();
      return await effect();
    } catch (error) {
      return record(error);
    } finally {
      await askHook(call, 'after').catch(record);
    }
  }

  return async (request, response) => {
    const url = URL.parse(`http://aws${request.url}`) ?? new URL('http://aws');
    const service = serviceOf(url.pathname);
    try {
      const body = await readBody(request, MAX_BODY_BYTES).catch(() => {
        throw new AwsError(413, 'RequestEntityTooLarge', 'The request is too large.');
      });
      const { callerArn, contextFor } = await admit({ request, url, body }, service.name);
      const { operation, input, perform } = service.route({ request, url, body });
      const call: ApiCall = { action: `${service.name}:${operation}`, input, callerArn };
      log.add(call, url.href.length + body.length);
      const reply = await underControls(call, () => perform(contextFor(call.action)));
      reply(response);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      if (error.code === 'reset') request.socket.destroy();
      else service.sendError(request, response, error);
    }
  };
}

/** Admits a call that is well signed and not denied. Its operation also gets `state`. */
export function bySignature<State extends { keyring: Keyring; now(): number }>(
  controls: ApiControls,
  state: State,
): Admit<CallContext & State> {
  return async (signed, service) => {
    const { region, ...caller } = await authenticate(signed, service, state.keyring, state.now());
    const authorize = (action: string, resource: string): void => {
      if (!controls.denials.some((denial) => denies(denial, caller, action))) return;
      const message = `User: ${caller.arn} is not authorized to perform: ${action} on resource: ${resource}`;
      throw new AwsError(403, 'AccessDenied', message);
    };
    return {
      callerArn: caller.arn,
      contextFor(action) {
        authorize(action, '*');
        return { ...state, caller, region, pageSize: controls.pageSize, authorize };
      },
    };
  };
}

function denies(denial: Denial, { principal }: CallerIdentity, action: string): boolean {
  const named = denial.caller === undefined ? principal : parsePrincipal(denial.caller);
  const isCaller = named !== undefined && arnAtSts(named) === arnAtSts(principal);
  return isCaller && matches(wildcards(denial.action.toLowerCase()), action.toLowerCase());
}
