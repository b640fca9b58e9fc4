// What the service models of IAM and EKS refuse must show in the plan, or not be sent.
import {
  IAMClient,
  ListInstanceProfilesForRoleCommand,
  ListRolePoliciesCommand,
} from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { getRole } from '../../aws/iam.js';
import { fail } from '../../aws/iam-client.js';
import { irsaTrustee } from '../irsa/setup/trustee.js';
import { WorkloadPlan } from '../output/resources.js';
import { planAssociation } from '../pod-identity/association.js';
import { planRoles } from './role.js';
import { planRoleRemovals } from './role-removal.js';
import { documentOf } from './trust-edit.js';

const providerArn = 'arn:aws:iam::111122223333:oidc-provider/oidc.example.com';
const trustee = irsaTrustee(providerArn);
const grant = { namespace: 'team', name: 'app', audience: 'sts.amazonaws.com' };
const POLICY_PATTERN = /^[\t\n\r -\xff]+$/;
const tagsNumbering = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`tag-${n}`, '']));

async function planRole(
  { tags = {}, policyArns = [], inline = [] },
  iam = { send: async () => ({}) },
) {
  const progress = { done: 0, total: 0 };
  const target = { iam, providerArn, progress, policyExists: async () => true };
  const permissions = { policyArns, inlinePolicies: new Map(inline) };
  const plan = new WorkloadPlan();
  await planRoles(plan, target, trustee, [
    { roleName: 'app', grant, settings: { tags }, permissions },
  ]);
  return plan;
}

test.each([
  [{ tags: { team: 'a,b' } }, 'the tag "team" of role app may hold only'],
  [{ tags: { 'team*': 'a' } }, 'may hold only'],
  [{ tags: { '': 'a' } }, '1 to 128 characters'],
  [{ tags: { ['k'.repeat(129)]: 'a' } }, '1 to 128 characters'],
  [{ tags: { team: 'v'.repeat(257) } }, 'up to 256'],
  [{ tags: { 'AWS:team': 'a' } }, 'which AWS reserves'],
  [{ tags: tagsNumbering(50) }, 'role app would have 51 tags'],
  [{ tags: tagsNumbering(49), policyArns: ['arn:aws:iam::aws:policy/A'] }, 'would have 51 tags'],
])('refuses tags that IAM would refuse: %#', async (spec, message) => {
  await expect(planRole(spec)).rejects.toMatchObject({
    code: 'tags-invalid',
    message: expect.stringContaining(message),
  });
});

test('takes tags at the limits, in any script', async () => {
  const tags = { ...tagsNumbering(47), ['k'.repeat(128)]: 'v'.repeat(256), チーム: 'a b_.:/=+-@' };
  expect((await planRole({ tags })).changes).toHaveLength(1);
});

test('counts the tags that an association has, and its mark', () => {
  const wanted = { ...grant, roleArn: 'role', disableSessionTags: false };
  const target = { cluster: { name: 'prod' } };
  const plan = (tags, current) => () =>
    planAssociation(new WorkloadPlan(), target, { ...wanted, tags }, current, {
      mayOverride: true,
    });
  expect(plan(tagsNumbering(49))).not.toThrow();
  expect(plan(tagsNumbering(50))).toThrow('the association of team/app would have 51 tags');
  const current = { ...wanted, tags: { ...tagsNumbering(48), 'aws:stack': 'free' } };
  expect(plan({ a: '' }, current)).not.toThrow();
  expect(plan({ a: '', b: '' }, current)).toThrow('would have 51 tags');
});

test('a policy reaches IAM in the characters that it takes, with the same meaning', async () => {
  const policy = { Statement: [{ Resource: 'arn:aws:s3:::shop/請求書/é😀/*' }] };
  const sent = [];
  async function send({ input }) {
    if (input.PolicyDocument) sent.push(input.PolicyDocument);
    return {};
  }
  const plan = await planRole({ inline: [['own', policy]] }, { send });
  for (const change of plan.changes) await change.apply();
  sent.push(documentOf({ statements: [{}], source: policy }, trustee));
  expect(sent).toEqual(Array(2).fill(expect.stringMatching(POLICY_PATTERN)));
  expect(sent.map((text) => JSON.parse(text))).toEqual([policy, policy]);
});

test('a role stays if its instance profile is listed after an empty page', async () => {
  const plan = await planRole({});
  const role = {
    RoleName: 'app',
    AssumeRolePolicyDocument: plan.resources[0].trust,
    Tags: [{ Key: 'app.kubernetes.io/managed-by', Value: 'iamkube' }],
  };
  const iam = new IAMClient({});
  iam.send = async (command) => {
    if (!(command instanceof ListInstanceProfilesForRoleCommand)) return { Role: role };
    const isFirst = !command.input.Marker;
    return isFirst ? { InstanceProfiles: [], Marker: 'more' } : { InstanceProfiles: [{}] };
  };
  const target = { iam, providerArn, progress: { done: 0, total: 0 } };
  const removal = new WorkloadPlan();
  await planRoleRemovals(removal, target, [await getRole(iam, 'app')], {
    trustee,
    twin: irsaTrustee(`${providerArn}/other`),
    leaving: [grant],
  });
  expect(removal.notes).toEqual([expect.stringContaining('an instance profile holds it')]);
});

test("the size of a role's other inline policies is counted, if they may be listed", async () => {
  const policy = { Id: 'a'.repeat(6000) };
  const Role = {
    RoleName: 'app',
    AssumeRolePolicyDocument: (await planRole({})).resources[0].trust,
  };
  function plan(listPolicies) {
    const iam = new IAMClient({ region: 'us-east-1' });
    iam.send = async (command) => {
      if (command instanceof ListRolePoliciesCommand) return listPolicies();
      const isTheirs = command.input.PolicyName === 'theirs';
      return { Role, PolicyDocument: isTheirs ? JSON.stringify(policy) : undefined };
    };
    return planRole({ inline: [['ours', policy]] }, iam);
  }
  await expect(plan(() => ({ PolicyNames: ['theirs'] }))).rejects.toMatchObject({
    code: 'inline-policies-too-large',
  });
  const unlisted = await plan(() => fail('iam:ListRolePolicies', { name: 'AccessDenied' }));
  expect(unlisted.changes).toMatchObject([{ summary: 'put inline policy ours in role app' }]);
});
