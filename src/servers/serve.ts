// What every server shares: a main port, and plain HTTP ports for probes and metrics.
import type { Chain } from '../authn/chain.js';
import { addExpiryGauge } from '../http/server/expiry-gauge.js';
import { type Handler, pathOf } from '../http/server/http.js';
import { type Listener, type ListenerOptions, listen } from '../http/server/listener.js';
import type { Metrics } from '../http/server/metrics.js';

export type Address = Pick<ListenerOptions, 'address' | 'port'>;

interface ServerOptions extends ListenerOptions {
  /** The main port asks for this chain's client certificates, and follows its CAs. */
  chain?: Pick<Chain, 'tlsOptions' | 'followClientCas'>;
  /** Reports when the serving certificate, the client CAs and `clusterClient` expire. */
  metrics?: Metrics;
  clusterClient?: { readonly certificate: string | undefined };
  /** One with no address is not opened. They close last, so that probes are answered in a drain. */
  plainPorts?: readonly (readonly [Address | undefined, Handler])[];
}

export interface Server extends Listener {
  /** In the order of `plainPorts`. */
  readonly plainUrls: readonly (string | undefined)[];
}

/** If one port cannot be opened, none stays open. */
export async function serve(options: ServerOptions): Promise<Server> {
  const { chain, metrics, clusterClient, plainPorts = [], logger } = options;
  const main = await listen({ ...options, tls: { ...options.tls, ...chain?.tlsOptions } });
  let clientCas: string | undefined;
  chain?.followClientCas((ca) => {
    clientCas = ca;
    main.updateTls({ ca });
  });
  if (metrics) {
    addExpiryGauge(metrics, () => ({
      serving: main.certificate(),
      'cluster-client': clusterClient?.certificate,
      'client-ca': clientCas,
    }));
  }

  const plain: (Listener | undefined)[] = [];
  async function close(drainMs?: number): Promise<void> {
    await main.close(drainMs);
    await Promise.all(plain.map((listener) => listener?.close(0)));
  }
  try {
    for (const [at, handler] of plainPorts) {
      plain.push(at && (await listen({ ...at, handler, logger })));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { ...main, plainUrls: plain.map((listener) => listener?.url), close };
}

export function atPath(path: string, handler: Handler, otherwise: Handler): Handler {
  return (request, response) => (pathOf(request) === path ? handler : otherwise)(request, response);
}
