import { type Command, Option } from 'commander';
import type { EksAuthentication } from '../../access/read/overrides.js';
import { IamKubeError } from '../../core/error.js';
import type { KubeClient } from '../../kube/client.js';
import type { Mappings } from '../../mapping/model.js';
import type { ContextFlags } from '../flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';

export interface ClusterFlags extends ContextFlags {
  profile?: string;
  clusterName?: string;
  authenticationMode?: string;
}

export function addClusterFlags(command: Command): Command {
  const mode = 'do not ask EKS: the cluster has no access entries';
  if (!command.options.some(({ long }) => long === '--cluster-name')) {
    command.option('--cluster-name <name>', "EKS's name for it (default: from the kubeconfig)");
  }
  return command
    .option('--kubeconfig <file>', 'kubeconfig of the cluster (default: as kubectl)')
    .option('--context <name>', 'context in the kubeconfig (default: the current one)')
    .option('--profile <name>', "AWS profile to ask EKS with (default: the kubeconfig's)")
    .addOption(new Option('--authentication-mode <mode>', mode).choices(['CONFIG_MAP']));
}

/** The client is loaded only here, so that work on files alone starts quickly. */
export async function withCluster<T>(
  flags: ClusterFlags & { server?: string },
  io: Io,
  use: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const { kubeconfig, context, server } = flags;
  const { PatientKubeClient } = await import('../../kube/patient-client.js');
  const client = PatientKubeClient.from({ kubeconfig, context, server, env: io.env });
  return use(client).finally(() => client.close());
}

/** The cluster's access entries, if it is EKS's. Throws unless aws-auth is known to count. */
export async function requireAwsAuth(
  client: KubeClient,
  flags: ClusterFlags,
  io: Io,
): Promise<EksAuthentication | undefined> {
  if (flags.authenticationMode === 'CONFIG_MAP') return undefined;
  const { askEksAbout } = await import('./eks.js');
  const eks = await askEksAbout(client, flags, io);
  if (!eks || eks.readsAwsAuth) return eks;
  const { name, authenticationMode } = eks.cluster;
  const message = `the cluster ${name} is in the mode ${authenticationMode}, and ignores aws-auth`;
  throw new IamKubeError('aws-auth-ignored', message);
}

/** The mappings in the cluster. It is an error if there are none, or aws-auth may not be read. */
export async function readCluster(
  flags: ClusterFlags,
  io: Io,
): Promise<{ sources: readonly Mappings[]; eks?: EksAuthentication }> {
  const { readClusterMappings } = await import('../../mapping/formats/read-cluster.js');
  const { eks, sources, forbidden } = await withCluster(flags, io, async (client) => ({
    eks: await requireAwsAuth(client, flags, io),
    ...(await terminalOf(io).progress('Reading the cluster', readClusterMappings(client))),
  }));
  if (forbidden.includes('aws-auth')) {
    const message = 'you may not get the ConfigMap kube-system/aws-auth (403)';
    throw new IamKubeError('kube-refused', message);
  }
  if (forbidden.length > 0) io.err('IAMIdentityMappings were not read: you may not list them.\n');
  if (sources.length > 0) return { sources, eks };
  const message = 'the cluster has no kube-system/aws-auth and no IAMIdentityMappings';
  throw new IamKubeError('mapping-none-found', message);
}
