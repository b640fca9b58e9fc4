// Trust: IAM, for the account that our credentials reach and no other. This file turns what a
// person wrote into one principal's real ARN. A name never stands for another account's principal,
// and an ARN of another account is never looked up in ours.
import { type Principal, parsePrincipal } from '../../aws/arn.js';
import {
  getPrincipal,
  listPrincipals,
  type PrincipalFinder,
  principalFinder,
} from '../../aws/iam-principals.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { principalKey } from '../model/identities.js';
import { type NameKind, nameAs, parseWritten } from '../model/principal-name.js';
import type { AccessTarget } from './target.js';

const SSO_PATH = '/aws-reserved/sso.amazonaws.com/';

export interface ResolvedPrincipal {
  /** With its path if IAM has it, and otherwise as it was written or known. */
  readonly arn: string;
  /** Undefined if IAM could not be asked; `unchecked` then says why. */
  readonly exists: boolean | undefined;
  readonly unchecked?: string;
  /** For an ARN that does not exist, the one that IAM has for its name, under another path. */
  readonly underOtherPath?: string;
  /** Known ARNs that the same name stood for once, such as a permission set's old roles. */
  readonly former: readonly string[];
}

type Iam = Pick<AccessTarget, 'iam' | 'account'>;

/**
 * Takes an ARN, a name, or `role/`, `user/` or `permission-set/` and a name. `known` has the ARNs
 * that the cluster names, so that a principal that IAM has deleted can still be found by its name.
 */
export function resolvePrincipal(
  target: Iam,
  text: string,
  known: readonly string[] = [],
): Promise<ResolvedPrincipal> {
  const written = parseWritten(text);
  if ('kinds' in written) return resolveName(target, written, known);
  return resolveArn(target, written, (type, name) => getPrincipal(target.iam, type, name));
}

/** As `resolvePrincipal` for each of many ARNs, with few calls to IAM. */
export async function resolveArns(
  target: Iam,
  arns: readonly string[],
): Promise<Map<string, ResolvedPrincipal>> {
  const find = principalFinder(target.iam, arns.length);
  const resolve = async (arn: string) =>
    [arn, await resolveArn(target, parsePrincipal(arn) as Principal, find)] as const;
  return new Map(await Promise.all(arns.map(resolve)));
}

async function resolveArn(
  target: Iam,
  written: Principal,
  find: PrincipalFinder,
): Promise<ResolvedPrincipal> {
  const asWritten = { arn: written.canonicalArn, exists: undefined, former: [] };
  const type = written.type === 'assumed-role' ? 'role' : written.type;
  if (type !== 'role' && type !== 'user')
    return { ...asWritten, unchecked: 'IAM does not list it' };
  try {
    const { partition, account } = await target.account();
    if (partition !== written.partition || account !== written.account) {
      return { ...asWritten, unchecked: 'it is in another account' };
    }
    const found = await find(type, written.name);
    // A path that is written out and differs names a principal that does not exist.
    const isMeant =
      written.path === '/' || found?.arn.toLowerCase() === asWritten.arn.toLowerCase();
    return found && isMeant
      ? { arn: found.arn, exists: true, former: [] }
      : { ...asWritten, exists: false, underOtherPath: found?.arn };
  } catch (error) {
    if (!(error instanceof IamKubeError)) throw error;
    return { ...asWritten, unchecked: error.message };
  }
}

async function resolveName(
  target: Iam,
  { kinds, name }: { kinds: readonly NameKind[]; name: string },
  known: readonly string[],
): Promise<ResolvedPrincipal> {
  const { partition, account } = await target.account();
  const isNamed = (kind: NameKind, arn: string): boolean =>
    nameAs(kind, arn) === name.toLowerCase();
  const isOurs = (arn: string): boolean =>
    arn.toLowerCase().startsWith(`arn:${partition}:iam::${account}:`);

  const found = await Promise.all(
    kinds.map(async (kind) => {
      const inIam = await lookUp(target, kind, name).catch((cause: unknown) => {
        if (!(cause instanceof IamKubeError) || kinds.length === 1) throw cause;
        const message = `cannot tell what ${quote(name)} names: ${cause.message}; write role/${name}, user/${name}, or the ARN`;
        throw new IamKubeError('principal-ambiguous', message, { cause });
      });
      const live = inIam.filter((arn) => isNamed(kind, arn) && isOurs(arn));
      const keys = new Set(live.map(principalKey));
      const gone = known.filter(
        (it) => isNamed(kind, it) && isOurs(it) && !keys.has(principalKey(it)),
      );
      return { live, gone: [...new Set(gone)] };
    }),
  );
  const [only, ...others] = found.filter(({ live, gone }) => live.length + gone.length > 0);
  if (!only) {
    const elsewhere = known.find((arn) => kinds.some((kind) => isNamed(kind, arn)));
    const hint = elsewhere ? `; for ${elsewhere}, give its ARN` : '';
    const what = kinds.join(' or ').replace('-', ' ');
    throw new IamKubeError(
      'principal-not-found',
      `the account ${account} has no ${what} named ${quote(name)}${hint}`,
    );
  }
  if (others.length > 0 || only.live.length > 1) {
    const arns = found.flatMap(({ live, gone }) => [...live, ...gone]);
    throw new IamKubeError(
      'principal-ambiguous',
      `${quote(name)} could be ${arns.join(' or ')}; give the ARN`,
    );
  }
  const [arn = '', ...former] = [...only.live, ...only.gone];
  return { arn, exists: only.live.length > 0, former };
}

async function lookUp({ iam }: Iam, kind: NameKind, name: string): Promise<string[]> {
  const found =
    kind === 'permission-set'
      ? await listPrincipals(iam, 'role', SSO_PATH)
      : [await getPrincipal(iam, kind, name)];
  return found.flatMap((it) => it?.arn ?? []);
}
