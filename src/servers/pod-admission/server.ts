import { setTimeout as sleep } from 'node:timers/promises';
import type { TlsOptions } from 'node:tls';
import { Sources } from '../../config/sources.js';
import type { Logger } from '../../core/log.js';
import { Parts } from '../../core/parts.js';
import { healthHandler } from '../../http/server/health.js';
import { type Handler, sendJson } from '../../http/server/http.js';
import type { KeyPairFiles } from '../../http/server/key-pair.js';
import { Metrics } from '../../http/server/metrics.js';
import type { KubeClient } from '../../kube/client.js';
import type { KeyPair } from '../../pki/certificate.js';
import { DEFAULT_SETTINGS, type InjectionSettings } from '../../workload/irsa/settings.js';
import { CertificateKeeper, type SelfMadeCertificate } from '../admission/certificate-keeper.js';
import { atPath, serve } from '../serve.js';
import { Accounts } from './accounts.js';
import { createAdmitter, type RoleLookups } from './admit.js';
import { followAgentAccounts } from './agent-accounts.js';
import { ConfigMapRoles } from './config-map.js';
import { addWebhookGauges, createMetrics } from './metrics.js';
import { createMutateHandler } from './mutate-handler.js';

export interface IrsaWebhookOptions {
  /** The caller closes it. */
  client: KubeClient;
  address: string;
  /** 0 picks a free port. */
  port: number;
  /** Plain HTTP, for /metrics and the probes. Without it, there is no such listener. */
  metricsPort?: number;
  certificate: KeyPair | KeyPairFiles | SelfMadeCertificate;
  tls?: TlsOptions;
  /** Of the ConfigMap and the certificate's Secret. */
  namespace: string;
  settings?: InjectionSettings;
  watchConfigMap?: boolean;
  containerCredentialsFile?: string;
  /** Takes the place of `containerCredentialsFile`. */
  agentAccounts?: RoleLookups['agentAccounts'];
  lookupGraceMs?: number;
  /** Serves the cache at /debug/alpha/cache on the metrics port. */
  debugHandlers?: boolean;
  logger: Logger;
}

export interface IrsaWebhook {
  /** Reviews go to `${url}/mutate`. */
  readonly url: string;
  readonly metricsUrl?: string;
  /** Resolves with true once the caches are full, or with false if it is closed before that. */
  whenReady(): Promise<boolean>;
  close(): Promise<void>;
}

/** Listens at once. Until its caches are full it is not ready, and answers by live lookups. */
export function startIrsaWebhook(options: IrsaWebhookOptions): Promise<IrsaWebhook> {
  return Parts.start((parts) => assemble(options, parts));
}

async function assemble(
  options: IrsaWebhookOptions,
  parts: Parts,
): Promise<Omit<IrsaWebhook, 'close'>> {
  const { client, address, port, metricsPort, certificate, tls, namespace, logger } = options;
  const { settings = DEFAULT_SETTINGS, lookupGraceMs: graceMs } = options;
  const sources = parts.own(new Sources(logger));
  const metrics = new Metrics(sources);
  const counts = createMetrics(metrics);
  const configMap = options.watchConfigMap
    ? new ConfigMapRoles({ client, namespace, settings, sources, logger })
    : undefined;
  const accounts = new Accounts({ client, settings, graceMs, onLookup: counts.lookup, logger });
  parts.own(accounts.informer);
  if (configMap) parts.own(configMap.informer);
  // Readiness survives a lost watch: every replica loses it together, and the cache still serves.
  const isReady = (): boolean =>
    parts.isOpen && accounts.informer.synced && (configMap?.loaded ?? true);
  const waitingFor = (): string[] => (isReady() ? [] : ['not synced']);

  const file = options.containerCredentialsFile;
  const agentAccounts =
    options.agentAccounts ?? (file ? followAgentAccounts(sources, file) : undefined);
  const admit = createAdmitter({ accounts, configMap, agentAccounts }, settings);
  const mutate = createMutateHandler(admit, counts, logger);
  const handler = atPath('/mutate', mutate, healthHandler({ waitingFor }));
  const probes = healthHandler({ waitingFor, registry: metrics.registry });
  const operations = options.debugHandlers
    ? atPath('/debug/alpha/cache', dumpCache(accounts), probes)
    : probes;
  const metricsAt = metricsPort === undefined ? undefined : { address, port: metricsPort };
  const plainPorts = [[metricsAt, operations]] as const;

  const pair =
    'secretName' in certificate
      ? parts.own(
          new CertificateKeeper({ ...certificate, kind: 'mutating', client, namespace, logger }),
        )
      : certificate;
  const keyPair = pair instanceof CertificateKeeper ? await pair.start() : pair;
  const server = parts.own(
    await serve({ address, port, keyPair, tls, handler, plainPorts, metrics, sources, logger }),
  );
  if (pair instanceof CertificateKeeper) pair.follow(server.updateTls);
  addWebhookGauges(metrics, accounts, configMap, () => server.certificate() ?? '');
  return {
    url: server.url,
    metricsUrl: server.plainUrls[0],
    async whenReady() {
      while (parts.isOpen && !isReady()) await sleep(20);
      return parts.isOpen;
    },
  };
}

function dumpCache({ informer }: Accounts): Handler {
  return (_, response) => {
    const entries = Array.from(informer.items, ([key, account]) => [
      key,
      {
        RoleARN: account.roleArn,
        Audience: account.audience,
        UseRegionalSTS: account.regionalSts,
        TokenExpiration: account.expirationSeconds,
      },
    ]);
    sendJson(response, 200, Object.fromEntries(entries));
  };
}
