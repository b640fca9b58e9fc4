// The calls of IAM on a role itself: its trust, tags and boundary.

import * as z from 'zod';
import { arnOf, type Role } from '../sts/account.js';
import type { Tree } from '../sts/protocol.js';
import type { Directory } from './directory.js';
import { iamError } from './errors.js';
import {
  arn,
  between,
  type IamOperations,
  list,
  name,
  operation,
  page,
  paged,
  path,
  pathPrefix,
  policyText,
  tags,
  withTags,
} from './operation.js';
import { acceptTrustPolicy, MAX_TRUST_CHARACTERS } from './trust-rules.js';

const ofRole = { RoleName: name };

export const ROLE_OPERATIONS: IamOperations = {
  GetRole: operation(ofRole, ({ RoleName }, { iam }) => ({
    Role: describeRole(iam.role(RoleName), iam),
  })),

  ListRoles: operation({ PathPrefix: pathPrefix, ...paged }, (input, context) => {
    const roles = context.iam.account.roles.filter((it) => it.path.startsWith(input.PathPrefix));
    return page('Roles', roles, { keyOf: (it) => it.name, describe: summaryOf }, input, context);
  }),

  CreateRole: operation(
    {
      ...ofRole,
      Path: path,
      AssumeRolePolicyDocument: policyText,
      MaxSessionDuration: between(3600, 43_200).default(3600),
      Description: z.string().max(1000).optional(),
      PermissionsBoundary: arn.optional(),
      Tags: tags,
    },
    (input, { iam, authorize }) => {
      if (input.Tags.length > 0) authorize('iam:TagRole', input.RoleName);
      const role = iam.createRole({
        name: input.RoleName,
        path: input.Path,
        maxSessionDuration: input.MaxSessionDuration,
        trustPolicy: acceptTrustPolicy(input.AssumeRolePolicyDocument, iam),
        description: input.Description,
        boundaryArn: input.PermissionsBoundary && iam.policies.get(input.PermissionsBoundary).arn,
        tags: withTags([], input.Tags),
      });
      return { Role: describeRole(role, iam) };
    },
  ),

  UpdateAssumeRolePolicy: operation(
    { ...ofRole, PolicyDocument: policyText },
    ({ RoleName, PolicyDocument }, { iam }) =>
      void iam.changeRole(RoleName, { trustPolicy: acceptTrustPolicy(PolicyDocument, iam) }),
  ),

  DeleteRole: operation(ofRole, ({ RoleName }, { iam }) => {
    const { policyArns, inlinePolicies } = iam.role(RoleName);
    if (policyArns?.length)
      throw iamError('DeleteConflict', 'Cannot delete entity, must detach all policies first.');
    if (inlinePolicies?.size)
      throw iamError('DeleteConflict', 'Cannot delete entity, must delete policies first.');
    return void iam.deleteRole(RoleName);
  }),

  TagRole: operation(
    { ...ofRole, Tags: tags },
    ({ RoleName, Tags }, { iam }) =>
      void iam.changeRole(RoleName, { tags: withTags(iam.role(RoleName).tags, Tags) }),
  ),

  UntagRole: operation(
    { ...ofRole, TagKeys: list(z.string().toLowerCase()) },
    ({ RoleName, TagKeys }, { iam }) => {
      const kept = iam
        .role(RoleName)
        .tags?.filter(({ Key }) => !TagKeys.includes(Key.toLowerCase()));
      return void iam.changeRole(RoleName, { tags: kept });
    },
  ),

  ListRoleTags: operation({ ...ofRole, ...paged }, (input, context) => {
    const all = context.iam.role(input.RoleName).tags ?? [];
    return page('Tags', all, { keyOf: (it) => it.Key, describe: (it) => it }, input, context);
  }),

  PutRolePermissionsBoundary: operation(
    { ...ofRole, PermissionsBoundary: arn },
    ({ RoleName, PermissionsBoundary }, { iam }) =>
      void iam.changeRole(RoleName, { boundaryArn: iam.policies.get(PermissionsBoundary).arn }),
  ),

  DeleteRolePermissionsBoundary: operation(
    ofRole,
    ({ RoleName }, { iam }) => void iam.changeRole(RoleName, { boundaryArn: undefined }),
  ),

  // The sandbox has no instance profiles, but clients ask for them before they delete a role.
  ListInstanceProfilesForRole: operation(ofRole, ({ RoleName }, { iam }) => {
    iam.role(RoleName);
    return { InstanceProfiles: [], IsTruncated: false };
  }),

  GetAccountSummary: operation({}, (_, { iam }) => {
    const values = {
      Roles: iam.account.roles.length,
      AssumeRolePolicySizeQuota: MAX_TRUST_CHARACTERS,
    };
    return { SummaryMap: new Map(Object.entries(values)) };
  }),
};

/** IAM's lists leave out tags and the boundary. */
function summaryOf(role: Role, iam: Directory): Tree {
  const Arn = arnOf(iam.account, 'role', role);
  return {
    Path: role.path,
    RoleName: role.name,
    RoleId: iam.idOf(Arn),
    Arn,
    CreateDate: role.createdAt ?? iam.openedAt,
    AssumeRolePolicyDocument: encodeURIComponent(JSON.stringify(role.trustPolicy.source)),
    Description: role.description,
    MaxSessionDuration: role.maxSessionDuration,
  };
}

function describeRole(role: Role, iam: Directory): Tree {
  return {
    ...summaryOf(role, iam),
    Tags: role.tags?.length ? role.tags : undefined,
    PermissionsBoundary: role.boundaryArn && {
      PermissionsBoundaryType: 'PermissionsBoundaryPolicy',
      PermissionsBoundaryArn: role.boundaryArn,
    },
  };
}
