import { type Command, Option } from 'commander';
import type { KubeClient } from '../../kube/client.js';
import type { DiscoverySources } from '../../workload/irsa/discovery/sources.js';
import { withCluster } from '../audit/cluster.js';
import { usageError, warn } from '../failure.js';
import { addExamples, type ContextFlags, outputFlag, port, repeated } from '../flags.js';
import type { Io } from '../io.js';
import { addLogFlags, type LogFlags, loggerFrom } from '../log-flags.js';
import { runServer } from '../run-server.js';
import { asLines } from '../terminal.js';

interface DiscoveryFlags extends LogFlags, ContextFlags {
  issuer?: string;
  key?: string[];
  fromCluster?: boolean;
  outDir?: string;
  output: string;
  serve?: boolean;
  address: string;
  port: number;
  metricsPort?: number;
  tlsCert?: string;
  tlsKey?: string;
}

export function defineDiscovery(command: Command, io: Io): void {
  const cluster = (flags: string, help: string): Option =>
    new Option(flags, `${help}; implies --from-cluster`).implies({ fromCluster: true });
  command
    .description("Write or serve a cluster's OIDC discovery document and keys")
    .option('--issuer <url>', "kube-apiserver's first --service-account-issuer")
    .option('--key <file>', 'PEM file of signing keys to publish; may be repeated', repeated)
    .option('--from-cluster', 'take the issuer and keys from the live cluster')
    .addOption(cluster('--kubeconfig <file>', 'kubeconfig of the cluster'))
    .addOption(cluster('--context <name>', 'context in the kubeconfig'))
    .addOption(new Option('--out-dir <dir>', 'write a folder for a bucket').conflicts('serve'))
    .addOption(outputFlag('text', 'json'))
    .option('--serve', 'serve the documents, following changes of the keys')
    .option('--address <ip>', 'address to serve on', '0.0.0.0')
    .option('--port <port>', 'port to serve on', port, 8443)
    .option('--metrics-port <port>', 'port for /metrics, in plain HTTP (default: none)', port)
    .option('--tls-cert <file>', 'serving certificate; without it, plain HTTP for a load balancer')
    .option('--tls-key <file>', 'key of the serving certificate');
  addExamples(
    addLogFlags(command),
    'iamkube irsa discovery --issuer https://oidc.example.com --key sa.pub --out-dir site',
    'iamkube irsa discovery --from-cluster --key next.pub --out-dir site',
    'iamkube irsa discovery --from-cluster --serve --tls-cert tls.crt --tls-key tls.key',
  ).action(async (flags: DiscoveryFlags) => {
    const { issuer, key: keyFiles, fromCluster, outDir } = flags;
    if (!fromCluster && !(issuer && keyFiles)) {
      throw usageError('pass --issuer and --key, or --from-cluster');
    }
    if (!outDir && !flags.serve) throw usageError('pass --out-dir or --serve');
    const publish = (cluster?: KubeClient): Promise<void> => {
      const sources = { issuer, keyFiles, cluster };
      return outDir ? write(outDir, sources, flags, io) : serve(sources, flags, io);
    };
    await (fromCluster ? withCluster(flags, io, publish) : publish());
  });
}

async function write(
  dir: string,
  sources: DiscoverySources,
  flags: DiscoveryFlags,
  io: Io,
): Promise<void> {
  const { loadDocuments } = await import('../../workload/irsa/discovery/sources.js');
  const { writeFolder } = await import('../../workload/irsa/discovery/folder.js');
  const documents = await loadDocuments(sources);
  const { issuer } = documents['.well-known/openid-configuration'];
  const keys = writeFolder(dir, documents);
  if (new URL(issuer).port) warn(io, 'IAM does not accept an issuer with a port');
  const lines = [`issuer  ${issuer}`, ...keys.map((it) => `${it.change.padEnd(7)} ${it.kid}`)];
  if (flags.output === 'json') io.out(`${JSON.stringify({ issuer, keys })}\n`);
  else io.out(asLines(lines));
}

async function serve(sources: DiscoverySources, flags: DiscoveryFlags, io: Io): Promise<void> {
  const { address, port, metricsPort, tlsCert: certFile, tlsKey: keyFile } = flags;
  if (!certFile !== !keyFile) throw usageError('--tls-cert and --tls-key go together');
  const keyPair = certFile && keyFile ? { certFile, keyFile } : undefined;
  await runServer('irsa discovery --serve', io, async ({ parts, stopRequested }) => {
    const logger = loggerFrom(flags, io);
    const { serveDiscovery } = await import('../../servers/discovery/server.js');
    const options = { ...sources, address, port, metricsPort, keyPair, logger };
    const { url, metricsUrl } = parts.own(await serveDiscovery(options));
    logger.info('listening', { url, metrics: metricsUrl });
    await stopRequested;
  });
}
