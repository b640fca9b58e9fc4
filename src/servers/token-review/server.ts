// Trust: unless `callers` is set, anyone who reaches the port may ask for a review, and learns only
// about a token that they already hold. Nothing but an `authenticated` verdict is a sign-in.
import { setImmediate } from 'node:timers/promises';
import type { Decision, TokenAuthenticator } from '../../authn/authenticator.js';
import { IamKubeError } from '../../core/error.js';
import { denied, describeReason, type Reason } from '../../core/verdict.js';
import { markAuthenticated } from '../../http/server/allowance.js';
import { healthHandler } from '../../http/server/health.js';
import {
  type Request,
  type Response,
  readBody,
  sendJson,
  sendText,
} from '../../http/server/http.js';
import type { Listener, ListenerOptions } from '../../http/server/listener.js';
import { atPath, serve } from '../serve.js';
import { audit } from './audit.js';
import { type CallerPolicy, checkCaller } from './callers.js';
import type { ServerMetrics } from './metrics.js';
import { parseReview, type ReviewRequest, replyTo } from './token-review.js';

/** Twice the longest token that any method reads. */
const MAX_BODY_BYTES = 64 * 1024;

const UNKNOWN_TOKEN = denied('review-token-unknown', 'the token is not an AWS IAM token');

export interface TokenReviewServerOptions
  extends Pick<ListenerOptions, 'address' | 'port' | 'logger' | 'sources'> {
  authenticator: TokenAuthenticator;
  keyPair: NonNullable<ListenerOptions['keyPair']>;
  /** Who may ask for reviews. Default: anyone. */
  callers?: CallerPolicy;
  /** Answers /readyz. Default: always ready. */
  waitingFor?(): readonly string[];
  /** Default: nothing is counted, and there is no /metrics. */
  metrics?: ServerMetrics;
}

/** Serves TokenReviews at /authenticate. Closing it leaves the authenticator open. */
export async function startTokenReviewServer(options: TokenReviewServerOptions): Promise<Listener> {
  const { authenticator, address, port, keyPair, logger, sources, callers, waitingFor, metrics } =
    options;

  async function authenticate(request: Request, response: Response): Promise<void> {
    const started = performance.now();
    // The address is read at once, because a closed socket has none.
    const client = `${request.socket.remoteAddress}:${request.socket.remotePort}`;
    const record = (verdict: Decision): void => {
      audit(logger, client, verdict);
      metrics?.reviewed(verdict, (performance.now() - started) / 1000);
    };
    const reject = (status: number, reason: Reason): void => {
      record({ kind: 'denied', reason });
      if (status === 405) response.setHeader('allow', 'POST');
      sendText(response, status, `${describeReason(reason)}\n`);
    };

    const refusal = callers && (await checkCaller(request, callers));
    if (refusal) return reject(401, refusal);
    if (callers) markAuthenticated(request);
    if (request.method !== 'POST') {
      return reject(405, { code: 'review-malformed', message: 'expected POST' });
    }
    let review: ReviewRequest;
    try {
      review = parseReview((await readBody(request, MAX_BODY_BYTES)).toString());
    } catch (error) {
      if (!(error instanceof IamKubeError)) throw error;
      return reject(error.code === 'request-too-large' ? 413 : 400, error);
    }

    const answer = await authenticator.authenticateToken(review.token, {
      audiences: review.audiences,
    });
    const verdict = answer.kind === 'abstained' ? UNKNOWN_TOKEN : answer;
    record(verdict);
    // With no check of callers, kube-apiserver's connection is known by the good tokens that it brings.
    if (verdict.kind === 'authenticated') markAuthenticated(request);
    // The logger writes at the end of this turn of the event loop. No reply may precede its line.
    await setImmediate();
    // Always 200: kube-apiserver drops the reason from any other status, and retries several.
    sendJson(response, 200, replyTo(review, verdict));
  }

  const health = healthHandler({ waitingFor, registry: metrics?.registry });
  const handler = atPath('/authenticate', authenticate, health);
  const chain = callers?.chain;
  return serve({ address, port, keyPair, handler, chain, metrics, sources, logger });
}
