// The clusters of every account share one API server, which is never told which of them is meant.
// A token tells: it is signed for one cluster's name, and STS refuses it for any other.
import type { TokenAuthenticator } from '../../authn/authenticator.js';
import { parseArn } from '../../aws/arn.js';
import { TOKEN_PREFIX } from '../../aws-token/format.js';
import type { Keyring } from '../sts/keyring.js';
import { AwsError } from '../sts/protocol.js';
import { type AwsAuthReader, signInTo } from './authenticator.js';
import { OTHER_CLUSTER } from './authorizer.js';
import type { ServedEks } from './server.js';
import { eksVerifier } from './verifier.js';

/** Tries the clusters of the signer's own account, and then the sandbox's. */
export function eksAuthenticator(
  { eks, cluster, otherClusters }: ServedEks,
  keyring: Keyring,
  readAwsAuth: AwsAuthReader,
): Required<TokenAuthenticator> {
  const own = eksVerifier(eks);
  return {
    name: 'aws-iam',
    async authenticateToken(token) {
      const account = signersAccount(token, keyring);
      for (const other of otherClusters().filter((it) => parseArn(it.arn)?.account === account)) {
        const { verify, close } = eksVerifier({ ...eks, clusterName: other.name });
        const verified = await verify(token).finally(close);
        if (verified.kind !== 'verified') continue;
        const verdict = await signInTo(other, verified.identity);
        if (verdict.kind !== 'authenticated') continue;
        const extra = { ...verdict.user.extra, [OTHER_CLUSTER]: [other.arn] };
        return { ...verdict, user: { ...verdict.user, extra } };
      }
      const verified = await own.verify(token);
      if (verified.kind !== 'verified') return verified;
      return signInTo(cluster(), verified.identity, readAwsAuth);
    },
    close: own.close,
  };
}

/** This only chooses whom to ask. The signature is checked afterwards. */
function signersAccount(token: string, keyring: Keyring): string | undefined {
  const url = Buffer.from(token.slice(TOKEN_PREFIX.length), 'base64url').toString();
  const query = URL.parse(url)?.searchParams;
  const [accessKeyId = ''] = (query?.get('X-Amz-Credential') ?? '').split('/');
  try {
    const sessionToken = query?.get('X-Amz-Security-Token') ?? undefined;
    return keyring.lookUp(accessKeyId, sessionToken, 0).caller.principal.account;
  } catch (error) {
    if (error instanceof AwsError) return undefined;
    throw error;
  }
}
