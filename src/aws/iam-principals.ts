// Roles and users as IAM has them: the ARN with its path, and when it was made.
import {
  GetRoleCommand,
  GetUserCommand,
  type IAMClient,
  paginateListRoles,
  paginateListUsers,
} from '@aws-sdk/client-iam';
import { ifExists } from './iam-client.js';

const MAX_SINGLE_LOOKUPS = 5;

export type PrincipalType = 'role' | 'user';

export interface IamPrincipal {
  readonly arn: string;
  readonly createdAt?: Date;
}

export type PrincipalFinder = (
  type: PrincipalType,
  name: string,
) => Promise<IamPrincipal | undefined>;

/** For looking up about `count` names. IAM allows few calls a second, so for many it is listed. */
export function principalFinder(iam: IAMClient, count: number): PrincipalFinder {
  if (count <= MAX_SINGLE_LOOKUPS) return (type, name) => getPrincipal(iam, type, name);
  const lists: Partial<Record<PrincipalType, Promise<Map<string, IamPrincipal>>>> = {};
  const nameOf = ({ arn }: IamPrincipal): string =>
    arn.slice(arn.lastIndexOf('/') + 1).toLowerCase();
  return async (type, name) => {
    lists[type] ??= listPrincipals(iam, type).then(
      (all) => new Map(all.map((it) => [nameOf(it), it])),
    );
    return (await lists[type]).get(name.toLowerCase());
  };
}

export async function getPrincipal(
  iam: IAMClient,
  type: PrincipalType,
  name: string,
): Promise<IamPrincipal | undefined> {
  const found =
    type === 'role'
      ? (await ifExists(iam.send(new GetRoleCommand({ RoleName: name }))))?.Role
      : (await ifExists(iam.send(new GetUserCommand({ UserName: name }))))?.User;
  return found && principalOf(found);
}

export async function listPrincipals(
  iam: IAMClient,
  type: PrincipalType,
  PathPrefix?: string,
): Promise<IamPrincipal[]> {
  const paginate = type === 'role' ? paginateListRoles : paginateListUsers;
  const found: IamPrincipal[] = [];
  for await (const page of paginate({ client: iam, pageSize: 1000 }, { PathPrefix })) {
    found.push(...(('Roles' in page ? page.Roles : page.Users) ?? []).map(principalOf));
  }
  return found;
}

function principalOf({ Arn = '', CreateDate }: { Arn?: string; CreateDate?: Date }): IamPrincipal {
  return { arn: Arn, createdAt: CreateDate };
}
