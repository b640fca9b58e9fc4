// The ways into a sandbox's cluster: a config file's mappings here, and EKS's in eks/sign-in.ts.

import { join } from 'node:path';
import type { TokenAuthenticator } from '../authn/authenticator.js';
import { createAwsIam } from '../authn/methods/aws-iam/service.js';
import type { Logger } from '../core/log.js';
import type { Parts } from '../core/parts.js';
import type { KeyPair } from '../pki/certificate.js';
import type { IrsaWebhookOptions } from '../servers/pod-admission/server.js';
import { writeWebhookKubeconfig } from '../servers/token-review/state-files.js';
import type { Cluster, ClusterOptions } from './cluster.js';
import type { Eks } from './eks/server.js';
import type { Folder } from './folder.js';
import { CLUSTER_ID, type Profile, profilesOf, serverConfig } from './profiles.js';
import type { Sts } from './sts/server.js';

export interface SignInSetup {
  readonly authenticator: TokenAuthenticator;
  readonly profiles: readonly Profile[];
  /** The file of mappings. */
  readonly config: string;
  readonly eks?: Eks;
  readonly clusterOptions?: Pick<ClusterOptions, 'authorizationMode' | 'versionSuffix' | 'flags'>;
  /** Called once the cluster is up. */
  attach?(cluster: Cluster, issuer: string): Promise<void>;
  /** How the cluster's admission webhook changes pods. Default: for IRSA only. */
  readonly injection?: Partial<IrsaWebhookOptions>;
}

export interface Surroundings {
  readonly sts: Sts;
  readonly folder: Folder;
  readonly parts: Parts;
  readonly logger: Logger;
  /** For every webhook. */
  readonly keyPair: KeyPair;
}

export async function signInByFile(
  configFile: string | undefined,
  { sts, folder, parts, logger }: Surroundings,
): Promise<SignInSetup> {
  const { account } = sts;
  const config = configFile ?? folder.save('config.yaml', serverConfig(account));
  const settings = {
    clusterId: CLUSTER_ID,
    partition: account.partition,
    backendMode: ['MountedFile'],
  };
  const authenticator = parts.own(
    await createAwsIam(config, { ...settings, stsEndpoint: sts.url, env: {}, logger }),
  );
  return { authenticator, config, profiles: profilesOf(account) };
}

/** Writes the file that tells kube-apiserver where a webhook is, and returns its path. */
export function saveWebhookKubeconfig(
  name: string,
  port: number,
  { folder, keyPair }: Surroundings,
): string {
  const path = join(folder.path, `${name}.kubeconfig`);
  const certFile = folder.save('webhook.crt', keyPair.cert);
  writeWebhookKubeconfig(path, { hostname: '127.0.0.1', port, certFile });
  return path;
}
