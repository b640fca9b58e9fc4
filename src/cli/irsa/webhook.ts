import type { Command } from 'commander';
import type { IrsaWebhookOptions } from '../../servers/pod-admission/server.js';
import { type InjectionSettings, MIN_EXPIRATION_SECONDS } from '../../workload/irsa/settings.js';
import { addExamples } from '../flags.js';
import type { Io } from '../io.js';
import { loggerFrom } from '../log-flags.js';
import { runServer, type ServerRun } from '../run-server.js';
import { VERSION } from '../version.js';
import { addWebhookFlags, type WebhookFlags } from './webhook-flags.js';

export function defineWebhook(command: Command, io: Io): void {
  command.description("Run the admission webhook that gives pods their account's role");
  addExamples(
    addWebhookFlags(command.version(VERSION, '--version')),
    'iamkube irsa webhook --namespace kube-system --aws-default-region eu-west-1',
    'iamkube irsa webhook --in-cluster=false --tls-cert tls.crt --tls-key tls.key --port 8443',
  ).action((flags: WebhookFlags) => runServer('irsa webhook', io, (it) => serve(flags, it)));
}

async function serve(flags: WebhookFlags, { io, parts, stopRequested }: ServerRun): Promise<void> {
  const logger = loggerFrom({ ...flags, logVerbosity: levelOf(flags) }, io);
  const { KubeClient } = await import('../../kube/client.js');
  const { startIrsaWebhook } = await import('../../servers/pod-admission/server.js');
  const { instanceRoleArnPrefix } = await import('../../servers/pod-admission/instance-account.js');

  const roleArnPrefix = flags.composeRoleArn ? await instanceRoleArnPrefix(io.env) : undefined;
  const { kubeconfig, kubeApi: server } = flags;
  const webhook = await startIrsaWebhook({
    client: parts.own(KubeClient.from({ env: io.env, kubeconfig, server })),
    address: flags.address,
    port: flags.port,
    metricsPort: flags.metricsPort,
    certificate: certificateOf(flags),
    tls: {
      minVersion: flags.tlsMinVersion ?? 'TLSv1.2',
      ciphers: flags.tlsCipherSuites || undefined,
    },
    namespace: flags.namespace,
    settings: { ...settingsOf(flags), roleArnPrefix },
    watchConfigMap: flags.watchConfigMap,
    containerCredentialsFile: flags.watchContainerCredentialsConfig,
    lookupGraceMs: flags.serviceAccountLookupGracePeriod,
    debugHandlers: flags.enableDebuggingHandlers,
    logger,
  });
  logger.info('listening', { url: webhook.url, metrics: webhook.metricsUrl });
  void webhook.whenReady().then((isReady) => isReady && logger.info('ready'));
  await stopRequested;
  await webhook.close();
}

/** klog takes a number, as `--v=4` or `-v=4`. From 3, the original logs each pod. */
function levelOf({ v, logVerbosity }: WebhookFlags): string | undefined {
  const level = (logVerbosity ?? v)?.replace(/^=/, '');
  if (!level || !/^\d+$/.test(level)) return level;
  return Number(level) >= 3 ? 'debug' : 'info';
}

function certificateOf(flags: WebhookFlags): IrsaWebhookOptions['certificate'] {
  if (!flags.inCluster) return { certFile: flags.tlsCert, keyFile: flags.tlsKey };
  const service = `${flags.serviceName}.${flags.namespace}`;
  return {
    secretName: flags.tlsSecret,
    configurationName: flags.webhookConfig ?? flags.serviceName,
    hosts: [`${service}.svc`, `${service}.svc.cluster.local`, ...(flags.tlsHost ?? [])],
    lifetimeMs: flags.tlsLifetime,
  };
}

function settingsOf(flags: WebhookFlags): InjectionSettings {
  return {
    annotationPrefix: flags.annotationPrefix,
    audience: flags.tokenAudience,
    mountPath: flags.tokenMountPath,
    expirationSeconds: Math.max(flags.tokenExpiration, MIN_EXPIRATION_SECONDS),
    regionalSts: flags.stsRegionalEndpoint ?? false,
    region: flags.awsDefaultRegion,
    containerCredentials: {
      audience: flags.containerCredentialsAudience,
      mountPath: flags.containerCredentialsTokenMountPath,
      volumeName: flags.containerCredentialsTokenVolumeName,
      tokenPath: flags.containerCredentialsTokenPath,
      fullUri: flags.containerCredentialsFullUri,
    },
  };
}
