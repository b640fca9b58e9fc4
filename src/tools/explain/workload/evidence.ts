// What `explain workload` looks at. The same checks run on a live cluster and AWS, or on files.
import type { X509Certificate } from 'node:crypto';
import type { EksCluster } from '../../../aws/eks.js';
import type { IamRole, OidcProvider } from '../../../aws/iam.js';
import { isAccessDenied } from '../../../aws/iam-client.js';
import type { Simulation, SimulationRequest } from '../../../aws/iam-simulation.js';
import type { Association, AssociationSummary } from '../../../aws/pod-identity.js';
import type { TrustPolicy } from '../../../aws/trust-policy/parse.js';
import { IamKubeError } from '../../../core/error.js';
import { hasStatus } from '../../../kube/client.js';
import type { KubeObject } from '../../../kube/types.js';
import type { RunningPod } from '../../../workload/live-pods.js';
import type { Pod } from '../../../workload/pod.js';
import type { ServiceAccountName } from '../../../workload/setup/names.js';
import type { Trustee } from '../../../workload/setup/trust-edit.js';
import { failed, optional, type Step, unchecked } from '../step.js';
import type { WorkloadFixTarget } from './fixes.js';

export interface Evidence {
  readonly cluster: ClusterEvidence;
  readonly iam: IamEvidence;
  /** For a target role, which may be in another account. */
  readonly targetIam: IamEvidence;
  /** Undefined for a cluster that is not EKS's, and when reading files. */
  eks(): Promise<EksEvidence | undefined>;
}

export interface QuestionOptions {
  readonly annotationPrefix: string;
  /** Default: the cluster's. */
  readonly issuer?: string;
  /** The certificates of the issuer's private CA, if it has one. */
  readonly issuerCa?: readonly X509Certificate[];
  /** The AWS request that the workload should be able to make. */
  readonly request?: Pick<SimulationRequest, 'action' | 'resource'>;
  /** Whether an account with no sign of either mechanism was meant to use IRSA. */
  readonly expectsIrsa?: boolean;
  readonly fixTarget: WorkloadFixTarget;
}

export interface Question extends Evidence, QuestionOptions {
  readonly account: ServiceAccountName;
  /** Set when the question is about this one pod of the account. */
  readonly pod?: RunningPod;
}

export interface ClusterEvidence {
  serviceAccount(account: ServiceAccountName): Promise<KubeObject | undefined>;
  pod(namespace: string, name: string): Promise<RunningPod | undefined>;
  pods(account: ServiceAccountName): Promise<RunningPod[]>;
  /** The object whose template a pod was made from, such as `deployment/web`. */
  controllerOf(pod: RunningPod): Promise<string | undefined>;
  configMapData(namespace: string, name: string): Promise<Record<string, string> | undefined>;
  /** What admission would make of a new pod of the account. */
  trialPod(account: ServiceAccountName): Promise<Pod>;
  issuer(): Promise<string>;
  /** The `kid` of each key that the cluster accepts, the one it signs with among them. */
  keyIds(): Promise<string[]>;
  /** The `kid` of each key that STS would find at the issuer's URL. */
  publishedKeyIds(issuer: string): Promise<string[]>;
}

export interface IamEvidence {
  /** A bare trust policy has no ARN. */
  role(arn: string): Promise<{ arn?: string; trust: IamRole['trust'] } | undefined>;
  provider(arn: string): Promise<OidcProvider | undefined>;
  /** The ARNs of all OIDC providers in the AWS account of this ARN. */
  providersInAccountOf(arn: string): Promise<string[]>;
  /** Absent when reading files. */
  readonly permissions?: PermissionEvidence;
}

export interface PermissionEvidence {
  /** The names of the role's attached and inline policies. */
  policyNames(roleArn: string): Promise<string[]>;
  /** Throws if IAM would refuse the trust policy, as for its size. */
  checkTrustFits(roleArn: string, trustee: Trustee, policy: TrustPolicy): Promise<unknown>;
  simulateRole(roleArn: string, request: SimulationRequest): Promise<Simulation>;
  /** Judges a session policy of that role on its own. */
  simulatePolicy(roleArn: string, policy: string, request: SimulationRequest): Promise<Simulation>;
}

/** What only Pod Identity needs, from the EKS API and from the cluster. */
export interface EksEvidence {
  readonly cluster: Pick<EksCluster, 'name' | 'arn' | 'region' | 'oidcIssuer' | 'isAutoMode'>;
  association(account: ServiceAccountName): Promise<Association | undefined>;
  associations(): Promise<AssociationSummary[]>;
  nodes(): Promise<KubeObject[]>;
  agentPods(): Promise<RunningPod[]>;
  /** How the agent is installed, such as `the add-on is ACTIVE`. Undefined if it is not. */
  agentInstallation(): Promise<string | undefined>;
}

/** Thrown when a fact cannot be read. Its step is then unchecked, not failed. */
export class NoEvidence extends Error {}

/** Thrown for evidence that the user left out by giving files, if the trust can be judged without it. */
export class NotGiven extends NoEvidence {}

/** Runs one check. If its evidence is out of reach, that becomes its step, and the others go on. */
export async function* attempt<T>(
  name: string,
  check: AsyncGenerator<Step, T>,
): AsyncGenerator<Step, T | undefined> {
  try {
    return yield* check;
  } catch (error) {
    if (error instanceof NotGiven) yield optional(unchecked(name, error.message));
    else if (error instanceof NoEvidence) yield unchecked(name, error.message);
    else if (!(error instanceof IamKubeError)) throw error;
    else if (hasStatus(error, 403) || isAccessDenied(error))
      yield unchecked(name, `no permission: ${error.message}`);
    else yield failed(name, error);
    return undefined;
  }
}

/** For evidence that only improves a message or a fix, so that a check goes on without it. */
export async function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof NoEvidence || error instanceof IamKubeError) return undefined;
    throw error;
  }
}
