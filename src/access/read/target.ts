// One cluster, with the clients that read and change its access.

import type { IAMClient } from '@aws-sdk/client-iam';
import { parseArn } from '../../aws/arn.js';
import { clientConfig } from '../../aws/client-config.js';
import type { AwsContext } from '../../aws/credentials/resolve.js';
import { describeCluster, type EksCluster } from '../../aws/eks.js';
import type { EksApi } from '../../aws/eks-client.js';
import { createEks } from '../../aws/eks-client.js';
import { type AwsAccount, callerAccount, createIam } from '../../aws/iam-client.js';
import { tokenFrom } from '../../aws-token/issue/issue.js';
import type { Env } from '../../core/env.js';
import { codeOf, IamKubeError } from '../../core/error.js';
import type { KubeClient } from '../../kube/client.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { connectToEks } from '../../workload/setup/target.js';
import { type EksLookup, findEksCluster, isEksEndpoint } from './eks-cluster.js';

export class AccessTarget {
  readonly kube: KubeClient;
  /** Undefined for a cluster that is not EKS's, or that EKS did not describe. */
  readonly eks: EksApi | undefined;
  /** Why EKS did not describe a cluster that is its own. */
  readonly eksFault: IamKubeError | undefined;
  readonly #aws: () => AwsContext;
  /** Whether `kube` signs in with the credentials that ask AWS. */
  #signsInAsCaller = false;
  #iam: IAMClient | undefined;
  #account: Promise<AwsAccount> | undefined;

  /** `aws` is called only when AWS has to be asked, and must give the same context each time. */
  constructor(kube: KubeClient, aws: () => AwsContext, eks?: EksCluster | IamKubeError) {
    const cluster = eks instanceof IamKubeError ? undefined : eks;
    this.kube = kube;
    this.eks = cluster && { cluster, client: createEks(aws(), cluster.region) };
    this.eksFault = eks instanceof IamKubeError ? eks : undefined;
    this.#aws = aws;
  }

  /** The cluster of a kubeconfig's context. The target closes `kube`. */
  static async ofContext(kube: KubeClient, lookup: EksLookup): Promise<AccessTarget> {
    let resolved: AwsContext | undefined;
    const aws = (): AwsContext => (resolved ??= lookup.aws());
    const eks = await findEksCluster(kube, { ...lookup, aws }).catch((error: unknown) => {
      if (codeOf(error) !== 'eks-mode-unknown') throw error;
      return error as IamKubeError;
    });
    return new AccessTarget(kube, aws, eks);
  }

  /** Needs no kubeconfig, whose current context may be another cluster's. */
  static async ofEksCluster(name: string, aws: AwsContext, env: Env): Promise<AccessTarget> {
    const eks = await describeCluster(name, clientConfig(aws, 'eks'));
    const target = new AccessTarget(await connectToEks(eks, { aws, env }), () => aws, eks);
    target.#signsInAsCaller = true;
    return target;
  }

  /**
   * A second target at the same address, such as a tunnel's, that signs in with the AWS credentials
   * in place of the context's user. Undefined if the cluster refuses them. Their token is sent only
   * to a server that TLS shows to be this EKS cluster.
   */
  async signedInByAws(env: Env): Promise<AccessTarget | undefined> {
    const cluster = this.eks?.cluster;
    const { server, context } = this.kube.connection;
    if (!cluster || server.protocol !== 'https:' || !isEksEndpoint(cluster, this.kube))
      return undefined;
    const aws = this.#aws();
    const clusterId = cluster.localClusterId ?? cluster.name;
    const { token } = tokenFrom(await aws.credentials(), clusterId, aws, Date.now());
    const kube = new PatientKubeClient({ ...context, user: { token } }, env);
    const reply = await kube.exchange('GET', '/api').catch(() => undefined);
    if (reply && reply.status !== 401) return new AccessTarget(kube, () => aws, cluster);
    await kube.close();
    return undefined;
  }

  get iam(): IAMClient {
    this.#iam ??= createIam(this.#aws());
    return this.#iam;
  }

  /** The account that `iam` reaches. EKS describes only the clusters of the caller's own. */
  async account(): Promise<AwsAccount> {
    const ofCluster = parseArn(this.eks?.cluster.arn ?? '');
    if (ofCluster) return ofCluster;
    this.#account ??= callerAccount(this.#aws());
    return this.#account;
  }

  /** The caller's ARN, if the cluster shows by a 401 that nothing maps it. */
  async refusedCaller(): Promise<string | undefined> {
    if (!this.#signsInAsCaller) return undefined;
    const reply = await this.kube.exchange('GET', '/api').catch(() => undefined);
    return reply?.status === 401 ? (await callerAccount(this.#aws())).caller : undefined;
  }

  async close(): Promise<void> {
    this.eks?.client.destroy();
    this.#iam?.destroy();
    await this.kube.close();
  }
}
