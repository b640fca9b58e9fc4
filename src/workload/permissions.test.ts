import { IAMClient } from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { PARTITIONS } from '../aws/partitions.js';
import { checkInlineQuota, isInlinePolicyOf, permissionsOf } from './permissions.js';
import { WELL_KNOWN_NAMES } from './well-known/policies.js';

const ALL = { policyArns: [], wellKnownPolicies: WELL_KNOWN_NAMES, tags: {} };
const policyOf = (size) => ({ Id: 'a'.repeat(size - '{"Id":""}'.length) });

test.each(PARTITIONS.map(({ id }) => id))(
  'every well-known policy is written for %s, and all fit in one role',
  async (partition) => {
    const { policyArns, inlinePolicies } = permissionsOf(ALL, 'base', partition);
    const text = JSON.stringify([policyArns, ...inlinePolicies.values()]);
    expect(new Set(text.match(/"arn:[^:]*/g))).toEqual(new Set([`"arn:${partition}`]));
    expect(text.includes('DescribeTrustStores')).toBe(!partition.startsWith('aws-iso'));
    for (const { Statement } of inlinePolicies.values())
      for (const action of Statement.flatMap(({ Action }) => Action))
        expect(action).toMatch(/^[a-z\d-]+:[A-Z][A-Za-z]+$/);
    await checkInlineQuota(undefined, 'role', [], inlinePolicies);
  },
);

test('the names of inline policies, which roles store, stay the same', () => {
  const names = (role) => [...permissionsOf(role, 'base', 'aws').inlinePolicies.keys()];
  expect(names({ ...ALL, policy: {} })).toEqual([
    'base',
    'base@autoScaler',
    'base@awsLoadBalancerController',
    'base@certManager',
    'base@ebsCSIController',
    'base@efsCSIController',
    'base@externalDNS',
  ]);
  const named = names({ ...ALL, policy: {}, policyName: 'autoScaler' });
  expect(named).toHaveLength(7);
  expect(named.every((name) => isInlinePolicyOf('base', name))).toBe(true);
  expect(isInlinePolicyOf('base', 'base-2@autoScaler')).toBe(false);
});

test("the quota counts the role's other policies, and one that is replaced only once", async () => {
  const PolicyDocument = JSON.stringify(policyOf(5000), null, 2);
  const iam = Object.assign(new IAMClient({ region: 'us-east-1' }), {
    send: async () => ({ PolicyDocument }),
  });
  const check = (size) =>
    checkInlineQuota(iam, 'app', ['ours', 'theirs'], new Map([['ours', policyOf(size)]]));
  await check(5240);
  await expect(check(5241)).rejects.toMatchObject({
    code: 'inline-policies-too-large',
    message: expect.stringContaining('(ours: 5241, theirs: 5000)'),
  });
});
