// What the Secret that replicas share should hold next. Each serving certificate has a CA of its
// own, whose key is dropped after that one signature, so the Secret cannot vouch for anything else.
// A renewal takes two steps, so that no replica serves a certificate before it is trusted:
// `next` is staged and its CA published; later it becomes `current`. A CA stays until it expires.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { createCertificate, type KeyPair } from '../../pki/certificate.js';
import { intactCertificates } from '../../pki/pem.js';

export interface CertificateSet {
  readonly current: KeyPair;
  readonly next?: KeyPair;
  /** The CAs that kube-apiserver has to trust, in PEM. */
  readonly bundle: string;
}

export interface PlanOptions {
  hosts: readonly string[];
  lifetimeMs: number;
  now: number;
  /** Whether every API server has had time to learn the CA of `next`. */
  nextIsTrusted: boolean;
}

/** Returns `stored` itself when nothing is due. */
export async function planCertificates(
  stored: CertificateSet,
  options: PlanOptions,
): Promise<CertificateSet> {
  const { hosts, lifetimeMs, now } = options;
  const authorities = intactCertificates(stored.bundle).filter((ca) => expiryOf(ca) > now);
  const bundle = authorities.join('');
  const current = usable(stored.current, authorities, now);
  const next = stored.next && usable(stored.next, authorities, now);

  if (stored.next && covers(next, hosts) && (options.nextIsTrusted || !covers(current, hosts))) {
    return { current: stored.next, bundle };
  }
  if (!current || !covers(current, hosts)) {
    // Replicas that disagree on the names during a rollout must not undo each other's work.
    const { pair, ca } = await issue([...hosts, ...hostsOf(current)], options);
    return { current: pair, bundle: bundle + ca };
  }
  if (!next && expiryOf(current) - now < lifetimeMs / 3) {
    const { pair, ca } = await issue([...hosts, ...hostsOf(current)], options);
    return { current: stored.current, next: pair, bundle: bundle + ca };
  }
  return bundle === stored.bundle ? stored : { ...stored, bundle };
}

export function expiryOf(certificate: X509Certificate): number {
  return Date.parse(certificate.validTo);
}

async function issue(
  hosts: string[],
  { lifetimeMs, now }: PlanOptions,
): Promise<{ pair: KeyPair; ca: string }> {
  const commonName = 'iamkube webhook';
  const issuer = await createCertificate({
    commonName: `${commonName} CA ${now}`,
    isCa: true,
    lifetimeMs,
    now,
  });
  const pair = await createCertificate({
    commonName,
    hosts: [...new Set(hosts)],
    usages: ['serverAuth'],
    issuer,
    lifetimeMs,
    now,
  });
  return { pair, ca: new X509Certificate(issuer.cert).toString() };
}

function usable(
  { cert, key }: KeyPair,
  authorities: X509Certificate[],
  now: number,
): X509Certificate | undefined {
  try {
    const leaf = new X509Certificate(cert);
    const isTrusted = authorities.some((ca) => leaf.verify(ca.publicKey));
    return isTrusted && expiryOf(leaf) > now && leaf.checkPrivateKey(createPrivateKey(key))
      ? leaf
      : undefined;
  } catch {
    return undefined;
  }
}

function covers(leaf: X509Certificate | undefined, hosts: readonly string[]): boolean {
  return hosts.every((host) => (isIP(host) ? leaf?.checkIP(host) : leaf?.checkHost(host)));
}

function hostsOf(leaf: X509Certificate | undefined): string[] {
  return leaf?.subjectAltName?.match(/(?<=DNS:|IP Address:)[^,]+/g) ?? [];
}
