import { setTimeout as sleep } from 'node:timers/promises';
import { createAccessReviewer } from '../../authn/access-review.js';
import type { Chain } from '../../authn/chain.js';
import { addRevocationGauges } from '../../authn/revocation/metrics.js';
import type { Revocations } from '../../authn/revocation/revocations.js';
import type { Sources } from '../../config/sources.js';
import { messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { type Refusal, unavailable } from '../../core/verdict.js';
import { healthHandler } from '../../http/server/health.js';
import type { Request, Response } from '../../http/server/http.js';
import type { ServingOptions } from '../../http/server/listener.js';
import { Metrics } from '../../http/server/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import type { RunningBackend } from '../../mapping/backends/backend.js';
import { addBackendGauges } from '../../mapping/backends/metrics.js';
import { type Address, serve } from '../serve.js';
import { createAudit } from './audit.js';
import { createAuditEvents } from './audit-events.js';
import { Exchange } from './exchange.js';
import { admit, type Gate } from './gate.js';
import { observeWithMetrics } from './metrics.js';
import { endRevoked, endWithdrawn } from './open-exchanges.js';
import { createOriginalUser } from './original-user.js';
import { isWatch } from './request-shape.js';
import { responseToUpgrade } from './tunnel.js';
import { Upstream } from './upstream.js';

/** Each holds a connection to the API server. */
const MAX_OPEN_REQUESTS = 20_000;

export interface ProxyOptions {
  /** Must already apply `revocations`. */
  chain: Pick<Chain, 'authenticateRequest' | 'tlsOptions' | 'followClientCas' | 'onChange'>;
  /** Ends what is open when a credential is revoked. */
  revocations?: Revocations;
  /** All that the chain and the revocations follow, for the gauge of broken sources. */
  sources: Sources;
  /** Those of the AWS method, for their gauges. */
  backends?(): readonly RunningBackend[];
  /** Its user must be allowed to impersonate. */
  cluster: KubeClient;
  serving: ServingOptions;
  /** Where to serve probes and metrics. Default: nowhere. */
  operations?: Address;
  /** A further port, for probes alone. */
  readiness?: Address;
  extraFor?: Gate['extraFor'];
  /** Takes each line of a Kubernetes audit log. Default: there is none. */
  writeAuditEvent?(line: string): void;
  /** What else must load before the proxy is ready, in words that anyone may read. */
  waitingFor?(): readonly string[];
  maxOpenRequests?: number;
  logger: Logger;
}

export interface RunningProxy {
  readonly url: string;
  readonly operationsUrl: string | undefined;
  /** Serves on, but unready, for `delayMs`, then drains. The caller closes the chain and cluster. */
  close(times?: { delayMs?: number; drainMs?: number }): Promise<void>;
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { chain, revocations, cluster, serving, sources, logger } = options;
  const { maxOpenRequests = MAX_OPEN_REQUESTS, backends = () => [] } = options;
  const upstream = new Upstream({ connection: cluster.connection, onDropped: endAll, logger });
  const gate = {
    chain,
    upstream,
    review: createAccessReviewer({ cluster }),
    originalUser: createOriginalUser(cluster, logger),
    extraFor: options.extraFor,
  };
  const open = new Set<Exchange>();
  const metrics = options.operations && new Metrics(sources);
  const observers = [createAudit(logger)];
  if (options.writeAuditEvent) observers.push(createAuditEvents(options.writeAuditEvent, logger));
  if (metrics) {
    observers.push(observeWithMetrics(metrics, open));
    addBackendGauges(metrics, backends);
    addRevocationGauges(metrics, () => revocations?.sources);
  }
  let stopping = false;

  async function handle(request: Request, response: Response, upgrading = false): Promise<void> {
    const exchange = new Exchange(request, response, upgrading, observers);
    if (open.size >= maxOpenRequests) {
      return exchange.refuse(unavailable('proxy-overloaded', `${open.size} requests are open`));
    }
    open.add(exchange);
    response.on('close', () => {
      open.delete(exchange);
      exchange.release();
    });
    // A closed socket no longer gives its client certificate, so its request would look anonymous.
    if (request.socket.destroyed) return;
    const refusal = await admit(exchange, gate).catch((error) =>
      unavailable('internal', messageOf(error)),
    );
    if (!refusal) return;
    // The place is freed first, so that clients who never read their refusals cannot fill the proxy.
    open.delete(exchange);
    exchange.refuse(refusal);
  }

  function endAll(refusal: Refusal): void {
    for (const exchange of open) if (exchange.caller) exchange.refuse(refusal);
  }

  function waitingFor(): readonly string[] {
    if (stopping) return ['stopping'];
    if (revocations && !revocations.ready) return ['revocations-unavailable'];
    return upstream.unready ? [upstream.unready.reason.code] : (options.waitingFor?.() ?? []);
  }

  const subscriptions = [
    revocations?.onChange(() => endRevoked(open, revocations)),
    chain.onChange(() => endWithdrawn(open, chain)),
  ];
  function stopFollowing(): void {
    for (const unsubscribe of subscriptions) unsubscribe?.();
    upstream.stop();
  }

  const server = await serve({
    ...serving,
    handler: handle,
    onUpgrade(request, _, head) {
      const response = responseToUpgrade(request, head);
      if (response) void handle(request, response, true);
    },
    // Probes and metrics get a port of their own, since on the main one those paths are the cluster's.
    plainPorts: [
      [options.operations, healthHandler({ waitingFor, registry: metrics?.registry })],
      [options.readiness, healthHandler({ waitingFor })],
    ],
    chain,
    metrics,
    clusterClient: cluster.connection,
    sources,
    logger,
  }).catch((error: unknown) => {
    stopFollowing();
    throw error;
  });
  void upstream.probe();

  return {
    url: server.url,
    operationsUrl: server.plainUrls[0],
    async close({ delayMs = 0, drainMs } = {}) {
      stopping = true;
      await sleep(delayMs);
      // A watch never finishes, so waiting for one would only hold up its client.
      const sweep = setInterval(() => {
        for (const exchange of open) if (isWatch(exchange.request)) exchange.endStream();
      }, 50);
      await server.close(drainMs);
      clearInterval(sweep);
      stopFollowing();
    },
  };
}
