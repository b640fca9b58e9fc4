// The reads of IAM that the IRSA set-up and `explain` share. A missing entity is not an error.
import {
  GetAccountSummaryCommand,
  GetOpenIDConnectProviderCommand,
  GetPolicyCommand,
  GetRoleCommand,
  GetRolePolicyCommand,
  type IAMClient,
  ListOpenIDConnectProvidersCommand,
  paginateListAttachedRolePolicies,
  paginateListRolePolicies,
  paginateListRoles,
  type Role,
} from '@aws-sdk/client-iam';
import { type JsonObject, parseJsonObject } from '../core/json.js';
import { ifExists } from './iam-client.js';
import { allPages } from './replies.js';
import { parseTrustPolicy, type TrustPolicy } from './trust-policy/parse.js';

export interface IamRole {
  readonly name: string;
  readonly arn: string;
  readonly trust: TrustPolicy;
  /** By key in lower case, as IAM ignores the case of a role's tag keys. */
  readonly tags: ReadonlyMap<string, string>;
  readonly boundaryArn?: string;
}

/** A role as IAM lists it, which is without its tags. */
export type ListedRole = Pick<IamRole, 'name' | 'trust'>;

export interface OidcProvider {
  readonly arn: string;
  readonly clientIds: readonly string[];
  readonly thumbprints: readonly string[];
}

export async function getRole(iam: IAMClient, RoleName: string): Promise<IamRole | undefined> {
  const role = (await ifExists(iam.send(new GetRoleCommand({ RoleName }))))?.Role;
  if (!role) return undefined;
  return {
    name: role.RoleName ?? RoleName,
    arn: role.Arn ?? '',
    trust: trustOf(role),
    tags: new Map(role.Tags?.map(({ Key = '', Value = '' }) => [Key.toLowerCase(), Value])),
    boundaryArn: role.PermissionsBoundary?.PermissionsBoundaryArn,
  };
}

/** Every role of the account whose trust policy holds one of the given texts. */
export async function findRoles(iam: IAMClient, ...texts: string[]): Promise<ListedRole[]> {
  const found = (await listRoles(iam)).filter((role) =>
    texts.some((text) => trustText(role).includes(text)),
  );
  return found.map((role) => ({ name: role.RoleName ?? '', trust: trustOf(role) }));
}

/** Every role of the account, with its trust policy as IAM has it. */
export async function listTrustDocuments(
  iam: IAMClient,
): Promise<{ arn: string; trust: JsonObject }[]> {
  return (await listRoles(iam)).map((role) => ({
    arn: role.Arn ?? '',
    trust: parseJsonObject(trustText(role)) ?? {},
  }));
}

export function attachedPolicyArns(iam: IAMClient, RoleName: string): Promise<string[]> {
  const pages = paginateListAttachedRolePolicies({ client: iam }, { RoleName });
  return allPages(pages, (page) => page.AttachedPolicies?.map((it) => it.PolicyArn ?? '') ?? []);
}

export function inlinePolicyNames(iam: IAMClient, RoleName: string): Promise<string[]> {
  const pages = paginateListRolePolicies({ client: iam }, { RoleName });
  return allPages(pages, (page) => page.PolicyNames ?? []);
}

export async function getInlinePolicy(
  iam: IAMClient,
  RoleName: string,
  PolicyName: string,
): Promise<unknown> {
  const reply = await ifExists(iam.send(new GetRolePolicyCommand({ RoleName, PolicyName })));
  return reply?.PolicyDocument && JSON.parse(decodePolicy(reply.PolicyDocument));
}

export async function policyExists(iam: IAMClient, PolicyArn: string): Promise<boolean> {
  return (await ifExists(iam.send(new GetPolicyCommand({ PolicyArn })))) !== undefined;
}

export async function getProvider(iam: IAMClient, arn: string): Promise<OidcProvider | undefined> {
  const command = new GetOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn });
  const reply = await ifExists(iam.send(command));
  if (!reply) return undefined;
  return { arn, clientIds: reply.ClientIDList ?? [], thumbprints: reply.ThumbprintList ?? [] };
}

export async function providerArns(iam: IAMClient): Promise<string[]> {
  const reply = await iam.send(new ListOpenIDConnectProvidersCommand({}));
  return (reply.OpenIDConnectProviderList ?? []).map(({ Arn = '' }) => Arn);
}

/** How many characters, white space aside, the account allows in a trust policy. */
export async function trustPolicyQuota(iam: IAMClient): Promise<number | undefined> {
  return (await iam.send(new GetAccountSummaryCommand({}))).SummaryMap?.AssumeRolePolicySizeQuota;
}

function listRoles(client: IAMClient): Promise<Role[]> {
  return allPages(paginateListRoles({ client, pageSize: 1000 }, {}), (page) => page.Roles ?? []);
}

function trustOf(role: Role): TrustPolicy {
  return parseTrustPolicy(trustText(role), `the trust policy of ${role.Arn}`);
}

function trustText(role: Role): string {
  return decodePolicy(role.AssumeRolePolicyDocument ?? '');
}

/** IAM percent-encodes policies, and the SDK leaves them so. Its stand-ins may send plain JSON. */
function decodePolicy(text: string): string {
  return text.trimStart().startsWith('{') ? text : decodeURIComponent(text);
}
