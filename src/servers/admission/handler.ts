import type { ReasonCode } from '../../core/codes.js';
import { IamKubeError } from '../../core/error.js';
import { Limiter } from '../../core/limiter.js';
import type { Logger } from '../../core/log.js';
import { describeReason } from '../../core/verdict.js';
import {
  type Handler,
  type Request,
  readBody,
  sendJson,
  sendText,
} from '../../http/server/http.js';
import {
  type AdmissionReview,
  type Admitted,
  parseReview,
  type Rejected,
  replyTo,
} from './review.js';

const USUAL_REVIEW_BYTES = 64 * 1024;

export interface ReviewHandlerOptions {
  decide(review: AdmissionReview): Promise<Admitted | Rejected> | Admitted | Rejected;
  /**
   * Parsing takes many times a review's size, so this is also the most that all unusually large
   * reviews may hold together.
   */
  maxBytes: number;
  codes: { invalid: ReasonCode; overloaded: ReasonCode };
  onAnswered(method: string, status: number, elapsedMs: number): void;
  logger: Logger;
}

/** Serves an admission webhook. A decision always comes with a 200, since only then is it shown. */
export function createReviewHandler(options: ReviewHandlerOptions): Handler {
  const { decide, maxBytes, codes, onAnswered, logger } = options;
  const largeReviews = new Limiter({
    maxInFlight: maxBytes,
    overloaded: {
      code: codes.overloaded,
      message: 'too many large reviews are under way',
      details: { status: 503 },
    },
  });

  async function answer(request: Request): Promise<object> {
    const review = parseReview((await readBody(request, maxBytes)).toString(), codes.invalid);
    return replyTo(review, await decide(review));
  }

  return async (request, response) => {
    const started = performance.now();
    let status = 200;
    try {
      checkEnvelope(request, codes.invalid);
      const weight = weightOf(request, maxBytes);
      sendJson(response, status, await largeReviews.run(() => answer(request), { weight }));
    } catch (error) {
      status = statusOf(error);
      if (!(error instanceof IamKubeError)) throw error;
      logger.warn('review not read', { reason: error.code, error: error.message });
      sendText(response, status, `${describeReason(error)}\n`);
    } finally {
      onAnswered(request.method ?? '', status, performance.now() - started);
    }
  };
}

function checkEnvelope({ method, headers }: Request, invalid: ReasonCode): void {
  if (method !== 'POST') {
    throw new IamKubeError(invalid, 'expected POST', { details: { status: 405 } });
  }
  if (!/^application\/json *(;|$)/i.test(headers['content-type'] ?? '')) {
    const message = 'expected the Content-Type application/json';
    throw new IamKubeError(invalid, message, { details: { status: 415 } });
  }
}

/** Reviews of the usual size count for nothing, and nor does one that is too large to be read. */
function weightOf({ headers }: Request, maxBytes: number): number {
  const bytes = Number(headers['content-length'] ?? maxBytes);
  return bytes <= USUAL_REVIEW_BYTES || bytes > maxBytes ? 0 : bytes;
}

function statusOf(error: unknown): number {
  if (!(error instanceof IamKubeError)) return 500;
  return error.code === 'request-too-large' ? 413 : Number(error.details?.status ?? 400);
}
