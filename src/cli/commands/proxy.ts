import type { Command } from 'commander';
import { createChain } from '../../authn/chain.js';
import { watchRevocations } from '../../authn/revocation/revocations.js';
import { KubeClient } from '../../kube/client.js';
import { startProxy } from '../../proxy/server.js';
import { type AuthnFlags, addAuthnFlags, chainOptionsFrom } from '../authn-flags.js';
import { addExamples, duration, port } from '../flags.js';
import type { Io } from '../io.js';
import { addLogFlags, type LogFlags, loggerFrom } from '../log-flags.js';
import {
  addCrlFlag,
  addRevocationFlags,
  type RevocationFlags,
  revocationOptionsOf,
} from '../revocation-flags.js';
import { addServingFlags, type ServingFlags, servingOptionsFrom } from '../serving-flags.js';

interface ProxyFlags extends AuthnFlags, ServingFlags, RevocationFlags, LogFlags {
  kubeconfig?: string;
  context?: string;
  metricsPort?: number;
  metricsBindAddress?: string;
  shutdownDelayDuration?: number;
  shutdownDrainDuration?: number;
}

export function define(command: Command, io: Io): void {
  command
    .option('--kubeconfig <file>', "the cluster to forward to (default: kubectl's, or the pod's)")
    .option('--context <name>', 'context of that kubeconfig');
  addServingFlags(command);
  addAuthnFlags(command);
  addRevocationFlags(command);
  addCrlFlag(command);
  command
    .option('--metrics-port <port>', 'serve /metrics, /healthz and /readyz over HTTP', port)
    .option('--metrics-bind-address <ip>', 'address of that port (default: --bind-address)')
    .option('--shutdown-delay-duration <duration>', 'serve on, unready, after SIGTERM', duration)
    .option(
      '--shutdown-drain-duration <duration>',
      'then wait for replies (default: 15s)',
      duration,
    );
  addLogFlags(command);
  addExamples(
    command,
    'iamkube proxy --cert-dir certs --bind-address 127.0.0.1 --token-auth-file tokens.csv',
    'iamkube proxy --tls-cert-file tls.crt --tls-private-key-file tls.key \\\n' +
      '    --oidc-issuer-url https://login.example.com --oidc-client-id kubernetes \\\n' +
      '    --revocation-configmap iamkube/revocations --metrics-port 8080',
  ).action((flags: ProxyFlags) => serve(flags, io));
}

async function serve(flags: ProxyFlags, io: Io): Promise<void> {
  const { env } = io;
  const stopRequested = io.stopRequested();
  const logger = loggerFrom(flags, io);
  const chainOptions = chainOptionsFrom(flags);
  const revocationOptions = revocationOptionsOf(flags);
  const serving = await servingOptionsFrom(flags);
  const operations =
    flags.metricsPort === undefined
      ? undefined
      : { address: flags.metricsBindAddress ?? serving.address, port: flags.metricsPort };

  const started: { close(): unknown }[] = [];
  try {
    const cluster = KubeClient.from({ env, kubeconfig: flags.kubeconfig, context: flags.context });
    started.push(cluster);
    const revocations =
      revocationOptions && (await watchRevocations({ ...revocationOptions, cluster, logger }));
    if (revocations) started.push(revocations);
    const chain = await createChain({ ...chainOptions, cluster, revocations, env, logger });
    started.push(chain);

    const proxy = await startProxy({ chain, revocations, cluster, serving, operations, logger });
    logger.info('proxy listening', {
      url: proxy.url,
      metrics: proxy.operationsUrl,
      upstream: cluster.connection.server.origin,
      methods: chain.methods,
    });
    await stopRequested;
    logger.info('proxy stopping');
    await proxy.close({
      delayMs: flags.shutdownDelayDuration,
      drainMs: flags.shutdownDrainDuration,
    });
  } finally {
    for (const part of started.reverse()) await part.close();
  }
}
