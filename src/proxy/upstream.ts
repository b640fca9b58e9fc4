// Trust: the kubeconfig. Not that the way to the API server keeps our headers: behind a gateway
// that drops Impersonate-User, every caller would act as the proxy. So that is tested first.
import type { KubeClient } from '../kube/client.js';
import type { Session } from '../kube/connection.js';
import { SingleFlight } from '../net/single-flight.js';
import type { Logger } from '../serving/log.js';
import { IamKubeError, messageOf } from '../verdict/error.js';
import { type Unavailable, unavailable } from '../verdict/verdict.js';

const PROBE_USER = 'iamkube:impersonation-probe';
const PROBE_PATH = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
const PROBE_TIMEOUT_MS = 5000;
const RETRY_MS = 500;
const RECHECK_MS = 60_000;

export const CREDENTIAL_REFUSED = unavailable(
  'upstream-credential-refused',
  "the API server answered 401 to the proxy's own credential",
);
const NOT_CHECKED = unavailable('upstream-unavailable', 'the API server has not been checked yet');

export function unreachable(error: unknown): Unavailable {
  return unavailable('upstream-unavailable', messageOf(error));
}

/** The way to the API server, which is open only while impersonation is known to work. */
export class Upstream {
  readonly #cluster: KubeClient;
  readonly #logger: Logger;
  readonly #probes = new SingleFlight<void>();
  #fault: Unavailable | undefined = NOT_CHECKED;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(cluster: KubeClient, logger: Logger) {
    const { user, file } = cluster.connection.context;
    if (user.as || user['as-uid'] || user['as-groups']?.length) {
      const fault = 'the user impersonates another, and impersonation does not nest';
      throw new IamKubeError('kubeconfig-invalid', `${file}: ${fault}; remove its "as" keys`);
    }
    this.#cluster = cluster;
    this.#logger = logger;
  }

  /** Why nothing may be forwarded now. */
  get fault(): Unavailable | undefined {
    return this.#fault;
  }

  get basePath(): string {
    return this.#cluster.connection.basePath;
  }

  /** Checks the API server now, and from then on by itself. */
  probe(): Promise<void> {
    return this.#probes.run('', async () => {
      clearTimeout(this.#timer);
      const fault = await this.#ask();
      if (this.#stopped) return;
      // An outage does not undo a good result: each request finds that out for itself.
      if (this.#fault || fault?.reason.code === 'impersonation-ignored') this.#record(fault);
      this.#timer = setTimeout(() => this.probe(), this.#fault ? RETRY_MS : RECHECK_MS).unref();
    });
  }

  async session(): Promise<Session | Unavailable> {
    if (this.#fault === NOT_CHECKED) await this.probe();
    return this.#fault ?? this.#cluster.connection.session().catch(unreachable);
  }

  /** Has the credential read afresh. */
  credentialRefused(): void {
    this.#cluster.connection.rejected();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #ask(): Promise<Unavailable | undefined> {
    try {
      const { status, body } = await this.#cluster.exchange('POST', PROBE_PATH, {
        headers: { 'impersonate-user': PROBE_USER },
        body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
        timeoutMs: PROBE_TIMEOUT_MS,
      });
      // A 403 that names the user is proof too, so the proxy needs no permission for this.
      if ((status < 300 || status === 403) && body.includes(PROBE_USER)) return undefined;
      if (status === 401) return CREDENTIAL_REFUSED;
      const message = `asked who ${PROBE_USER} is, the upstream answered ${status} without that name`;
      return unavailable(status < 300 ? 'impersonation-ignored' : 'upstream-unavailable', message);
    } catch (error) {
      return unreachable(error);
    }
  }

  #record(fault: Unavailable | undefined): void {
    if (!fault) this.#logger.info('upstream honours impersonation');
    else if (fault.reason.message !== this.#fault?.reason.message) {
      const { code, message } = fault.reason;
      this.#logger.error('upstream unusable', { reason: code, error: message });
    }
    this.#fault = fault;
  }
}
