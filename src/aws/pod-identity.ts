// The calls of EKS on Pod Identity associations. A missing association is not an error.
import {
  CreatePodIdentityAssociationCommand,
  DeletePodIdentityAssociationCommand,
  DescribeAddonCommand,
  DescribePodIdentityAssociationCommand,
  type PodIdentityAssociation,
  type PodIdentityAssociationSummary,
  paginateListPodIdentityAssociations,
  TagResourceCommand,
  UpdatePodIdentityAssociationCommand,
} from '@aws-sdk/client-eks';
import type { EksApi } from './eks-client.js';
import { present } from './eks-client.js';
import { ifExists } from './iam-client.js';
import { allPages } from './replies.js';

export const AGENT_ADDON = 'eks-pod-identity-agent';

export interface AssociationKey {
  readonly namespace: string;
  readonly serviceAccount: string;
}

/** What a listing tells. It leaves out the role. */
export interface AssociationSummary extends AssociationKey {
  readonly id: string;
  readonly arn: string;
  /** Set when an EKS add-on owns the association. */
  readonly ownerArn?: string;
}

/** What can be changed once an association exists. */
export interface AssociationSettings {
  readonly roleArn: string;
  readonly targetRoleArn?: string;
  readonly disableSessionTags: boolean;
  /** A session policy, as JSON. */
  readonly policy?: string;
}

export interface Association extends AssociationSummary, AssociationSettings {
  readonly externalId?: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly createdAt?: Date;
  readonly modifiedAt?: Date;
}

export function listAssociations(
  { cluster, client }: EksApi,
  { namespace, serviceAccount }: Partial<AssociationKey> = {},
): Promise<AssociationSummary[]> {
  const input = { clusterName: cluster.name, namespace, serviceAccount };
  const pages = paginateListPodIdentityAssociations({ client, pageSize: 100 }, input);
  return allPages(pages, (page) => present(page.associations, 'the associations').map(summaryOf));
}

export async function describeAssociation(
  { cluster, client }: EksApi,
  associationId: string,
): Promise<Association | undefined> {
  const input = { clusterName: cluster.name, associationId };
  const reply = await ifExists(client.send(new DescribePodIdentityAssociationCommand(input)));
  return reply && associationOf(reply.association);
}

/** Lists and describes. One that is deleted between the two calls is left out. */
export async function readAssociations(
  eks: EksApi,
  filter: Partial<AssociationKey> = {},
): Promise<Association[]> {
  const summaries = await listAssociations(eks, filter);
  const all = await Promise.all(summaries.map(({ id }) => describeAssociation(eks, id)));
  return all.filter((association) => association !== undefined);
}

export async function createAssociation(
  { cluster, client }: EksApi,
  wanted: AssociationKey & AssociationSettings & Pick<Association, 'tags'>,
): Promise<Association> {
  const input = { ...wanted, clusterName: cluster.name };
  const reply = await client.send(new CreatePodIdentityAssociationCommand(input));
  return associationOf(reply.association);
}

/** Replaces every setting. EKS keeps a field that is left out, and clears one that is empty. */
export async function updateAssociation(
  { cluster, client }: EksApi,
  current: Association,
  { roleArn, targetRoleArn, disableSessionTags, policy }: AssociationSettings,
): Promise<Association> {
  const command = new UpdatePodIdentityAssociationCommand({
    clusterName: cluster.name,
    associationId: current.id,
    roleArn,
    disableSessionTags,
    targetRoleArn: targetRoleArn ?? (current.targetRoleArn && ''),
    policy: policy ?? (current.policy && ''),
  });
  return associationOf((await client.send(command)).association);
}

export async function tagAssociation(
  { client }: EksApi,
  { arn }: AssociationSummary,
  tags: Association['tags'],
): Promise<void> {
  await client.send(new TagResourceCommand({ resourceArn: arn, tags }));
}

export async function deleteAssociation(
  { cluster, client }: EksApi,
  associationId: string,
): Promise<void> {
  const input = { clusterName: cluster.name, associationId };
  await ifExists(client.send(new DeletePodIdentityAssociationCommand(input)));
}

/** Such as `ACTIVE`. Undefined if the cluster lacks the add-on, though Helm may have installed the agent. */
export async function agentAddonStatus({ cluster, client }: EksApi): Promise<string | undefined> {
  const command = new DescribeAddonCommand({ clusterName: cluster.name, addonName: AGENT_ADDON });
  const reply = await ifExists(client.send(command));
  return reply && present(reply.addon?.status, "the add-on's status");
}

function summaryOf(reply: PodIdentityAssociationSummary): AssociationSummary {
  return {
    id: present(reply.associationId, "an association's ID"),
    arn: reply.associationArn ?? '',
    namespace: present(reply.namespace, "an association's namespace"),
    serviceAccount: present(reply.serviceAccount, "an association's ServiceAccount"),
    ownerArn: reply.ownerArn || undefined,
  };
}

function associationOf(value: PodIdentityAssociation | undefined): Association {
  const reply = present(value, 'the association');
  return {
    ...summaryOf(reply),
    roleArn: present(reply.roleArn, "an association's role"),
    targetRoleArn: reply.targetRoleArn || undefined,
    disableSessionTags: reply.disableSessionTags ?? false,
    policy: reply.policy || undefined,
    externalId: reply.externalId,
    tags: reply.tags ?? {},
    createdAt: reply.createdAt,
    modifiedAt: reply.modifiedAt,
  };
}
