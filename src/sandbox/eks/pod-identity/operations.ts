// The calls of EKS on Pod Identity associations.
import * as z from 'zod';
import { operation } from '../../api/rest.js';
import {
  clientRequestToken,
  type EksContext,
  type EksOperations,
  find,
  page,
  paged,
  tags,
  text,
} from '../operation.js';
import type { Associations, PodIdentityAssociation } from './associations.js';

const ALL = '/clusters/{clusterName}/pod-identity-associations';
const ONE = `${ALL}/{associationId}`;
const ofOne = { clusterName: text, associationId: text };
const optionalSettings = {
  targetRoleArn: text.optional(),
  disableSessionTags: z.boolean().optional(),
  policy: text.optional(),
};
const kubernetesName = (maxLength: number, pattern: RegExp) =>
  text.max(maxLength).regex(pattern, 'contains invalid characters');

export const ASSOCIATION_OPERATIONS: EksOperations = {
  CreatePodIdentityAssociation: operation(
    `POST ${ALL}`,
    {
      clusterName: text,
      namespace: kubernetesName(63, /^[a-z\d]([-a-z\d]*[a-z\d])?$/),
      serviceAccount: kubernetesName(253, /^[a-z\d]([-.a-z\d]*[a-z\d])?$/),
      roleArn: text,
      ...optionalSettings,
      tags: tags.optional(),
      clientRequestToken,
    },
    (input, context) => {
      const associations = associationsOf(input, context);
      context.authorize('iam:PassRole', input.roleArn);
      return shapeOf(associations.create(input, input.clientRequestToken));
    },
  ),

  DescribePodIdentityAssociation: operation(`GET ${ONE}`, ofOne, (input, context) =>
    shapeOf(associationsOf(input, context).get(input.associationId)),
  ),

  ListPodIdentityAssociations: operation(
    `GET ${ALL}`,
    { clusterName: text, namespace: text.optional(), serviceAccount: text.optional(), ...paged },
    (input, context) => {
      const all = associationsOf(input, context)
        .all()
        .filter(({ namespace }) => namespace === (input.namespace ?? namespace))
        .filter(({ serviceAccount: name }) => name === (input.serviceAccount ?? name));
      return page('associations', all.map(summaryOf), input, context, (it) => it.associationId);
    },
  ),

  UpdatePodIdentityAssociation: operation(
    `POST ${ONE}`,
    { ...ofOne, roleArn: text.optional(), ...optionalSettings },
    (input, context) => {
      const associations = associationsOf(input, context);
      if (input.roleArn) context.authorize('iam:PassRole', input.roleArn);
      return shapeOf(associations.update(input.associationId, input));
    },
  ),

  DeletePodIdentityAssociation: operation(`DELETE ${ONE}`, ofOne, (input, context) =>
    shapeOf(associationsOf(input, context).delete(input.associationId)),
  ),
};

function associationsOf(
  { clusterName }: { clusterName: string },
  context: EksContext,
): Associations {
  return find(clusterName, context).cluster.associations;
}

function shapeOf({ clientRequestToken: _, ...association }: PodIdentityAssociation): object {
  return { association };
}

function summaryOf(association: PodIdentityAssociation) {
  const { clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn } =
    association;
  return { clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn };
}
