// EKS refuses a mistyped policy only once the entry exists, and by then the entry admits its
// principal and hides its row. So the policies that a plan would associate are looked up first.
import { paginateListAccessPolicies } from '@aws-sdk/client-eks';
import { parseArn } from '../../aws/arn.js';
import { present } from '../../aws/eks-client.js';
import { unlessDenied } from '../../aws/iam-client.js';
import { allPages } from '../../aws/replies.js';
import { rulesOfPolicy } from '../model/policies.js';
import { type Draft, unsupported } from './draft.js';

export async function requireExistingPolicies({ target, before, entries }: Draft): Promise<void> {
  if (!target.eks) return;
  const { cluster, client } = target.eks;
  const held = before.picture.accessEntries.flatMap(({ policies }) => policies);
  const isKnown = (arn: string): boolean =>
    held.some(({ policyArn }) => policyArn === arn) ||
    (!!rulesOfPolicy(arn) && parseArn(arn)?.partition === parseArn(cluster.arn)?.partition);
  const unknown = [...entries.values()]
    .flatMap(({ policies }) => policies.map(({ policyArn }) => policyArn))
    .filter((arn) => !isKnown(arn));
  if (unknown.length === 0) return;

  const pages = paginateListAccessPolicies({ client }, {});
  const reading = allPages(pages, (page) => present(page.accessPolicies, 'the policies'));
  const listed = await unlessDenied(reading);
  const missing = listed && unknown.find((arn) => !listed.some((it) => it.arn === arn));
  if (!missing) return;
  throw unsupported(`EKS has no access policy ${missing}; see \`aws eks list-access-policies\``);
}
