// The signature algorithms of RFC 7518 that kube-apiserver supports. Each is tied to one kind of
// key, so that a token cannot have a key read as something it is not. Node's `verify` is called
// directly: jose's second parse and its trip through WebCrypto make a new token 40% dearer.
import { constants, type KeyObject, type SigningOptions, verify } from 'node:crypto';

const MIN_RSA_BITS = 2048;

interface Algorithm {
  readonly digest: string;
  readonly options: SigningOptions;
  fits(key: KeyObject): boolean;
}

function rsa(digest: string, padding: number): Algorithm {
  return {
    digest,
    options: { padding, saltLength: constants.RSA_PSS_SALTLEN_DIGEST },
    fits: ({ asymmetricKeyType, asymmetricKeyDetails }) =>
      asymmetricKeyType === 'rsa' && (asymmetricKeyDetails?.modulusLength ?? 0) >= MIN_RSA_BITS,
  };
}

function ecdsa(digest: string, curve: string): Algorithm {
  return {
    digest,
    options: { dsaEncoding: 'ieee-p1363' },
    fits: (key) => key.asymmetricKeyDetails?.namedCurve === curve,
  };
}

const BY_NAME: ReadonlyMap<string, Algorithm> = new Map([
  ['RS256', rsa('sha256', constants.RSA_PKCS1_PADDING)],
  ['RS384', rsa('sha384', constants.RSA_PKCS1_PADDING)],
  ['RS512', rsa('sha512', constants.RSA_PKCS1_PADDING)],
  ['PS256', rsa('sha256', constants.RSA_PKCS1_PSS_PADDING)],
  ['PS384', rsa('sha384', constants.RSA_PKCS1_PSS_PADDING)],
  ['PS512', rsa('sha512', constants.RSA_PKCS1_PSS_PADDING)],
  ['ES256', ecdsa('sha256', 'prime256v1')],
  ['ES384', ecdsa('sha384', 'secp384r1')],
  ['ES512', ecdsa('sha512', 'secp521r1')],
]);

export const ALGORITHMS: readonly string[] = [...BY_NAME.keys()];

/** Runs in the thread pool, so that a stream of forgeries does not hold other requests up. */
export async function isSignedBy(
  key: KeyObject,
  name: string,
  data: Buffer,
  signature: Buffer,
): Promise<boolean> {
  const algorithm = BY_NAME.get(name);
  if (!algorithm?.fits(key)) return false;
  return new Promise<boolean>((resolve) => {
    const done = (error: Error | null, isGood: boolean): void => resolve(!error && isGood);
    verify(algorithm.digest, data, { key, ...algorithm.options }, signature, done);
    // A signature of the wrong length for its curve throws at once.
  }).catch(() => false);
}
