// The names of a fleet's contexts, from a template.
import { IamKubeError } from '../../../core/error.js';
import { printable, quote } from '../../../core/quote.js';
import type { FleetAccount, FoundCluster, SignIn } from './model.js';

const PLACEHOLDER = /\{([^{}]*)\}/g;

/** Every part is there, so that a name is the same for everyone, whatever else they can see. */
export const DEFAULT_TEMPLATES = {
  sso: '{account}/{region}/{cluster}/{role}',
  profiles: '{profile}/{region}/{cluster}',
} as const;
export type SourceKind = keyof typeof DEFAULT_TEMPLATES;

const COMMON_PARTS = ['cluster', 'region', 'account', 'account-id'];
const PARTS = { sso: [...COMMON_PARTS, 'role', 'session'], profiles: [...COMMON_PARTS, 'profile'] };

/** Why a template cannot name contexts of this kind, if it cannot. */
export function templateFault(template: string, kind: SourceKind): string | undefined {
  const parts = [...template.matchAll(PLACEHOLDER)].map(([, part = '']) => part);
  const unknown = parts.find((part) => !PARTS[kind].includes(part));
  if (unknown !== undefined) {
    const known = PARTS[kind].map((part) => `{${part}}`).join(', ');
    return `has ${quote(`{${unknown}}`)}; choose from ${known}`;
  }
  if (/[{}]/.test(template.replace(PLACEHOLDER, ''))) return 'has a brace with no partner';
  if (printable(template) !== template) return 'has a control character';
  return parts.includes('cluster') ? undefined : 'lacks {cluster}';
}

export function checkTemplate(template: string, kind: SourceKind): void {
  const fault = templateFault(template, kind);
  if (fault) throw new IamKubeError('usage', `--name-template ${fault}`);
}

export function contextName(
  template: string,
  { account, cluster }: FoundCluster,
  signIn: SignIn,
): string {
  const values: Record<string, string> = {
    cluster: cluster.name,
    region: cluster.region,
    account: account.name,
    'account-id': account.id,
    ...('profile' in signIn ? signIn : { role: signIn.roleName, session: signIn.ssoSession }),
  };
  return printable(template.replace(PLACEHOLDER, (_, part: string) => values[part] ?? ''));
}

/**
 * What `{account}` stands for. The ID is added to a name that is shared or has no letter or digit,
 * and to one that ends in another's ID, so that no account can be named to pass for another.
 */
export function accountPart(
  { id, name }: Pick<FleetAccount, 'id' | 'name'>,
  isShared: boolean,
): string {
  const slug = slugOf(name);
  const isAmbiguous = isShared || slug === '' || /\d{12}$/.test(slug);
  return isAmbiguous && !slug.endsWith(id) ? slugOf(`${slug}-${id}`) : slug;
}

/** An account's name is free text. This form of it needs no quotes in a shell. */
export function slugOf(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{M}\p{N}_.]+/gu);
  return words?.join('-') ?? '';
}
