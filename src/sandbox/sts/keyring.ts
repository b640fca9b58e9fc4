import { createHmac, hash, randomBytes } from 'node:crypto';
import { arnAtSts, type Principal, parsePrincipal, withoutPath } from '../../aws/arn.js';
import type { AwsCredentials } from '../../aws/identity.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { AwsError } from './protocol.js';

export interface CallerIdentity {
  readonly arn: string;
  readonly userId: string;
  readonly principal: Principal;
  /** Session tags that pass to every role which the session assumes. */
  readonly transitiveTags?: Readonly<Record<string, string | undefined>>;
}

export function sessionArnOf(
  { partition, account }: Pick<Principal, 'partition' | 'account'>,
  roleName: string,
  sessionName: string,
): string {
  return `arn:${partition}:sts::${account}:assumed-role/${roleName}/${sessionName}`;
}

export function unknownKey(): AwsError {
  const message = 'The security token included in the request is invalid.';
  return new AwsError(403, 'InvalidClientTokenId', message);
}

/** Every key that the sandbox accepts. Sessions live in their own tokens, so they take no memory. */
export class Keyring {
  readonly #sealKey = randomBytes(32);
  readonly #keys = new Map<string, { caller: CallerIdentity; secretAccessKey: string }>();
  readonly #deactivated = new Set<string>();
  /** How often each role has been deleted, by its ARN without the path. */
  readonly #deletions = new Map<string, number>();

  /** A user's or role's ID. It derives from the ARN, so it is the same on every run. */
  idOf(principal: Principal): string {
    const arn = arnAtSts(principal);
    const unique = hash('sha256', `${arn}${this.#deletions.get(arn) ?? ''}`);
    return `${principal.type === 'user' ? 'AIDA' : 'AROA'}${unique.slice(0, 17).toUpperCase()}`;
  }

  /** Ends the sessions of a deleted role, and gives the next role of its name another ID. */
  retire(roleArn: string): void {
    const arn = withoutPath(roleArn);
    this.#deletions.set(arn, (this.#deletions.get(arn) ?? 0) + 1);
  }

  callerOf(arn: string): CallerIdentity {
    const principal = parsePrincipal(arn);
    if (!principal || principal.type === 'role') {
      throw new IamKubeError('usage', `${quote(arn)} is not a user, a session or root`);
    }
    const { account, name, sessionName } = principal;
    const userId = {
      root: account,
      user: this.idOf(principal),
      'assumed-role': `${this.idOf(principal)}:${sessionName}`,
      'federated-user': `${account}:${name}`,
    }[principal.type];
    return { arn, userId, principal };
  }

  /** Adds a long-term key, made up unless it is given. */
  addKey(caller: CallerIdentity, credentials = this.#newKey('AKIA')): AwsCredentials {
    this.#keys.set(credentials.accessKeyId, {
      caller,
      secretAccessKey: credentials.secretAccessKey,
    });
    return credentials;
  }

  startSession(caller: CallerIdentity, expiresAtMs: number): Required<AwsCredentials> {
    const key = this.#newKey('ASIA');
    const expiration = new Date(Math.floor(expiresAtMs / 1000) * 1000);
    const claims = JSON.stringify([
      expiration.getTime(),
      caller.arn,
      caller.userId,
      caller.transitiveTags,
    ]);
    return { ...key, sessionToken: this.#sessionToken(key.accessKeyId, claims), expiration };
  }

  deactivate(accessKeyId: string): void {
    this.#deactivated.add(accessKeyId);
  }

  /** The owner and secret of a key. Throws what STS would for one that is unknown or expired. */
  lookUp(
    accessKeyId: string,
    sessionToken: string | undefined,
    nowMs: number,
  ): { caller: CallerIdentity; secretAccessKey: string } {
    if (this.#deactivated.has(accessKeyId)) throw unknownKey();
    if (sessionToken === undefined) {
      const key = this.#keys.get(accessKeyId);
      if (!key) throw unknownKey();
      return key;
    }

    const sealed = Buffer.from(sessionToken, 'base64');
    const claims = sealed.subarray(32).toString();
    if (sessionToken !== this.#sessionToken(accessKeyId, claims)) throw unknownKey();
    const [expiresAtMs, arn, userId, transitiveTags] = JSON.parse(claims);
    const caller = { ...this.callerOf(arn), ...(transitiveTags && { transitiveTags }) };
    if (caller.userId !== userId) throw unknownKey();
    if (nowMs >= expiresAtMs) {
      throw new AwsError(
        403,
        'ExpiredToken',
        'The security token included in the request is expired',
      );
    }
    return { caller, secretAccessKey: this.#secretOf(accessKeyId) };
  }

  #newKey(prefix: string): AwsCredentials {
    const accessKeyId = prefix + randomBytes(8).toString('hex').toUpperCase();
    return { accessKeyId, secretAccessKey: this.#secretOf(accessKeyId) };
  }

  #secretOf(accessKeyId: string): string {
    return this.#seal(`secret ${accessKeyId}`).toString('base64').slice(0, 40);
  }

  #sessionToken(accessKeyId: string, claims: string): string {
    const seal = this.#seal(`session ${accessKeyId} ${claims}`);
    return Buffer.concat([seal, Buffer.from(claims)]).toString('base64');
  }

  #seal(text: string): Buffer {
    return createHmac('sha256', this.#sealKey).update(text).digest();
  }
}
