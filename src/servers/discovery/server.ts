import { Sources } from '../../config/sources.js';
import { Parts } from '../../core/parts.js';
import { healthHandler } from '../../http/server/health.js';
import { type Handler, pathOf, send } from '../../http/server/http.js';
import type { ListenerOptions } from '../../http/server/listener.js';
import { Metrics } from '../../http/server/metrics.js';
import {
  buildDocuments,
  checkKeyCount,
  DOCUMENT_PATHS,
  type Documents,
  render,
} from '../../workload/irsa/discovery/documents.js';
import type { DiscoverySources } from '../../workload/irsa/discovery/sources.js';
import { serve } from '../serve.js';
import { followClusterKeys, followKeyFile } from './published-keys.js';

const DEFAULT_REFRESH_MS = 5000;

export interface DiscoveryServerOptions
  extends DiscoverySources,
    Pick<ListenerOptions, 'address' | 'port' | 'keyPair' | 'logger'> {
  /** Plain HTTP, for /metrics, which is kept off the public port. Default: no such listener. */
  metricsPort?: number;
  /** How often the cluster's keys are read again. Default: 5 s. */
  refreshMs?: number;
}

export interface DiscoveryServer {
  /** Of the listener, which need not be the issuer's. */
  readonly url: string;
  readonly metricsUrl?: string;
  close(): Promise<void>;
}

/** Serves from memory, so that no caller can cause a read of the cluster or a file. */
export function serveDiscovery(options: DiscoveryServerOptions): Promise<DiscoveryServer> {
  const { address, port, metricsPort, keyPair, logger, issuer, cluster } = options;
  return Parts.start(async (parts) => {
    const sources = parts.own(new Sources(logger));
    const live = cluster && (await followClusterKeys(sources, cluster, issuer, republish));
    const files = (options.keyFiles ?? []).map((path) => followKeyFile(sources, path, republish));
    function documents(): Documents {
      const own = live?.current() ?? { issuer: issuer ?? '', keys: [] };
      return buildDocuments(own.issuer, [...own.keys, ...files.flatMap((file) => file.current)]);
    }
    let bodies = bodiesOf(checkKeyCount(documents()));
    function republish(): void {
      const fresh = documents();
      bodies = bodiesOf(fresh);
      const kids = fresh['keys.json'].keys.map(({ kid }) => `${kid}`);
      logger.info('published keys changed', { kids });
    }
    if (live) parts.own(repeat(live.poll, options.refreshMs ?? DEFAULT_REFRESH_MS));

    const probes = healthHandler({});
    const handler: Handler = (request, response) => {
      const body = bodies.get(pathOf(request));
      if (request.method !== 'GET' && request.method !== 'HEAD') {
        return send(response, 405, 'text/plain', 'expected GET\n', { allow: 'GET, HEAD' });
      }
      if (!body) return probes(request, response);
      send(response, 200, 'application/json', body, { 'cache-control': 'public, max-age=60' });
    };
    const metricsAt = metricsPort === undefined ? undefined : { address, port: metricsPort };
    const metrics = metricsAt && new Metrics(sources);
    const plainPorts = [[metricsAt, healthHandler({ registry: metrics?.registry })]] as const;
    const { url, plainUrls } = parts.own(
      await serve({ address, port, keyPair, handler, plainPorts, metrics, sources, logger }),
    );
    return { url, metricsUrl: plainUrls[0] };
  });
}

/** Runs one call at a time, so that a slow answer cannot replace a later one. */
function repeat(call: () => Promise<void>, pauseMs: number): { close(): void } {
  const timer = setTimeout(() => call().then(() => timer.refresh()), pauseMs);
  return { close: () => clearTimeout(timer) };
}

function bodiesOf(documents: Documents): Map<string, string> {
  const { issuer } = documents['.well-known/openid-configuration'];
  const base = new URL(issuer).pathname.replace(/\/$/, '');
  return new Map(DOCUMENT_PATHS.map((path) => [`${base}/${path}`, render(documents[path])]));
}
