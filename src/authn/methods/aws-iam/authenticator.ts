// Trust: STS says who signed the token, and the backends say who that is in Kubernetes. Only the
// first answer is ever cached: each request is mapped afresh, so an edit applies to the next one.
import type { AwsIdentity } from '../../../aws/identity.js';
import { TOKEN_PREFIX } from '../../../aws-token/format.js';
import {
  createTokenVerifier,
  type TokenVerifierOptions,
  type Verified,
} from '../../../aws-token/verify/verify.js';
import { messageOf } from '../../../core/error.js';
import {
  type Authenticated,
  abstained,
  type Refusal,
  unavailable,
  type Verdict,
} from '../../../core/verdict.js';
import {
  type Backend,
  findEntry,
  type Mapped,
  mapIdentity,
  type PrivateDnsResolver,
} from '../../../mapping/mapper.js';
import type { TokenAuthenticator } from '../../authenticator.js';
import { detailsOf, userOf } from './user.js';

const NAME = 'aws-iam';
/** A review is answered within 10 s, however long STS took before EC2 was asked. */
const REVIEW_MS = 9500;
const EC2_WAIT_MS = 5000;

export interface AwsIamOptions extends Omit<TokenVerifierOptions, 'isExpected'> {
  /** Gives the mapping backends in force. It is called for every request. */
  backends(): readonly Backend[];
  /** Accounts whose ARNs and keys stay out of the uid, the extra, the details and the reasons. */
  scrubbedAccounts?: ReadonlySet<string> | undefined;
  /** Answers `{{EC2PrivateDNSName}}`. Without it, entries that use that refuse their callers. */
  resolvePrivateDns?: PrivateDnsResolver | undefined;
}

/** Checks `k8s-aws-v1.` tokens, and gives the same users as aws-iam-authenticator. */
export function awsIamAuthenticator(options: AwsIamOptions): Required<TokenAuthenticator> {
  const { backends, scrubbedAccounts, resolvePrivateDns } = options;
  const verifier = createTokenVerifier({
    ...options,
    isExpected: (identity) => findEntry(identity, backends()) !== undefined,
  });

  async function authenticateToken(token: string): Promise<Verdict> {
    if (!token.startsWith(TOKEN_PREFIX)) return abstained;
    const deadline = performance.now() + REVIEW_MS;
    const verified = await verifier.verify(token);
    if (verified.kind !== 'verified') return verified;

    const { identity } = verified;
    const resolve =
      resolvePrivateDns && ((id: string) => resolveInTime(resolvePrivateDns, id, deadline));
    const mapped = await mapIdentity(identity, backends(), resolve);
    const isScrubbed = scrubbedAccounts?.has(identity.accountId) ?? false;
    return mapped.kind === 'mapped'
      ? signedIn(verified, mapped, isScrubbed)
      : refused(identity, mapped, isScrubbed);
  }

  return { name: NAME, authenticateToken, close: verifier.close };
}

function signedIn(verified: Verified, mapped: Mapped, isScrubbed: boolean): Authenticated {
  const { identity, issuedAtMs, expiresAtMs } = verified;
  const { accessKeyId, arn, canonicalArn } = identity;
  return {
    kind: 'authenticated',
    method: NAME,
    user: userOf(identity, mapped, isScrubbed),
    // Scrubbing leaves these in, so that such an account's keys can be revoked like any other's.
    credential: { aws: { accessKeyId, arn, canonicalArn }, issuedAtMs, expiresAtMs },
    details: isScrubbed ? { backend: mapped.backend } : detailsOf(identity, mapped.backend),
    isScrubbed,
  };
}

function refused(identity: AwsIdentity, { kind, reason }: Refusal, isScrubbed: boolean): Refusal {
  if (isScrubbed) {
    const message = 'the details are hidden, because the caller is in scrubbedAccounts';
    return { kind, reason: { ...reason, message } };
  }
  return { kind, reason: { ...reason, details: { ...detailsOf(identity), ...reason.details } } };
}

async function resolveInTime(
  resolve: PrivateDnsResolver,
  id: string,
  deadline: number,
): Promise<string | Refusal> {
  const waitMs = Math.max(1, Math.min(EC2_WAIT_MS, deadline - performance.now()));
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((settle, reject) => {
      resolve(id).then(settle, reject);
      timer = setTimeout(() => reject(new Error('no answer in time')), waitMs);
    });
  } catch (error) {
    return unavailable('ec2-unavailable', `cannot look up ${id} in EC2: ${messageOf(error)}`);
  } finally {
    clearTimeout(timer);
  }
}
