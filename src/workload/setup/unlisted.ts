// `delete --only-missing`: the accounts that iamkube has set up and that a file does not list.
import type { ListedRole } from '../../aws/iam.js';
import type { Plan } from '../../core/plan.js';
import { type Filters, isSelected } from './filter.js';
import { keyOf, type ServiceAccountName } from './names.js';
import { grantedAccounts, type Trustee, unlistedFinder } from './trust-edit.js';

/** The VPC CNI's account. eksctl gives it a role unasked, so config files seldom list it. */
export const AWS_NODE = 'kube-system/aws-node';

/** What a `delete` is about: some accounts, or all but the listed ones. */
export type Deletion = { readonly roleOnly?: boolean } & (
  | { readonly accounts: readonly (ServiceAccountName & { roleOnly?: boolean })[] }
  | { readonly allBut: readonly ServiceAccountName[]; readonly filters: Filters }
);

/** `marked` are the accounts whose ServiceAccount or association bears iamkube's mark. */
export function unlistedAccounts(
  plan: Plan,
  trustee: Trustee,
  { roles, marked }: { roles: readonly ListedRole[]; marked: readonly ServiceAccountName[] },
  { allBut, filters }: Extract<Deletion, { allBut: unknown }>,
): ServiceAccountName[] {
  const trusted = roles.flatMap(({ trust }) => grantedAccounts(trust, trustee));
  const found = new Map([...trusted, ...marked].map((it) => [keyOf(it), it]));

  // A statement of a single account holds only a digest of its name, so no filter applies to it.
  const unlistedIn = unlistedFinder(trustee, [...found.values(), ...allBut]);
  for (const { name, trust } of roles) {
    for (const { conditions } of unlistedIn(trust)) {
      const subjects = conditions.find(({ key }) => key === trustee.subjectKey)?.values;
      plan.notes.push(
        `Role ${name} still trusts ${subjects?.join(', ') ?? 'the cluster'} for an account that the file does not list; delete that account by name.`,
      );
    }
  }

  for (const account of allBut) found.delete(keyOf(account));
  if (found.delete(AWS_NODE)) {
    plan.notes.push(
      `${AWS_NODE} stays, as pod networking needs it; to remove it, delete it by name.`,
    );
  }
  return [...found.values()].filter((account) => isSelected(account, filters));
}
