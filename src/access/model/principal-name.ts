// How people write an AWS principal: an ARN, a name, or `role/`, `user/` or `permission-set/` and a name.
import { IAM_NAME, type Principal, parsePrincipal } from '../../aws/arn.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';

const KINDS = ['role', 'user', 'permission-set'] as const;
export type NameKind = (typeof KINDS)[number];

/** A role of a permission set, or the pattern that an `sso` mapping has for all of them. */
const SSO_ROLE = /:role\/(?:.*\/)?AWSReservedSSO_([^/]+)_(?:[0-9a-f]{16}|\*)$/i;

/** Whether an ARN has the name that was written, in any account and with any path or suffix. */
export function hasNameOf(text: string): (arn: string) => boolean {
  const written = parseWritten(text);
  const kinds = 'kinds' in written ? written.kinds : KINDS;
  const name = written.name.toLowerCase();
  const permissionSet = permissionSetName(`:role/${name}`);
  return (arn) =>
    kinds.some((kind) => nameAs(kind, arn) === name) ||
    (permissionSet !== undefined && nameAs('permission-set', arn) === permissionSet);
}

/** Undefined for a role that IAM Identity Center did not make. */
export function permissionSetOf(arn: string): string | undefined {
  return SSO_ROLE.exec(arn)?.[1];
}

/** The same in lower case, for comparing. */
export function permissionSetName(arn: string): string | undefined {
  return permissionSetOf(arn)?.toLowerCase();
}

export function nameAs(kind: NameKind, arn: string): string | undefined {
  if (kind === 'permission-set') return permissionSetName(arn);
  const principal = parsePrincipal(arn.toLowerCase());
  return principal?.type === kind ? principal.name : undefined;
}

export function parseWritten(
  text: string,
): Principal | { kinds: readonly NameKind[]; name: string } {
  const principal = parsePrincipal(text);
  if (principal) return principal;
  const kind = KINDS.find((it) => text.startsWith(`${it}/`));
  const name = kind ? text.slice(kind.length + 1) : text;
  if (IAM_NAME.test(name)) return { kinds: kind ? [kind] : KINDS, name };
  const message = `${quote(text)} is not the ARN or name of an IAM role, user or permission set`;
  throw new IamKubeError('usage', message);
}
