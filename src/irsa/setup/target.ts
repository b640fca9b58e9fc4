import type { IAMClient } from '@aws-sdk/client-iam';
import { clientConfig } from '../../aws/client-config.js';
import type { AwsContext } from '../../aws/credentials/resolve.js';
import { describeCluster, type EksCluster } from '../../aws/eks.js';
import { type AwsAccount, callerAccount, createIam } from '../../aws/iam-client.js';
import { isIssuerUrl, providerArnOf } from '../../aws/trust-policy/web-identity.js';
import { hasStatus, KubeClient } from '../../kube/client.js';
import type { KubeconfigOptions } from '../../kube/kubeconfig.js';
import { tokenFrom } from '../../token/issue.js';
import { IamKubeError } from '../../verdict/error.js';
import { quote } from '../../verdict/quote.js';

export interface TargetOptions extends KubeconfigOptions {
  readonly aws: AwsContext;
  /** The name of an EKS cluster. With neither this nor `issuer`, the kubeconfig's cluster is meant. */
  readonly cluster?: string;
  readonly issuer?: string;
}

/** One cluster, and the AWS account that is to trust it. */
export interface Target extends AwsAccount {
  readonly iam: IAMClient;
  readonly issuer: string;
  readonly providerArn: string;
  /** Connects on first use, as work on roles alone needs no cluster. */
  kube(): Promise<KubeClient>;
}

/** The `iss` of a cluster's ServiceAccount tokens. Undefined if it publishes no discovery. */
export async function issuerOfCluster(kube: KubeClient): Promise<string | undefined> {
  return (await kube.get<{ issuer?: string }>('/.well-known/openid-configuration'))?.issuer;
}

export async function withTarget<T>(
  options: TargetOptions,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { aws, cluster: name } = options;
  const eks =
    name === undefined ? undefined : await describeCluster(name, clientConfig(aws, 'eks'));
  const iam = createIam(aws);
  let client: KubeClient | undefined;
  let checked: Promise<KubeClient> | undefined;
  const fromKubeconfig = (): KubeClient => (client ??= KubeClient.from(options));

  async function connect(issuer: string): Promise<KubeClient> {
    if (!eks || options.kubeconfig || options.context) return checkIssuer(fromKubeconfig(), issuer);
    client = await connectToEks(eks, options);
    return client;
  }

  try {
    const issuer = eks
      ? issuerOfEks(eks)
      : (options.issuer ?? (await issuerOfCluster(fromKubeconfig())));
    if (!issuer || !isIssuerUrl(issuer) || /\.svc(\.cluster\.local)?$/.test(issuer)) {
      const message = `AWS cannot reach the issuer ${quote(issuer ?? '')}; it must be a public https URL with no query`;
      throw new IamKubeError(options.issuer === undefined ? 'issuer-not-public' : 'usage', message);
    }
    const account = await callerAccount(aws);
    const providerArn = providerArnOf(account, issuer);
    const kube = (): Promise<KubeClient> => (checked ??= connect(issuer));
    return await work({ ...account, iam, issuer, providerArn, kube });
  } finally {
    iam.destroy();
    await client?.close();
  }
}

function issuerOfEks({ name, status, oidcIssuer }: EksCluster): string {
  if (oidcIssuer) return oidcIssuer;
  throw new IamKubeError('eks-cluster-not-ready', `cluster ${name} is ${status} and has no issuer`);
}

/** As eksctl does, so that the current context, which may be any cluster's, plays no part. */
async function connectToEks(eks: EksCluster, { aws, env }: TargetOptions): Promise<KubeClient> {
  const { token } = tokenFrom(await aws.credentials(), eks.name, aws, Date.now());
  const cluster = {
    server: eks.endpoint,
    'certificate-authority-data': eks.certificateAuthorityData,
  };
  const names = { name: eks.arn, userName: eks.arn, file: eks.arn, namespace: 'default' };
  return new KubeClient({ ...names, cluster, user: { token } }, env);
}

/** Keeps one cluster's ServiceAccounts from being pointed at roles that trust another. */
async function checkIssuer(kube: KubeClient, issuer: string): Promise<KubeClient> {
  const actual = await issuerOfCluster(kube).catch((error: unknown) => {
    // By default only administrators and ServiceAccounts may read it.
    if (hasStatus(error, 403)) return issuer;
    throw error;
  });
  if (actual === issuer) return kube;
  const { name } = kube.connection.context;
  const message = `the cluster of context ${quote(name)} has the issuer ${quote(actual ?? '')}, not ${quote(issuer)}`;
  throw new IamKubeError('setup-wrong-cluster', message);
}
