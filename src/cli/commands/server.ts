import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { TokenAuthenticator } from '../../authn/authenticator.js';
import { createChain, createReviewChain } from '../../authn/chain.js';
import { startAwsIam } from '../../authn/methods/aws-iam/service.js';
import { type AwsIamSettings, awsIamSettings } from '../../authn/methods/aws-iam/settings.js';
import type { Revocations } from '../../authn/revocation/revocations.js';
import { ec2Resolver } from '../../aws/ec2-resolver.js';
import { Sources } from '../../config/sources.js';
import { messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import type { Parts } from '../../core/parts.js';
import { type HealthOptions, healthHandler } from '../../http/server/health.js';
import { sendText } from '../../http/server/http.js';
import { listen } from '../../http/server/listener.js';
import { KubeClient } from '../../kube/client.js';
import { serverContext } from '../../kube/kubeconfig/context.js';
import { readConfigFile } from '../../mapping/backends/mounted-file.js';
import type { CallerPolicy } from '../../servers/token-review/callers.js';
import { createServerMetrics } from '../../servers/token-review/metrics.js';
import { startTokenReviewServer } from '../../servers/token-review/server.js';
import {
  type ListenSettings,
  listenSettings,
  warnOfUnknownKeys,
} from '../../servers/token-review/settings.js';
import {
  ensureKeyPair,
  keyPairIn,
  writeWebhookKubeconfig,
} from '../../servers/token-review/state-files.js';
import { chainOptionsFrom, needsCluster } from '../authn-flags.js';
import { startRevocations } from '../chain.js';
import { clusterIdFrom } from '../cluster-id.js';
import { usageError } from '../failure.js';
import { addExamples } from '../flags.js';
import { gateIsOn } from '../go-flags.js';
import type { Io } from '../io.js';
import { loggerFrom } from '../log-flags.js';
import { runServer, type ServerRun } from '../run-server.js';
import { addServerFlags, DEFAULT_HEALTH_PORT, type ServerFlags } from '../server-flags.js';
import { VERSION } from '../version.js';

interface Context {
  flags: ServerFlags;
  io: Io;
  logger: Logger;
  parts: Parts;
  sources: Sources;
}

export function define(command: Command, io: Io): void {
  addExamples(
    addServerFlags(command),
    'iamkube server --config /etc/aws-iam-authenticator/config.yaml',
    'iamkube server -i prod --backend-mode EKSConfigMap,CRD --kubeconfig admin.conf',
    'iamkube server -c config.yaml --token-auth-file tokens.csv --revocation-file revoked.txt',
  ).action((flags: ServerFlags) => runServer('server', io, (it) => serve(flags, it)));
}

async function serve(flags: ServerFlags, { io, parts, stopRequested }: ServerRun): Promise<void> {
  const config = readConfigFile(flags.config);
  const logger = loggerFrom(flags, io, config.values.get('log-verbosity').text());
  const sources = parts.own(new Sources(logger));
  const context = { flags, io, logger, parts, sources };
  warnOfUnknownKeys(config.values, logger);
  const clusterId = clusterIdFrom(flags.clusterId, io.env, config.values);
  const ssoRoleMatch = gateIsOn(flags, 'SSORoleMatch');
  const settings = awsIamSettings(config, { ...flags, clusterId, ssoRoleMatch });
  const listening = listenSettings(config.values, flags);

  const callers = await startCallerCheck(listening, context);
  const metrics = createServerMetrics(
    sources,
    () => aws.backends(),
    () => revocations?.sources,
  );
  const aws = parts.own(
    await startAwsIam(settings, {
      env: io.env,
      logger,
      sources,
      stsEndpoint: flags.stsEndpoint,
      cacheTtlMs: flags.stsCacheTtl,
      maxInFlight: flags.stsMaxInFlight,
      maxQueued: flags.stsMaxQueued,
      observer: metrics,
      onStsCall: metrics.onStsCall,
      resolvePrivateDns: ec2Resolver(settings.ec2, io.env, metrics.onEc2Call),
    }),
  );
  const { authenticator, revocations } = await startChain(aws, settings, context);
  let phase = ['starting'];
  const waitingFor = (): string[] => [
    ...aws.waitingFor(),
    ...(revocations?.ready === false ? ['revocations have not loaded'] : []),
    ...phase,
  ];

  const keyPair = keyPairIn(listening.stateDir);
  await ensureKeyPair(keyPair, listening, logger);
  const registry = flags.healthMetrics ? metrics.registry : undefined;
  await startHealthPort({ waitingFor, registry }, context);
  const { port, url } = parts.own(
    await startTokenReviewServer({
      ...listening,
      keyPair,
      authenticator,
      callers,
      waitingFor,
      metrics,
      logger,
      sources,
    }),
  );
  if (!listening.kubeconfigPregenerated) {
    writeWebhookKubeconfig(listening.generateKubeconfig, {
      ...listening,
      port,
      certFile: keyPair.certFile,
    });
  }
  phase = [];
  logger.info('listening', { url, kubeconfigPath: listening.generateKubeconfig, version: VERSION });

  await stopRequested;
  phase = ['shutting down'];
  logger.info('shutting down');
  await sleep(flags.shutdownDelay ?? 0);
}

async function startCallerCheck(
  { caller, kubeconfigPregenerated }: ListenSettings,
  { flags, logger, parts, sources }: Context,
): Promise<CallerPolicy | undefined> {
  const { callerCaFile: caFile, callerNames: names } = flags;
  if (caFile === undefined && !names) return undefined;
  if (caFile === '') throw usageError('--caller-ca-file names no file');
  if (!caFile) throw usageError('--caller-names needs --caller-ca-file');
  if (!caller && !kubeconfigPregenerated) {
    const needs = '--caller-cert-file and --caller-key-file, or --kubeconfig-pregenerated';
    throw usageError(`--caller-ca-file would shut kube-apiserver out: add ${needs}`);
  }
  return { chain: parts.own(await createChain({ clientCaFile: caFile, logger, sources })), names };
}

async function startChain(
  aws: TokenAuthenticator,
  settings: AwsIamSettings,
  { flags, io: { env }, logger, parts, sources }: Context,
): Promise<{ authenticator: TokenAuthenticator; revocations: Revocations | undefined }> {
  const { kubeconfig, master } = settings;
  const options = chainOptionsFrom(flags);
  if (options.clusterTokenReview) {
    const message = 'with --cluster-token-review, the server and the cluster would ask each other';
    throw usageError(message);
  }
  const cluster =
    needsCluster(options) || flags.revocationConfigmap
      ? parts.own(new KubeClient(serverContext({ env, kubeconfig, server: master }), env))
      : undefined;
  const dependencies = { cluster, env, logger, sources };
  const revocations = await startRevocations(flags, settings, dependencies, parts);
  const chain = await createReviewChain(aws, { ...options, ...dependencies, revocations });
  return { authenticator: parts.own(chain), revocations };
}

async function startHealthPort(
  health: HealthOptions,
  { flags, logger, parts }: Context,
): Promise<void> {
  // With no address, Node listens on IPv6 as well where there is any, as the Go server does.
  const { healthAddress: address = '', healthPort: port = DEFAULT_HEALTH_PORT } = flags;
  if (port === 0) return;
  // As in the Go server, any other path says `ok`.
  const handler = healthHandler({
    ...health,
    otherwise: (_, response) => sendText(response, 200, 'ok'),
  });
  try {
    parts.own(await listen({ address, port, handler, logger }));
  } catch (error) {
    // The Go server runs on without it, so two of them can share a node during a roll-out.
    if (flags.healthPort !== undefined) throw error;
    logger.error('health port not opened', { error: messageOf(error) });
  }
}
