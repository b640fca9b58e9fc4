import type { Command } from 'commander';
import { Sources } from '../../config/sources.js';
import { KubeClient } from '../../kube/client.js';
import { startProxy } from '../../servers/proxy/server.js';
import { chainOptionsFrom, hasTokenMethod } from '../authn-flags.js';
import { addMethodFlags, type ChainFlags, startChain } from '../chain.js';
import { usageError } from '../failure.js';
import { addExamples, type ContextFlags, duration } from '../flags.js';
import type { Io } from '../io.js';
import {
  addKubeOidcProxyFlags,
  type KubeOidcProxyFlags,
  kubeOidcProxyOptionsFrom,
} from '../kube-oidc-proxy-flags.js';
import { addLogFlags, type LogFlags, loggerFrom } from '../log-flags.js';
import { addCrlFlag, addRevocationFlags } from '../revocation-flags.js';
import { runServer, type ServerRun } from '../run-server.js';
import {
  addOperationFlags,
  addServingFlags,
  plainPortFrom,
  type ServingFlags,
  servingOptionsFrom,
} from '../serving-flags.js';

type ProxyFlags = ChainFlags & ServingFlags & LogFlags & KubeOidcProxyFlags & ContextFlags;

export function define(command: Command, io: Io): void {
  command
    .optionsGroup('The cluster:')
    .option('--kubeconfig <file>', "the cluster to forward to (default: kubectl's, or the pod's)")
    .option('--context <name>', 'context of that kubeconfig');
  addServingFlags(command.optionsGroup('Serving:'));
  addMethodFlags(command.optionsGroup('Authentication:')).option(
    '--sts-cache-ttl <duration>',
    "reuse of STS's answer (default: 30s)",
    duration,
  );
  addCrlFlag(addRevocationFlags(command.optionsGroup('Revocation:')));
  addOperationFlags(addLogFlags(command.optionsGroup('Operation:')));
  addKubeOidcProxyFlags(command.optionsGroup('From kube-oidc-proxy:'));
  addExamples(
    command,
    'iamkube proxy --cert-dir certs --bind-address 127.0.0.1 --token-auth-file tokens.csv',
    'iamkube proxy --tls-cert-file tls.crt --tls-private-key-file tls.key \\\n' +
      '    --oidc-issuer-url https://login.example.com --oidc-client-id kubernetes \\\n' +
      '    --revocation-configmap iamkube/revocations --metrics-port 8080',
  ).action((flags: ProxyFlags) => runServer('proxy', io, (it) => serve(flags, it)));
}

async function serve(flags: ProxyFlags, { io, parts, stopRequested }: ServerRun): Promise<void> {
  const { env } = io;
  flags.clusterTokenReview ||= flags.tokenPassthrough;
  const logger = loggerFrom(flags, io);
  const methods = chainOptionsFrom(flags);
  if (!hasTokenMethod(methods) && !methods.clientCaFile && !methods.anonymous && !flags.awsConfig) {
    const example = '--oidc-issuer-url, --client-ca-file or --aws-config';
    throw usageError(`no authentication method is on; give one, such as ${example}`);
  }
  const serving = await servingOptionsFrom(flags);
  const { kubeconfig, context, metricsPort, readinessProbePort } = flags;

  const cluster = parts.own(KubeClient.from({ env, kubeconfig, context }));
  const sources = parts.own(new Sources(logger));
  const started = await startChain(flags, { cluster, env, logger, sources }, parts);
  const proxy = await startProxy({
    ...started,
    ...kubeOidcProxyOptionsFrom(flags, io),
    cluster,
    sources,
    serving,
    operations: plainPortFrom(flags, metricsPort),
    readiness:
      readinessProbePort === metricsPort ? undefined : plainPortFrom(flags, readinessProbePort),
    logger,
  });
  logger.info('proxy listening', {
    url: proxy.url,
    metrics: proxy.operationsUrl,
    upstream: cluster.connection.server.origin,
    methods: started.chain.methods,
  });
  await stopRequested;
  logger.info('proxy stopping');
  await proxy.close({ delayMs: flags.shutdownDelayDuration, drainMs: flags.shutdownDrainDuration });
}
