import { join } from 'node:path';
import { createReviewChain } from '../authn/chain.js';
import type { Env } from '../core/env.js';
import { IamKubeError } from '../core/error.js';
import { type Logger, silentLogger } from '../core/log.js';
import { Parts } from '../core/parts.js';
import { createCertificate } from '../pki/certificate.js';
import { startTokenReviewServer } from '../servers/token-review/server.js';
import { freePort } from './child.js';
import { type Cluster, type ClusterOptions, startCluster } from './cluster.js';
import { EKS_SAMPLE_ACCOUNT } from './eks/sample.js';
import { type Eks, endpointsOf } from './eks/server.js';
import { type SandboxEksOptions, signInAsEks } from './eks/sign-in.js';
import { openFolder } from './folder.js';
import { issuerAt, serveIrsa, trustCluster } from './irsa.js';
import { LOOPBACK } from './loopback.js';
import { envOfPod } from './pod-env.js';
import {
  awsConfig,
  CLUSTER_ID,
  kubeconfig,
  launcher,
  type Profile,
  shellScript,
} from './profiles.js';
import {
  type SignInSetup,
  type Surroundings,
  saveWebhookKubeconfig,
  signInByFile,
} from './sign-in.js';
import { Keyring } from './sts/keyring.js';
import { type Sts, type StsOptions, serveSts } from './sts/server.js';

/** `view` itself is empty until a controller fills it in, which happens only under `eks`. */
const ROLE_BY_GROUP = { admin: 'cluster-admin', viewer: 'system:aggregate-to-view' };

export interface SandboxOptions {
  /** Users and roles. Default: a sample account. */
  account?: StsOptions['account'];
  /** A server config file with the mappings. Default: one made from the account. */
  configFile?: string;
  /** A new or empty folder, or that of an earlier sandbox. Default: a temporary one. */
  dir?: string;
  /** Default: a free one. */
  stsPort?: number;
  /** Of the cluster's OIDC issuer, `https://127.0.0.1:PORT`. Default: a free one. */
  issuerPort?: number;
  /** Also starts etcd and kube-apiserver, set up for IRSA: from PATH if true, or from these paths. */
  cluster?: boolean | ClusterOptions['programs'];
  /** Puts the cluster, which this implies, behind a local EKS. Its creator defaults to the first user. */
  eks?: boolean | SandboxEksOptions;
  /** How to run iamkube, for the kubeconfig. Default: `iamkube` from PATH. */
  command?: readonly string[];
  /** For etcd and kube-apiserver. Default: `process.env`. */
  env?: Env;
  /** Gets the webhook's audit lines. Default: silent. */
  logger?: Logger;
}

export interface Sandbox {
  readonly clusterId: string;
  readonly sts: Sts;
  /** Takes TokenReviews at /authenticate, under the certificate `ca`. */
  readonly webhook: { readonly url: string; readonly ca: string };
  readonly cluster: Cluster | undefined;
  readonly eks: Eks | undefined;
  /** Each is an AWS profile, and with a cluster a kubectl context. */
  readonly profiles: readonly Pick<Profile, 'name' | 'arn'>[];
  /** The variables that make AWS tools and kubectl act as the first user. */
  readonly env: Env;
  /** `shell` sets those variables in a POSIX shell. Edits to `config` take effect at once, but with
   * `eks` it is only a copy of the first aws-auth. */
  readonly files: { readonly shell: string; readonly config: string };
  /**
   * The variables with which a local program has the AWS identity of a pod's container, by default
   * its first. Tokens are in local files, and the agent and AWS's endpoints are the sandbox's.
   */
  envOfPod(namespace: string, name: string, container?: string): Promise<Env>;
  close(): Promise<void>;
}

/** Starts a local STS, a token webhook that trusts it, and a real cluster if asked, on loopback. */
export function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  return Parts.start((parts) => assemble(options, parts));
}

async function assemble(options: SandboxOptions, parts: Parts): Promise<Omit<Sandbox, 'close'>> {
  const { command = ['iamkube'], logger = silentLogger } = options;
  if (options.eks && options.configFile) {
    throw new IamKubeError(
      'usage',
      'EKS reads no server config file; its mappings are in aws-auth',
    );
  }
  const folder = parts.own(openFolder(options.dir));
  const keyring = new Keyring();
  const given = options.account ?? (options.eks ? EKS_SAMPLE_ACCOUNT : undefined);
  const sts = parts.own(await serveSts(keyring, { account: given, port: options.stsPort }));
  const { account } = sts;
  if (account.users.length === 0)
    throw new IamKubeError('usage', 'the account needs a user to sign in');

  const keyPair = await createCertificate({
    commonName: 'sandbox-webhook',
    hosts: [LOOPBACK],
    isCa: true,
    lifetimeMs: 7 * 86_400_000,
  });
  const surroundings = { sts, folder, parts, logger, keyPair };
  const signIn = options.eks
    ? await signInAsEks(
        options.eks === true ? {} : options.eks,
        { keyring, isSample: !options.account },
        surroundings,
      )
    : await signInByFile(options.configFile, surroundings);
  const { eks, profiles, config } = signIn;
  const authenticator = parts.own(await createReviewChain(signIn.authenticator));
  const webhook = parts.own(
    await startTokenReviewServer({ authenticator, address: LOOPBACK, port: 0, keyPair, logger }),
  );
  const webhookKubeconfig = saveWebhookKubeconfig('webhook', webhook.port, surroundings);

  const aws = {
    AWS_CONFIG_FILE: folder.save('aws-config', awsConfig(account, profiles)),
    AWS_SHARED_CREDENTIALS_FILE: folder.save('aws-credentials', ''),
    ...endpointsOf(sts, eks),
    IAMKUBE_CACHE_DIR: join(folder.path, 'cache'),
  };
  const issuerPort = options.issuerPort || (await freePort());
  const cluster =
    options.cluster || eks
      ? await addCluster(signIn, webhookKubeconfig, issuerPort, options, surroundings)
      : undefined;
  const env = {
    ...aws,
    AWS_PROFILE: profiles[0]?.name,
    ...(eks && { SANDBOX_AGENT_URL: eks.agentUrl }),
    ...(cluster && {
      KUBECONFIG: folder.save(
        'kubeconfig',
        kubeconfig(profiles, cluster, eks?.clusterArn ?? CLUSTER_ID, command, aws),
      ),
    }),
  };
  // The pods' role is added after the files above, so that it gets no profile, context or mapping.
  if (cluster) trustCluster(account, cluster, issuerAt(issuerPort), folder);
  if (options.command) folder.save('bin/iamkube', launcher(command), 0o700);
  // Written last, so that a script can wait for it.
  const shell = folder.save('env', shellScript(env, join(folder.path, 'bin')));
  return {
    clusterId: CLUSTER_ID,
    sts,
    webhook: { url: webhook.url, ca: keyPair.cert },
    cluster,
    eks,
    profiles: profiles.map(({ name, arn }) => ({ name, arn })),
    env,
    files: { shell, config },
    async envOfPod(...names) {
      if (!cluster) throw new IamKubeError('usage', 'a sandbox without a cluster has no pods');
      return envOfPod({ admin: cluster.admin, folder, sts, eks }, ...names);
    },
  };
}

async function addCluster(
  { clusterOptions, attach, injection }: SignInSetup,
  webhookKubeconfig: string,
  issuerPort: number,
  options: SandboxOptions,
  { folder, parts }: Surroundings,
): Promise<Cluster> {
  const cluster = parts.own(
    await startCluster({
      dir: join(folder.path, 'cluster'),
      env: options.env ?? process.env,
      programs: typeof options.cluster === 'object' ? options.cluster : undefined,
      issuer: issuerAt(issuerPort),
      ...clusterOptions,
      flags: [
        `--authentication-token-webhook-config-file=${webhookKubeconfig}`,
        ...(clusterOptions?.flags ?? []),
      ],
    }),
  );
  for (const [group, role] of Object.entries(ROLE_BY_GROUP)) {
    await cluster.admin.create('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
      metadata: { name: `sandbox-${group}` },
      roleRef: { kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'Group', name: group }],
    });
  }
  await attach?.(cluster, issuerAt(issuerPort));
  await serveIrsa(cluster, issuerPort, parts, injection);
  return cluster;
}
