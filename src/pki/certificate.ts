import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { x509 } from './x509.js';

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface CertificateOptions {
  commonName: string;
  /** Kubernetes reads these as the groups of a client. */
  organizations?: readonly string[];
  /** DNS names and IP addresses. */
  hosts?: readonly string[];
  usages?: readonly ('serverAuth' | 'clientAuth')[];
  isCa?: boolean;
  /** Default: P-256. */
  keyType?: keyof typeof ALGORITHMS;
  lifetimeMs: number;
  /** Default: the certificate signs itself. */
  issuer?: KeyPair;
  now?: number;
}

const ALGORITHMS = {
  'P-256': { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  'RSA-2048': {
    name: 'RSASSA-PKCS1-v1_5',
    hash: 'SHA-256',
    modulusLength: 2048,
    publicExponent: new Uint8Array([1, 0, 1]),
  },
};

/** A peer whose clock is a little behind must accept a certificate made just now. */
const BACKDATE_MS = 5 * 60_000;

/** Makes a new key and its certificate. The key is PKCS#8. */
export async function createCertificate(options: CertificateOptions): Promise<KeyPair> {
  const { hosts = [], usages = [], isCa = false, issuer, now = Date.now() } = options;
  const algorithm = ALGORITHMS[options.keyType ?? 'P-256'];
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const subject = new x509.Name([
    ...(options.organizations ?? []).map((name) => ({ O: [{ utf8String: name }] })),
    { CN: [{ utf8String: options.commonName }] },
  ]);

  const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  const keyUsage = digitalSignature | keyEncipherment | (isCa ? keyCertSign | cRLSign : 0);
  const extensions: x509.Extension[] = [
    new x509.BasicConstraintsExtension(isCa, undefined, true),
    new x509.KeyUsagesExtension(keyUsage, true),
    await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
  ];
  if (usages.length > 0) {
    const ids = usages.map((usage) => x509.ExtendedKeyUsage[usage]);
    extensions.push(new x509.ExtendedKeyUsageExtension(ids));
  }
  if (hosts.length > 0) {
    const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
    extensions.push(new x509.SubjectAlternativeNameExtension(names));
  }
  const issuerCert = issuer && new x509.X509Certificate(issuer.cert);
  if (issuerCert) {
    extensions.push(await x509.AuthorityKeyIdentifierExtension.create(issuerCert.publicKey));
  }

  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuerCert?.subjectName ?? subject,
    notBefore: new Date(now - BACKDATE_MS),
    notAfter: new Date(now + options.lifetimeMs),
    publicKey: keys.publicKey,
    signingKey: issuer ? await importSigningKey(issuer.key) : keys.privateKey,
    signingAlgorithm: { hash: 'SHA-256' },
    extensions,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { cert: `${certificate.toString('pem')}\n`, key: key.toString() };
}

/** Loads a key of one of the types that `createCertificate` makes. */
export function importSigningKey(pem: string): Promise<webcrypto.CryptoKey> {
  const key = createPrivateKey(pem);
  const algorithm = ALGORITHMS[key.asymmetricKeyType === 'rsa' ? 'RSA-2048' : 'P-256'];
  const der = key.export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign']);
}
