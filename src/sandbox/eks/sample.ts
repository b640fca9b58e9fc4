// Whom `sandbox --eks` starts with, chosen so that each kind of grant, revoke and migration can be tried.
import { stringify } from 'yaml';
import type { AwsAuthData } from '../../mapping/formats/aws-auth.js';
import { type SampleRows, sampleMappings } from '../profiles.js';
import type { Account } from '../sts/account.js';
import { SAMPLE_USERS } from '../sts/sample.js';
import type { OtherAccount } from './other-accounts.js';

const SSO_ROLE = 'AWSReservedSSO_ReadOnly_0123456789abcdef';
const OWN = 'arn:aws:iam::111122223333';

export const EKS_SAMPLE_ACCOUNT = `${SAMPLE_USERS}roles:
  - name: admin
  - name: developer
    path: /teams/shop/
  - name: ${SSO_ROLE}
    path: /aws-reserved/sso.amazonaws.com/
  - name: node
  - name: unmapped
`;

/** A role of another account. */
export const GUEST = {
  profile: 'auditor',
  roleArn: 'arn:aws:iam::444455556666:role/auditor',
  sessionArn: 'arn:aws:sts::444455556666:assumed-role/auditor/sandbox',
};

/** For `update-kubeconfig --all`: one cluster name in two accounts, two regions, and two roles. */
export const SAMPLE_OTHER_ACCOUNTS: readonly OtherAccount[] = [
  {
    accountId: '222233334444',
    name: 'Shop Staging',
    permissionSets: { Admin: 'cluster-admin', ReadOnly: 'view' },
    clusters: [{ name: 'web' }],
  },
  {
    accountId: '333344445555',
    name: 'Shop Production',
    permissionSets: { ReadOnly: 'view' },
    clusters: [{ name: 'web' }, { name: 'web', region: 'eu-west-1' }],
  },
];

/** A node's session is named after its instance. */
export const NODE_SESSION = 'i-0123456789abcdef0';
export const SESSION_NAMES = new Map([['node', NODE_SESSION]]);

export const SAMPLE_NAMESPACE = 'shop';

const row = (rolearn: string, name: string, ...groups: string[]) => ({
  rolearn,
  username: `${name}:{{SessionName}}`,
  groups,
});

const SAMPLE_ROWS: SampleRows = {
  mapRoles: [
    row(`${OWN}:role/admin`, 'admin', 'system:masters'),
    row(`${OWN}:role/developer`, 'developer', 'developer'),
    row(`${OWN}:role/${SSO_ROLE}`, 'read-only', 'viewer'),
    row(GUEST.roleArn, 'auditor', 'viewer'),
    {
      rolearn: `${OWN}:role/node`,
      username: 'system:node:{{EC2PrivateDNSName}}',
      groups: ['system:bootstrappers', 'system:nodes'],
    },
  ],
  mapUsers: [],
};

/** For the sample account, or else with the rows that the sandbox makes for any account. */
export function startingAwsAuth(own: Account | undefined): AwsAuthData {
  const { mapRoles, mapUsers } = own ? sampleMappings(own) : SAMPLE_ROWS;
  return {
    mapRoles: stringify(mapRoles),
    ...(mapUsers.length > 0 && { mapUsers: stringify(mapUsers) }),
  };
}
