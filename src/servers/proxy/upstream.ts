// Trust: the kubeconfig, but not that the way to the API server keeps our headers. `session` is the
// only source of a connection to forward on, and gives one only while the last probe of that route
// has passed and the connection has not been interrupted since.
import { IamKubeError } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { SingleFlight } from '../../core/single-flight.js';
import type { Unavailable } from '../../core/verdict.js';
import type { KubeConnection, Session } from '../../kube/connection.js';
import { everyRoute, isDropped, type ProbeResults, probeRoutes, unreachable } from './probe.js';
import type { Route } from './request-shape.js';

const RETRY_MS = 1000;
const RECHECK_MS = 30_000;
const NOT_CHECKED = unreachable('the API server has not been checked yet');

export interface UpstreamOptions {
  connection: KubeConnection;
  /** Called when headers are seen to be lost, since open requests may run with the proxy's rights. */
  onDropped(fault: Unavailable): void;
  logger: Logger;
}

/** The way to the API server. */
export class Upstream {
  readonly connection: KubeConnection;
  /** Why the proxy is not ready. An outage leaves it ready, so that callers get a 503 that says so. */
  unready: Unavailable | undefined = NOT_CHECKED;
  readonly #options: UpstreamOptions;
  readonly #probes = new SingleFlight<ProbeResults>();
  readonly #logged = new Map<string, string>();
  #results = everyRoute(NOT_CHECKED);
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(options: UpstreamOptions) {
    const { impersonation, context } = options.connection;
    if (Object.keys(impersonation).length > 0) {
      const fault = 'impersonation does not nest, so remove the "as" keys of the user';
      throw new IamKubeError('kubeconfig-invalid', `${context.file}: ${fault}`);
    }
    this.connection = options.connection;
    this.connection.onInterrupted = () => this.connectionFailed('a connection was closed');
    this.#options = options;
  }

  async session(route: Route): Promise<Session | Unavailable> {
    let result = this.#results[route];
    // After an outage a request waits for a probe, so that service resumes without delay.
    if (result !== 'passed' && result.reason.code === 'upstream-unavailable') {
      result = (await this.probe())[route];
    }
    return result === 'passed' ? this.connection.session().catch(unreachable) : result;
  }

  /** Voids the last probe, since another gateway may answer once the connection is back. */
  connectionFailed(error: unknown): Unavailable {
    const fault = unreachable(error);
    this.#results = everyRoute(fault);
    return fault;
  }

  /** Probes now, and from then on by itself. */
  probe(): Promise<ProbeResults> {
    return this.#probes.run('', async () => {
      clearTimeout(this.#timer);
      const before = this.#results;
      let results = await probeRoutes(this.connection);
      // If the connection failed meanwhile, some answers may be those of a gateway that has gone.
      if (this.#results !== before) results = await probeRoutes(this.connection);
      if (this.#stopped) return results;
      this.#record(results);
      const settled = results.read === 'passed' && !Object.values(results).some(isOutage);
      this.#timer = setTimeout(() => this.probe(), settled ? RECHECK_MS : RETRY_MS).unref();
      return results;
    });
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #record(results: ProbeResults): void {
    const { read } = results;
    this.#results = results;
    if (read === 'passed') this.unready = undefined;
    else if (this.unready || !isOutage(read)) this.unready = read;
    if (isDropped(read)) this.#options.onDropped(read);

    const { logger } = this.#options;
    for (const [route, result] of Object.entries(results)) {
      const reason = result === 'passed' ? undefined : result.reason;
      if (this.#logged.get(route) === (reason?.message ?? '')) continue;
      this.#logged.set(route, reason?.message ?? '');
      if (!reason) logger.info('upstream honours impersonation', { route });
      else logger.error('upstream unusable', { route, reason: reason.code, error: reason.message });
    }
  }
}

function isOutage(result: Unavailable | 'passed'): boolean {
  if (result === 'passed') return false;
  const { code } = result.reason;
  return code === 'upstream-unavailable' || code === 'upstream-credential-refused';
}
