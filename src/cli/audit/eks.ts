import { readEksAuthentication } from '../../access/read/authentication.js';
import type { EksLookup } from '../../access/read/eks-cluster.js';
import type { EksAuthentication } from '../../access/read/overrides.js';
import { resolveAws } from '../../aws/credentials/resolve.js';
import type { KubeClient } from '../../kube/client.js';
import { pluginEnv } from '../../kube/exec-plugin.js';
import { mfaPrompt } from '../ask.js';
import { awsSettingsFrom } from '../aws-flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import { describeTokenCommand } from '../token/plugin.js';

export interface EksFlags {
  profile?: string;
  region?: string;
  clusterName?: string;
}

/** Asks AWS as the kubeconfig's token command would, unless the flags say otherwise. */
export function eksLookupFor(client: KubeClient, flags: EksFlags, io: Io): EksLookup {
  const { user, cluster } = client.connection.context;
  const args = user.exec?.args ?? [];
  const env = user.exec ? pluginEnv(user.exec, cluster, io.env) : io.env;
  // A wrapper such as aws-vault has the token command at the end of its own arguments.
  const plugin = args.map((_, start) => describeTokenCommand(args.slice(start), env)).find(Boolean);
  const { profile, region = plugin?.settings.region, clusterName = plugin?.clusterId } = flags;
  const settings =
    plugin && !profile
      ? { ...plugin.settings, region, ...mfaPrompt(io) }
      : awsSettingsFrom({ profile, region }, io);
  const hasEksPlugin = args.includes('eks') && args.includes('get-token');
  return { aws: () => resolveAws(settings), clusterName, hasEksPlugin };
}

export function askEksAbout(
  client: KubeClient,
  flags: EksFlags,
  io: Io,
): Promise<EksAuthentication | undefined> {
  const asked = readEksAuthentication(client, eksLookupFor(client, flags, io));
  return terminalOf(io).progress('Asking EKS', asked);
}
