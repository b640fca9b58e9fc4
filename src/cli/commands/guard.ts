import type { Command } from 'commander';
import { Sources } from '../../config/sources.js';
import type { Logger } from '../../core/log.js';
import type { Parts } from '../../core/parts.js';
import { KubeClient } from '../../kube/client.js';
import { CertificateKeeper } from '../../servers/admission/certificate-keeper.js';
import { startGuard } from '../../servers/guard/server.js';
import { lenientFlag } from '../audit/lenient-flag.js';
import { usageError } from '../failure.js';
import { addExamples, type ContextFlags, list } from '../flags.js';
import type { Io } from '../io.js';
import { addLogFlags, type LogFlags, loggerFrom } from '../log-flags.js';
import { namespacedName } from '../revocation-flags.js';
import { runServer, type ServerRun } from '../run-server.js';
import {
  addOperationFlags,
  addServingFlags,
  plainPortFrom,
  type ServingFlags,
  servingOptionsFrom,
} from '../serving-flags.js';

const CERTIFICATE_LIFETIME_MS = 90 * 86_400_000;

interface GuardFlags extends ServingFlags, LogFlags, ContextFlags {
  revocationConfigmap?: string[];
  adminGroup?: string[];
  lenientMappings?: boolean;
  tlsSecret?: { namespace: string; name: string };
  tlsHost?: string[];
  webhookConfig?: string;
}

// biome-ignore format: a table
export function define(command: Command, io: Io): void {
  command
    .optionsGroup('Checks:')
    .option('--revocation-configmap <namespace/name>', 'also guard this revocation list; may be repeated', namespacedNames)
    .option('--admin-group <names>', 'groups that make an admin, beside system:masters', list)
    .addOption(lenientFlag());
  addServingFlags(command.optionsGroup('Serving:'))
    .optionsGroup('A self-made certificate, in place of files:')
    .option('--tls-secret <namespace/name>', 'Secret in which replicas share and renew it', namespacedName)
    .option('--tls-host <hosts>', 'names or addresses that kube-apiserver calls', list)
    .option('--webhook-config <name>', 'ValidatingWebhookConfiguration to put its CA in')
    .option('--kubeconfig <file>', "the cluster that holds both (default: kubectl's, or the pod's)")
    .option('--context <name>', 'context of that kubeconfig');
  addOperationFlags(addLogFlags(command.optionsGroup('Operation:')));
  addExamples(
    command,
    'iamkube guard --tls-cert-file tls.crt --tls-private-key-file tls.key \\\n' +
      '    --revocation-configmap iamkube/revocations --metrics-port 8080',
    'iamkube guard --tls-secret iamkube/guard --tls-host guard.iamkube.svc --webhook-config guard',
  ).action((flags: GuardFlags) => runServer('guard', io, (it) => serve(flags, it)));
}

async function serve(flags: GuardFlags, { io, parts, stopRequested }: ServerRun): Promise<void> {
  const logger = loggerFrom(flags, io);
  const sources = parts.own(new Sources(logger));
  const keeper = keeperFrom(flags, { io, logger, parts });
  const serving = await servingOptionsFrom(flags, await keeper?.start());
  const { revocationConfigmap: revocationLists, adminGroup: adminGroups, lenientMappings } = flags;
  const guard = await startGuard({
    rules: { revocationLists, adminGroups, lenientMappings },
    serving,
    operations: plainPortFrom(flags, flags.metricsPort),
    sources,
    logger,
  });
  keeper?.follow(guard.updateTls);
  logger.info('guard listening', { url: guard.url, metrics: guard.operationsUrl, revocationLists });
  await stopRequested;
  logger.info('guard stopping');
  await guard.close({ delayMs: flags.shutdownDelayDuration, drainMs: flags.shutdownDrainDuration });
}

/** Undefined unless the flags ask for a self-made certificate. */
function keeperFrom(
  flags: GuardFlags,
  { io, logger, parts }: { io: Io; logger: Logger; parts: Parts },
): CertificateKeeper | undefined {
  const { tlsSecret, tlsHost: hosts, webhookConfig: configurationName } = flags;
  if (!tlsSecret && !hosts && !configurationName) return undefined;
  const hasFiles = flags.tlsCertFile || flags.tlsPrivateKeyFile || flags.certDir;
  if (!tlsSecret || !hosts?.length || !configurationName || hasFiles) {
    const message =
      'give --tls-secret, --tls-host and --webhook-config together, and no certificate files';
    throw usageError(message);
  }
  const { kubeconfig, context } = flags;
  const keeper = new CertificateKeeper({
    client: parts.own(KubeClient.from({ env: io.env, kubeconfig, context })),
    kind: 'validating',
    namespace: tlsSecret.namespace,
    secretName: tlsSecret.name,
    configurationName,
    hosts,
    lifetimeMs: CERTIFICATE_LIFETIME_MS,
    logger,
  });
  return parts.own(keeper);
}

function namespacedNames(text: string, earlier: string[] = []): string[] {
  const { namespace, name } = namespacedName(text);
  return [...earlier, `${namespace}/${name}`];
}
