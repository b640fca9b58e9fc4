import { TOKEN_LIFETIME_MS } from '../../../aws-token/format.js';
import { codeOf, type IamKubeError } from '../../../core/error.js';
import type { Reason } from '../../../core/verdict.js';
import { isCertificateFault } from '../../../http/client/tls-fault.js';
import type { KubeClient } from '../../../kube/client.js';
import { failed, ok, reasonOf, type Step, unchecked, warning } from '../step.js';
import { span } from '../words.js';

const NAME = 'connection';
/** Beyond this, a newly issued JWT is not valid yet. */
const TOLERATED_SKEW_MS = 60_000;

export interface ConnectionCheck {
  step: Step;
  /** Undefined when the server could not be reached. */
  clock?: Step;
}

/** Tells network, TLS and server trouble apart, and compares clocks. Any status will do. */
export async function checkConnection(client: KubeClient): Promise<ConnectionCheck> {
  try {
    const { status, headers, body } = await client.exchange('GET', '/readyz');
    const { origin } = client.connection.server;
    const checks = [...body.toString().matchAll(/^\[-\](\S+)/gm)].map(([, name]) => name);
    const message = `${origin} answers ${status}; its failing checks are ${checks.join(', ')}`;
    const step =
      checks.length > 0
        ? failed(NAME, { code: 'cluster-failing', message })
        : ok(NAME, `${origin} answers`);
    return { step, clock: checkClock(Date.now() - Date.parse(`${headers.date}`)) };
  } catch (error) {
    return { step: failed(NAME, classify(reasonOf(error))) };
  }
}

function classify(reason: Reason): Reason {
  const cause = codeOf((reason as IamKubeError).cause) ?? '';
  const { message } = reason;
  if (cause === 'ERR_TLS_CERT_ALTNAME_INVALID') return { code: 'cluster-name-mismatch', message };
  if (isCertificateFault(cause)) return { code: 'cluster-untrusted', message };
  if (/^ERR_(SSL|OSSL)|^EPROTO$/.test(cause))
    return { code: 'cluster-tls-failed', message: message.trim() };
  return reason;
}

function checkClock(aheadMs: number): Step {
  if (Number.isNaN(aheadMs)) return unchecked('clock', 'the server sent no Date');
  // The Date header has whole seconds.
  if (Math.abs(aheadMs) < 2000) return ok('clock', "within 2 s of the server's");
  const message = `${span(aheadMs)} ${aheadMs > 0 ? 'ahead of' : 'behind'} the server's`;
  if (Math.abs(aheadMs) < TOLERATED_SKEW_MS) return ok('clock', message);
  return (Math.abs(aheadMs) < TOKEN_LIFETIME_MS ? warning : failed)('clock', {
    code: 'clock-skew',
    message,
  });
}
