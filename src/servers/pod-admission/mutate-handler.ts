import { IamKubeError } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import type { Handler } from '../../http/server/http.js';
import { createReviewHandler } from '../admission/handler.js';
import type { Admit } from './admit.js';
import type { WebhookMetrics } from './metrics.js';
import { type Admission, type NewPod, newPodOf } from './new-pod.js';

/** kube-apiserver takes an object of up to 3 MiB. */
const MAX_REVIEW_BYTES = 4 * 1024 * 1024;

/** Serves /mutate. A review that has a UID always gets a 200, since only then is its reason shown. */
export function createMutateHandler(
  admit: Admit,
  metrics: WebhookMetrics,
  logger: Logger,
): Handler {
  return createReviewHandler({
    async decide(review) {
      let newPod: NewPod | undefined;
      let admission: Admission;
      try {
        newPod = newPodOf(review);
        if (!newPod) return { allowed: true, warnings: [] };
        admission = await admit(newPod);
      } catch (error) {
        if (!(error instanceof IamKubeError)) throw error;
        const isTemporary = error.code === 'irsa-lookup-failed' || error.code === 'irsa-not-ready';
        admission = { allowed: false, status: isTemporary ? 503 : 400, reason: error };
      }
      log(logger, admission, newPod);
      metrics.admission(admission);
      return admission;
    },
    maxBytes: MAX_REVIEW_BYTES,
    codes: { invalid: 'irsa-review-invalid', overloaded: 'irsa-overloaded' },
    onAnswered: metrics.request,
    logger,
  });
}

function log(logger: Logger, admission: Admission, newPod?: NewPod): void {
  const name = newPod?.pod.metadata?.name ?? newPod?.pod.metadata?.generateName;
  const fields = {
    namespace: newPod?.namespace,
    pod: typeof name === 'string' ? name.slice(0, 253) : undefined,
    serviceAccount: newPod?.pod.spec.serviceAccountName || undefined,
    method: admission.allowed ? admission.method : undefined,
  };
  if (!admission.allowed) {
    const { code, message } = admission.reason;
    logger.warn('pod refused', { ...fields, reason: code, error: message });
    return;
  }
  for (const { code, message } of admission.warnings) {
    logger.warn('pod admitted with a warning', { ...fields, reason: code, warning: message });
  }
  logger.debug('pod admitted', fields);
}
