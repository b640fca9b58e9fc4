// The EKS calls that the sandbox serves: each one's route, input and reply, as in the service model.
import * as z from 'zod';
import { accessPolicyArn } from '../../access/model/policies.js';
import { operation } from '../api/rest.js';
import { ADDON_OPERATIONS } from './addons.js';
import { MODES } from './cluster.js';
import type { Entries, StoredEntry } from './entries.js';
import { namespacesOf, POLICY_NAMES } from './entry-rules.js';
import { eksError } from './errors.js';
import { FARGATE_OPERATIONS } from './fargate.js';
import {
  clientRequestToken,
  type EksContext,
  type EksOperations,
  find,
  MAX_TAGS,
  page,
  paged,
  tags,
  text,
  visibleTo,
} from './operation.js';
import { ASSOCIATION_OPERATIONS } from './pod-identity/operations.js';
import { associationShape, clusterShape, entryShape, updateShape } from './shapes.js';

const names = { username: text.optional(), kubernetesGroups: z.array(text).optional() };
const ofEntry = { clusterName: text, principalArn: text };
const ENTRIES = '/clusters/{clusterName}/access-entries';
const ENTRY = `${ENTRIES}/{principalArn}`;

export const OPERATIONS: EksOperations = {
  ListClusters: operation('GET /clusters', paged, (input, context) => {
    const all = visibleTo(context).map(({ cluster }) => cluster.name);
    return page('clusters', all, input, context);
  }),

  DescribeCluster: operation('GET /clusters/{name}', { name: text }, ({ name }, context) => {
    const { cluster, controlPlane } = find(name, context);
    return { cluster: clusterShape(cluster, controlPlane) };
  }),

  UpdateClusterConfig: operation(
    'POST /clusters/{name}/update-config',
    {
      name: text,
      accessConfig: z.object({ authenticationMode: z.enum(MODES) }),
      clientRequestToken,
    },
    ({ name, accessConfig, clientRequestToken: token }, context) => {
      const update = find(name, context).cluster.changeMode(accessConfig.authenticationMode, token);
      return { update: updateShape(update) };
    },
  ),

  DescribeUpdate: operation(
    'GET /clusters/{name}/updates/{updateId}',
    { name: text, updateId: text },
    ({ name, updateId }, context) => {
      const update = find(name, context).cluster.updates.find(({ id }) => id === updateId);
      if (!update) throw eksError('ResourceNotFound', `No update found for ID: ${updateId}`);
      return { update: updateShape(update) };
    },
  ),

  ListAccessEntries: operation(
    `GET ${ENTRIES}`,
    { clusterName: text, associatedPolicyArn: text.optional(), ...paged },
    (input, context) => {
      const wanted = input.associatedPolicyArn;
      const arns = entriesOf(input, context)
        .all()
        .filter(({ policies }) => !wanted || policies.some((it) => it.policyArn === wanted))
        .map(({ principalArn }) => principalArn);
      return page('accessEntries', arns, input, context);
    },
  ),

  CreateAccessEntry: operation(
    `POST ${ENTRIES}`,
    { ...ofEntry, ...names, type: text.optional(), tags: tags.optional(), clientRequestToken },
    (input, context) => {
      const entries = entriesOf(input, context);
      if (input.type?.startsWith('EC2_')) context.authorize('iam:PassRole', input.principalArn);
      return entryShape(input.clusterName, entries.create(input, input.clientRequestToken));
    },
  ),

  DescribeAccessEntry: operation(`GET ${ENTRY}`, ofEntry, (input, context) =>
    entryShape(input.clusterName, entriesOf(input, context).get(input.principalArn)),
  ),

  UpdateAccessEntry: operation(`POST ${ENTRY}`, { ...ofEntry, ...names }, (input, context) =>
    entryShape(input.clusterName, entriesOf(input, context).update(input.principalArn, input)),
  ),

  DeleteAccessEntry: operation(
    `DELETE ${ENTRY}`,
    ofEntry,
    (input, context) => void entriesOf(input, context).delete(input.principalArn),
  ),

  ListAssociatedAccessPolicies: operation(
    `GET ${ENTRY}/access-policies`,
    { ...ofEntry, ...paged },
    (input, context) => {
      const { clusterName, principalArn } = input;
      const all = entriesOf(input, context).get(principalArn).policies.map(associationShape);
      const policies = page('associatedAccessPolicies', all, input, context, (it) => it.policyArn);
      return { clusterName, principalArn, ...policies };
    },
    'InvalidRequest',
  ),

  AssociateAccessPolicy: operation(
    `POST ${ENTRY}/access-policies`,
    {
      ...ofEntry,
      policyArn: text,
      accessScope: z.object({
        type: z.enum(['cluster', 'namespace']),
        namespaces: z.array(text).default([]),
      }),
    },
    (input, context) => {
      const { clusterName, principalArn, policyArn, accessScope } = input;
      const entries = entriesOf(input, context);
      const namespaces = namespacesOf(accessScope.type, accessScope.namespaces);
      const association = entries.associate(principalArn, { policyArn, namespaces });
      return { clusterName, principalArn, associatedAccessPolicy: associationShape(association) };
    },
  ),

  DisassociateAccessPolicy: operation(
    `DELETE ${ENTRY}/access-policies/{policyArn}`,
    { ...ofEntry, policyArn: text },
    (input, context) =>
      void entriesOf(input, context).disassociate(input.principalArn, input.policyArn),
  ),

  ListAccessPolicies: operation('GET /access-policies', paged, (input, context) => {
    const { partition } = context.caller.principal;
    const all = POLICY_NAMES.map((name) => ({ name, arn: accessPolicyArn(partition, name) }));
    return page('accessPolicies', all, input, context, (it) => it.name);
  }),

  ...ASSOCIATION_OPERATIONS,
  ...ADDON_OPERATIONS,
  ...FARGATE_OPERATIONS,

  // Terraform changes tags with these two.
  TagResource: operation(
    'POST /tags/{resourceArn}',
    { resourceArn: text, tags },
    (input, context) => retag(input.resourceArn, context, (old) => ({ ...old, ...input.tags })),
    'BadRequest',
  ),

  UntagResource: operation(
    'DELETE /tags/{resourceArn}',
    { resourceArn: text, tagKeys: z.array(text) },
    ({ resourceArn, tagKeys }, context) =>
      retag(resourceArn, context, (old) =>
        Object.fromEntries(Object.entries(old).filter(([key]) => !tagKeys.includes(key))),
      ),
    'BadRequest',
  ),
};

function entriesOf({ clusterName }: { clusterName: string }, context: EksContext): Entries {
  const { cluster } = find(clusterName, context);
  if (cluster.mode !== 'CONFIG_MAP') return cluster.entries;
  const message =
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.";
  throw eksError('InvalidRequest', message);
}

function retag(
  arn: string,
  context: EksContext,
  change: (old: StoredEntry['tags']) => StoredEntry['tags'],
): undefined {
  const changed = (old: StoredEntry['tags']): StoredEntry['tags'] => {
    const result = change(old);
    if (Object.keys(result).length <= MAX_TAGS) return result;
    throw eksError('BadRequest', `A resource may have ${MAX_TAGS} tags.`);
  };
  for (const { cluster } of visibleTo(context)) {
    const entry = cluster.entries.all().find(({ accessEntryArn }) => accessEntryArn === arn);
    if (entry) return void cluster.entries.setTags(entry, changed(entry.tags));
    const association = cluster.associations.all().find((it) => it.associationArn === arn);
    if (association)
      return void cluster.associations.setTags(association, changed(association.tags));
  }
  throw eksError('NotFound', `No access entry or association found for ARN: ${arn}`);
}
