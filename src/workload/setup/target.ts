import type { IAMClient } from '@aws-sdk/client-iam';
import { clientConfig } from '../../aws/client-config.js';
import type { AwsContext } from '../../aws/credentials/resolve.js';
import { describeCluster, type EksCluster } from '../../aws/eks.js';
import { policyExists } from '../../aws/iam.js';
import { type AwsAccount, callerAccount, createIam } from '../../aws/iam-client.js';
import { providerArnOf } from '../../aws/trust-policy/web-identity.js';
import { tokenFrom } from '../../aws-token/issue/issue.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { KubeconfigOptions } from '../../kube/kubeconfig/load.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { checkIssuer } from '../irsa/discovery/documents.js';

export interface TargetOptions extends KubeconfigOptions {
  readonly aws: AwsContext;
  /** The name of an EKS cluster. With neither this nor `issuer`, the kubeconfig's cluster is meant. */
  readonly cluster?: string;
  readonly issuer?: string;
  /** The kubeconfig's cluster, if the caller has already found it in EKS. */
  readonly found?: EksCluster;
}

/** One cluster, and the AWS account that is to trust it. */
export interface Target extends AwsAccount {
  readonly iam: IAMClient;
  readonly issuer: string;
  readonly providerArn: string;
  /** Set if the cluster was found through EKS. */
  readonly cluster?: EksCluster;
  /** How many of the things that planning has come upon are read. */
  readonly progress: { done: number; total: number };
  /** Asks IAM once for each ARN, since many roles get the same policy. */
  policyExists(arn: string): Promise<boolean>;
  /** Connects on first use, as work on roles alone needs no cluster. */
  kube(): Promise<KubeClient>;
}

/** The `iss` of a cluster's ServiceAccount tokens. */
export async function issuerOfCluster(kube: KubeClient): Promise<string> {
  const document = await kube.get<{ issuer?: string }>('/.well-known/openid-configuration');
  if (document?.issuer) return document.issuer;
  const message =
    'the cluster publishes no issuer, as its --service-account-issuer is not an https URL';
  throw new IamKubeError('irsa-issuer-invalid', message);
}

export async function withTarget<T>(
  options: TargetOptions,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { aws, cluster: name, found } = options;
  const eks = name === undefined ? found : await describeCluster(name, clientConfig(aws, 'eks'));
  const iam = createIam(aws);
  let client: KubeClient | undefined;
  let checked: Promise<KubeClient> | undefined;
  const fromKubeconfig = (): KubeClient => (client ??= PatientKubeClient.from(options));

  async function connect(issuer: string): Promise<KubeClient> {
    if (found) return fromKubeconfig();
    const isNamed = !!(options.kubeconfig || options.context);
    if (!eks || isNamed) return checkSameIssuer(fromKubeconfig(), issuer, isNamed);
    client = await connectToEks(eks, options);
    return client;
  }

  try {
    const issuer = eks
      ? issuerOfEks(eks)
      : (options.issuer ?? (await issuerOfCluster(fromKubeconfig())));
    checkIssuer(issuer);
    const account = await callerAccount(aws);
    const providerArn = providerArnOf(account, issuer);
    const kube = (): Promise<KubeClient> => (checked ??= connect(issuer));
    const progress = { done: 0, total: 0 };
    const policies = new Map<string, Promise<boolean>>();
    return await work({
      ...account,
      iam,
      issuer,
      providerArn,
      cluster: eks,
      progress,
      kube,
      policyExists(arn) {
        const exists = policies.get(arn) ?? policyExists(iam, arn);
        policies.set(arn, exists);
        return exists;
      },
    });
  } finally {
    iam.destroy();
    await client?.close();
  }
}

function issuerOfEks({ name, status, oidcIssuer }: EksCluster): string {
  if (oidcIssuer) return oidcIssuer;
  throw new IamKubeError('eks-cluster-not-ready', `cluster ${name} is ${status} and has no issuer`);
}

/** Connects as eksctl does, without a kubeconfig: the current context may be another cluster's. */
export async function connectToEks(
  eks: EksCluster,
  { aws, env }: Pick<TargetOptions, 'aws' | 'env'>,
): Promise<KubeClient> {
  if (!eks.endpoint) {
    throw new IamKubeError('eks-cluster-not-ready', `cluster ${eks.name} is ${eks.status}`);
  }
  const clusterId = eks.localClusterId ?? eks.name;
  const { token } = tokenFrom(await aws.credentials(), clusterId, aws, Date.now());
  const cluster = {
    server: eks.endpoint,
    'certificate-authority-data': eks.certificateAuthorityData,
  };
  const names = { name: eks.arn, userName: eks.arn, file: eks.arn, namespace: 'default' };
  return new PatientKubeClient({ ...names, cluster, user: { token } }, env);
}

/** Keeps one cluster's ServiceAccounts from being pointed at roles that trust another. */
async function checkSameIssuer(
  kube: KubeClient,
  issuer: string,
  isNamed: boolean,
): Promise<KubeClient> {
  const actual = await issuerOfCluster(kube).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    // By default only administrators and ServiceAccounts may read it. Others must name the context.
    if (isNamed) return issuer;
    const message =
      "you may not read the current context's issuer; name the cluster with --context";
    throw new IamKubeError('setup-wrong-cluster', message);
  });
  if (actual === issuer) return kube;
  const { name } = kube.connection.context;
  const message = `the cluster of context ${quote(name)} has the issuer ${quote(actual)}, not ${quote(issuer)}`;
  throw new IamKubeError('setup-wrong-cluster', message);
}
