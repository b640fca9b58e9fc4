import { partitionById } from './partitions.js';

export interface Arn {
  readonly partition: string;
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly resource: string;
}

/** An ARN that names someone who can sign a request, or a role that someone can assume. */
export interface Principal {
  readonly type: 'user' | 'role' | 'assumed-role' | 'federated-user' | 'root';
  readonly partition: string;
  readonly account: string;
  /** From `/` to `/`. Only users and roles have more than that; STS drops a role's path. */
  readonly path: string;
  /** The user's or role's name; empty for root. */
  readonly name: string;
  /** Empty unless this is an assumed role. */
  readonly sessionName: string;
  /** For an assumed role, the ARN of its role; otherwise the ARN itself. */
  readonly canonicalArn: string;
}

const ARN = /^arn:([^:]+):([^:]+):([^:]*):([^:]*):(.+)$/;
/** IAM's alphabet for the names of users, roles and sessions. */
export const IAM_NAME = /^[\w+=,.@-]{1,64}$/;
/** Sessions that AWS services start may go outside the limits that callers are held to. */
const SESSION_NAME = /^[!-.0-~]{1,256}$/;
const PATH = /^\/(?:[!-~]{1,510}\/)?$/;

export function isAccountId(text: string): boolean {
  return /^\d{12}$/.test(text);
}

/** Splits any ARN into its fields, and checks nothing more. */
export function parseArn(text: string): Arn | undefined {
  const match = ARN.exec(text);
  if (!match) return undefined;
  const [, partition = '', service = '', region = '', account = '', resource = ''] = match;
  return { partition, service, region, account, resource };
}

/** The ARN of a role that has no path, or whose path is dropped. */
export function roleArnOf(
  { partition, account }: Pick<Arn, 'partition' | 'account'>,
  name: string,
): string {
  return `arn:${partition}:iam::${account}:role/${name}`;
}

/** STS drops the path of a role. The rest stays as it was written. */
export function withoutPath(roleArn: string): string {
  return roleArn.replace(/\/.*\//, '/');
}

/** How STS names a principal: it keeps the path of a user. */
export function arnAtSts({ type, canonicalArn }: Principal): string {
  return type === 'role' ? withoutPath(canonicalArn) : canonicalArn;
}

/** Reads the ARN of a principal. Anything else, a wildcard included, gives undefined. */
export function parsePrincipal(text: string): Principal | undefined {
  const arn = parseArn(text);
  if (!arn || arn.region || !isAccountId(arn.account) || !partitionById(arn.partition)) {
    return undefined;
  }
  const { partition, service, account, resource } = arn;
  const principal = (
    type: Principal['type'],
    name: string,
    path = '/',
    sessionName = '',
    canonicalArn = text,
  ): Principal => ({ type, partition, account, path, name, sessionName, canonicalArn });
  if (service === 'iam' && resource === 'root') return principal('root', '');

  const first = resource.indexOf('/');
  const last = resource.lastIndexOf('/');
  if (first < 0) return undefined;
  const type = resource.slice(0, first);
  const name = resource.slice(last + 1);

  if (service === 'iam' && (type === 'user' || type === 'role')) {
    const path = resource.slice(first, last + 1);
    return IAM_NAME.test(name) && PATH.test(path) ? principal(type, name, path) : undefined;
  }
  if (service === 'sts' && type === 'federated-user') {
    return first === last && IAM_NAME.test(name) ? principal(type, name) : undefined;
  }
  if (service === 'sts' && type === 'assumed-role') {
    const role = resource.slice(first + 1, last);
    if (!IAM_NAME.test(role) || !SESSION_NAME.test(name)) return undefined;
    return principal(type, role, '/', name, roleArnOf(arn, role));
  }
  return undefined;
}
