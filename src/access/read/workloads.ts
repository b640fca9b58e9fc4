// Trust: what the API server, EKS and IAM answer. Reads what gives a cluster's pods their AWS roles,
// and never a Secret. As in the picture, a call that fails leaves a gap and never an empty list.
import { listTrustDocuments } from '../../aws/iam.js';
import { type Association, readAssociations } from '../../aws/pod-identity.js';
import type { KubeClient } from '../../kube/client.js';
import { readApiResources } from '../../kube/discovery.js';
import type { KubeObject } from '../../kube/types.js';
import { readServiceAccount } from '../../workload/irsa/annotations.js';
import { ownerOf, podsPath, type RunningPod } from '../../workload/live-pods.js';
import { hasAgentVariables } from '../../workload/pod.js';
import type {
  AccessPicture,
  AssociationFacts,
  IamRoleFacts,
  PodFacts,
  ServiceAccountFacts,
  WorkloadFacts,
} from '../model/picture.js';
import { Gaps } from './gaps.js';
import { readPicture } from './picture.js';
import type { AccessTarget } from './target.js';

export interface WorkloadOptions {
  /** Reads only the pods of namespaces that have an association, which is enough for lint. */
  readonly onlyAssociatedPods?: boolean;
  /** By account ID. The clusters of a fleet share this, so that IAM is listed once. */
  readonly rolesByAccount?: Map<string, Promise<IamRoleFacts[]>>;
}

type ListedPod = KubeObject & RunningPod;

interface ListedServiceAccount extends KubeObject {
  readonly secrets?: readonly { readonly name?: string }[] | null;
}

const UNFINISHED = { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' };

/** The picture with all that a review asks about: `apiResources` and `workloads` too. */
export async function readWholePicture(
  target: AccessTarget,
  options?: WorkloadOptions,
): Promise<AccessPicture> {
  const gaps = new Gaps();
  const [picture, workloads, apiResources] = await Promise.all([
    readPicture(target),
    readWorkloads(target, gaps, options),
    gaps.attempt({ part: 'api-resources' }, readApiResources(target.kube), 'discover the API'),
  ]);
  const more = gaps.all.sort((a, b) => a.part.localeCompare(b.part));
  return { ...picture, apiResources, workloads, gaps: [...picture.gaps, ...more] };
}

export async function readWorkloads(
  target: AccessTarget,
  gaps: Gaps,
  { onlyAssociatedPods, rolesByAccount }: WorkloadOptions = {},
): Promise<WorkloadFacts> {
  const { kube } = target;
  const [issuer, associations] = await Promise.all([
    gaps.attempt({ part: 'issuer' }, readIssuer(target), "read the cluster's issuer"),
    associationsOf(target, gaps),
  ]);
  const namespaces = onlyAssociatedPods ? associations.map((it) => it.namespace) : undefined;
  const [serviceAccounts = [], pods = [], iam] = await Promise.all([
    gaps.attempt(
      { part: 'service-accounts' },
      kube.listAs('/api/v1/serviceaccounts', serviceAccountFacts),
      'list serviceaccounts',
    ),
    gaps.attempt({ part: 'pods' }, readPods(kube, namespaces), 'list pods'),
    target.eks || target.eksFault || canAwsTrust(issuer)
      ? gaps.attempt({ part: 'iam-roles' }, readRoles(target, rolesByAccount), 'list roles')
      : undefined,
  ]);
  return { issuer, serviceAccounts, pods, associations, iamAccounts: [], iamRoles: [], ...iam };
}

async function readIssuer({ eks, kube }: AccessTarget): Promise<string | undefined> {
  if (eks) return eks.cluster.oidcIssuer;
  return (await kube.get<{ issuer?: string }>('/.well-known/openid-configuration'))?.issuer;
}

/** STS fetches an issuer's keys from the internet, so it can never trust kubeadm's default. */
function canAwsTrust(issuer: string | undefined): boolean {
  return issuer !== undefined && !/^https:\/\/kubernetes\.default\.svc(?:[.:/]|$)/.test(issuer);
}

async function associationsOf(
  { eks, eksFault }: AccessTarget,
  gaps: Gaps,
): Promise<AssociationFacts[]> {
  const part = 'associations';
  if (eksFault) gaps.all.push({ part, message: 'EKS did not describe the cluster' });
  const read =
    eks && gaps.attempt({ part }, readAssociations(eks), 'list Pod Identity associations');
  return (await read)?.map(associationFacts) ?? [];
}

async function readRoles(
  target: AccessTarget,
  rolesByAccount: WorkloadOptions['rolesByAccount'],
): Promise<Pick<WorkloadFacts, 'iamAccounts' | 'iamRoles'>> {
  const { account } = await target.account();
  const list = (): Promise<IamRoleFacts[]> => listTrustDocuments(target.iam);
  // This cluster's credentials may have a right that another's lacked.
  const roles = rolesByAccount?.get(account)?.catch(list) ?? list();
  rolesByAccount?.set(account, roles);
  return { iamAccounts: [account], iamRoles: await roles };
}

/** Pods are large and may hold passwords, so only their facts are kept. */
async function readPods(kube: KubeClient, namespaces?: readonly string[]): Promise<PodFacts[]> {
  const paths = namespaces?.map(podsPath);
  const lists: PodFacts[][] = [];
  for (const path of new Set(paths ?? ['/api/v1/pods'])) {
    lists.push(await kube.listAs(path, podFacts, { query: UNFINISHED }));
  }
  return lists.flat();
}

function serviceAccountFacts({ metadata, secrets }: ListedServiceAccount): ServiceAccountFacts {
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    secrets: secrets?.flatMap(({ name }) => name ?? []),
    annotatedRoleArn: readServiceAccount(metadata.annotations).roleArn || undefined,
  };
}

function associationFacts(association: Association): AssociationFacts {
  const { id, namespace, serviceAccount, roleArn, targetRoleArn, disableSessionTags, ownerArn } =
    association;
  return { id, namespace, serviceAccount, roleArn, targetRoleArn, disableSessionTags, ownerArn };
}

function podFacts(pod: ListedPod): PodFacts {
  const { metadata, spec } = pod;
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    serviceAccount: spec.serviceAccountName || 'default',
    node: spec.nodeName,
    owner: controllerNameOf(pod),
    hasPodIdentity: hasAgentVariables(pod) || undefined,
    isTerminating: metadata.deletionTimestamp ? true : undefined,
  };
}

/** As kubectl names it. A Deployment names its ReplicaSets after itself and the template's hash. */
function controllerNameOf(pod: ListedPod): string | undefined {
  const owner = ownerOf(pod);
  const suffix = `-${pod.metadata.labels?.['pod-template-hash']}`;
  return owner?.kind === 'ReplicaSet' && owner.name.endsWith(suffix)
    ? `deployment/${owner.name.slice(0, -suffix.length)}`
    : owner && `${owner.kind.toLowerCase()}/${owner.name}`;
}
