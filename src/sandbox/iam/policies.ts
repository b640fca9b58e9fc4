// The calls of IAM on permission policies, managed and inline. A managed policy has one version.

import { hash } from 'node:crypto';
import * as z from 'zod';
import type { Tree } from '../sts/protocol.js';
import type { Directory } from './directory.js';
import { iamError, overQuota } from './errors.js';
import type { ManagedPolicy } from './managed-policies.js';
import {
  arn,
  type IamOperations,
  name,
  operation,
  page,
  paged,
  path,
  policyText,
  tags,
  withTags,
} from './operation.js';
import { type PermissionPolicy, parsePermissionPolicy, sizeOf } from './permission-policy.js';

/** An account's default quotas. */
const MAX_ATTACHED = 10;
const MAX_MANAGED_CHARACTERS = 6144;
const MAX_INLINE_CHARACTERS = 10_240;
const VERSION_ID = 'v1';

const PolicyName = z.string().regex(/^[\w+=,.@-]{1,128}$/);
const ofInline = { RoleName: name, PolicyName };
const ofAttached = { RoleName: name, PolicyArn: arn };

export const POLICY_OPERATIONS: IamOperations = {
  CreatePolicy: operation(
    {
      PolicyName,
      Path: path,
      PolicyDocument: policyText,
      Description: z.string().max(1000).optional(),
      Tags: tags,
    },
    (input, { iam }) => {
      if (sizeOf(input.PolicyDocument) > MAX_MANAGED_CHARACTERS)
        throw overQuota('PolicySize', MAX_MANAGED_CHARACTERS);
      const policy = iam.policies.create({
        name: input.PolicyName,
        path: input.Path,
        document: parsePermissionPolicy(input.PolicyDocument),
        description: input.Description,
        tags: withTags([], input.Tags),
      });
      return { Policy: describePolicy(policy, iam) };
    },
  ),

  GetPolicy: operation({ PolicyArn: arn }, ({ PolicyArn }, { iam }) => ({
    Policy: describePolicy(iam.policies.get(PolicyArn), iam),
  })),

  GetPolicyVersion: operation(
    { PolicyArn: arn, VersionId: z.string() },
    ({ PolicyArn, VersionId }, { iam }) => {
      const policy = iam.policies.get(PolicyArn);
      if (!policy.document || VersionId !== VERSION_ID) {
        throw iamError('NoSuchEntity', `The sandbox has no version ${VersionId} of ${PolicyArn}.`);
      }
      return {
        PolicyVersion: {
          ...versionOf(policy, iam),
          Document: encodeURIComponent(policy.document.text),
        },
      };
    },
  ),

  ListPolicyVersions: operation({ PolicyArn: arn }, ({ PolicyArn }, { iam }) => ({
    Versions: [versionOf(iam.policies.get(PolicyArn), iam)],
    IsTruncated: false,
  })),

  DeletePolicy: operation(
    { PolicyArn: arn },
    ({ PolicyArn }, { iam }) => void iam.policies.delete(PolicyArn),
  ),

  AttachRolePolicy: operation(ofAttached, ({ RoleName, PolicyArn }, { iam }) => {
    const policyArns = [
      ...new Set(iam.role(RoleName).policyArns).add(iam.policies.get(PolicyArn).arn),
    ];
    if (policyArns.length > MAX_ATTACHED) throw overQuota('PoliciesPerRole', MAX_ATTACHED);
    return void iam.changeRole(RoleName, { policyArns });
  }),

  DetachRolePolicy: operation(ofAttached, ({ RoleName, PolicyArn }, { iam }) => {
    const rest = new Set(iam.role(RoleName).policyArns);
    if (!rest.delete(PolicyArn))
      throw iamError('NoSuchEntity', `Policy ${PolicyArn} was not found.`);
    return void iam.changeRole(RoleName, { policyArns: [...rest] });
  }),

  ListAttachedRolePolicies: operation({ RoleName: name, ...paged }, (input, context) => {
    const { iam } = context;
    const describe = (PolicyArn: string) => ({
      PolicyName: iam.policies.get(PolicyArn).name,
      PolicyArn,
    });
    const all = iam.role(input.RoleName).policyArns ?? [];
    return page('AttachedPolicies', all, { keyOf: String, describe }, input, context);
  }),

  PutRolePolicy: operation({ ...ofInline, PolicyDocument: policyText }, (input, { iam }) => {
    const inlinePolicies = new Map(iam.role(input.RoleName).inlinePolicies);
    inlinePolicies.set(input.PolicyName, parsePermissionPolicy(input.PolicyDocument));
    const size = [...inlinePolicies.values()].reduce((sum, { text }) => sum + sizeOf(text), 0);
    if (size > MAX_INLINE_CHARACTERS) {
      const message = `Maximum policy size of ${MAX_INLINE_CHARACTERS} bytes exceeded for role ${input.RoleName}`;
      throw iamError('LimitExceeded', message);
    }
    return void iam.changeRole(input.RoleName, { inlinePolicies });
  }),

  GetRolePolicy: operation(ofInline, (input, { iam }) => ({
    ...input,
    PolicyDocument: encodeURIComponent(inlinePolicy(input, iam).text),
  })),

  DeleteRolePolicy: operation(ofInline, (input, { iam }) => {
    inlinePolicy(input, iam);
    const inlinePolicies = new Map(iam.role(input.RoleName).inlinePolicies);
    inlinePolicies.delete(input.PolicyName);
    return void iam.changeRole(input.RoleName, { inlinePolicies });
  }),

  ListRolePolicies: operation({ RoleName: name, ...paged }, (input, context) => {
    const all = context.iam.role(input.RoleName).inlinePolicies?.keys() ?? [];
    return page('PolicyNames', all, { keyOf: String, describe: String }, input, context);
  }),
};

function inlinePolicy(
  input: Record<keyof typeof ofInline, string>,
  iam: Directory,
): PermissionPolicy {
  const policy = iam.role(input.RoleName).inlinePolicies?.get(input.PolicyName);
  if (policy) return policy;
  throw iamError('NoSuchEntity', `The role policy with name ${input.PolicyName} cannot be found.`);
}

function describePolicy(policy: ManagedPolicy, iam: Directory): Tree {
  const { roles } = iam.account;
  const date = policy.createdAt ?? iam.openedAt;
  return {
    PolicyName: policy.name,
    PolicyId: `ANPA${hash('sha256', policy.arn).slice(0, 17).toUpperCase()}`,
    Arn: policy.arn,
    Path: policy.path,
    DefaultVersionId: VERSION_ID,
    AttachmentCount: roles.filter((it) => it.policyArns?.includes(policy.arn)).length,
    PermissionsBoundaryUsageCount: roles.filter((it) => it.boundaryArn === policy.arn).length,
    IsAttachable: true,
    Description: policy.description,
    CreateDate: date,
    UpdateDate: date,
    Tags: policy.tags,
  };
}

function versionOf({ createdAt }: ManagedPolicy, iam: Directory): Tree {
  return { VersionId: VERSION_ID, IsDefaultVersion: true, CreateDate: createdAt ?? iam.openedAt };
}
