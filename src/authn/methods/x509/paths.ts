// Trust: the configured CAs, and nothing that the client sends until a signature leads to one of
// them. The rules are those of Go's crypto/x509, which kube-apiserver uses. Where this code cannot
// honour a constraint that a CA has set, it refuses the chain.
import type { X509Certificate } from 'node:crypto';
import { quote } from '../../../core/quote.js';
import { CURVE_ORDERS } from '../../../pki/curves.js';
import { fieldsOf } from '../../../pki/fields.js';
import { x509 } from '../../../pki/x509.js';
import {
  breachOf,
  type GeneralName,
  parseAltNames,
  parseNameConstraints,
} from './name-constraints.js';

/** Crafted intermediates that sign one another could otherwise make the search explode. */
const MAX_SIGNATURE_CHECKS = 32;

const MIN_RSA_BITS = 1024;
const CLIENT_USAGES = ['1.3.6.1.5.5.7.3.2', '2.5.29.37.0'];
const ALT_NAMES = '2.5.29.17';
const NAME_CONSTRAINTS = '2.5.29.30';
const POLICY_CONSTRAINTS = '2.5.29.36';
/** These may be marked critical: they are checked here, or restrict nothing about a client. */
const UNDERSTOOD_EXTENSIONS = [
  '2.5.29.15', // key usage
  NAME_CONSTRAINTS,
  '2.5.29.19', // basic constraints
  '2.5.29.31', // CRL distribution points
  '2.5.29.32', // certificate policies
  '2.5.29.37', // extended key usage
];

/** From the client's certificate to a trusted one. */
export type CertificatePath = readonly X509Certificate[];

/** Every path whose signatures hold. The caller must still check `faultOf` and the dates. */
export function findPaths(
  leaf: X509Certificate,
  intermediates: readonly X509Certificate[],
  trusted: readonly X509Certificate[],
): CertificatePath[] {
  if (trusted.some(({ raw }) => raw.equals(leaf.raw))) return [[leaf]];
  let checks = 0;

  function extend(path: CertificatePath, last: X509Certificate): CertificatePath[] {
    const signed = (issuer: X509Certificate): boolean =>
      !path.some(({ raw }) => raw.equals(issuer.raw)) &&
      last.checkIssued(issuer) &&
      checks++ < MAX_SIGNATURE_CHECKS &&
      last.verify(issuer.publicKey);
    return [
      ...trusted.filter(signed).map((ca) => [...path, ca]),
      ...intermediates.filter(signed).flatMap((next) => extend([...path, next], next)),
    ];
  }
  return extend([leaf], leaf);
}

/**
 * A path ends at the first trusted CA, but a bundle often holds those above it too. They add no
 * trust, yet to revoke one of them must still revoke all below it.
 */
export function withAncestors(
  path: CertificatePath,
  trusted: readonly X509Certificate[],
): CertificatePath {
  const top = path.at(-1);
  if (!top || top.checkIssued(top)) return path;
  // Of the copies of a renewed CA, the one that lasts longest is the one in use.
  const [parent] = trusted
    .filter((ca) => !path.includes(ca) && top.checkIssued(ca) && top.verify(ca.publicKey))
    .sort((a, b) => Date.parse(b.validTo) - Date.parse(a.validTo));
  return parent ? withAncestors([...path, parent], trusted) : path;
}

/** Why a path is not good for a client at any time, or undefined if it is. */
export function faultOf(path: CertificatePath): string | undefined {
  let namesBelow: GeneralName[] = [];
  for (const [depth, certificate] of path.entries()) {
    const parsed = new x509.X509Certificate(certificate.raw);
    const altNames = parsed.getExtension(ALT_NAMES);
    const names = altNames ? parseAltNames(Buffer.from(altNames.value)) : [];
    const fault =
      extensionFault(parsed, names) ??
      constraintFault(parsed, namesBelow) ??
      faultAt(certificate, parsed, depth, depth === path.length - 1);
    if (fault) return `${labelOf(certificate)} ${fault}`;
    namesBelow = namesBelow.concat(names);
  }
  return undefined;
}

export function labelOf({ subject = '' }: X509Certificate): string {
  return `the certificate ${quote(subject.replaceAll('\n', ', '))}`;
}

function extensionFault(
  { extensions }: x509.X509Certificate,
  names: readonly GeneralName[],
): string | undefined {
  const seen = new Set<string>();
  for (const { type, critical } of extensions) {
    if (seen.has(type)) return `has the extension ${type} twice`;
    seen.add(type);
    if (type === POLICY_CONSTRAINTS)
      return 'has policy constraints, which iamkube does not evaluate';
    // Go does not count alternative names as understood unless it knows the kind of one.
    const isUnderstood =
      type === ALT_NAMES ? names.length > 0 : UNDERSTOOD_EXTENSIONS.includes(type);
    if (critical && !isUnderstood) return `has the unknown critical extension ${type}`;
  }
  return undefined;
}

function constraintFault(
  parsed: x509.X509Certificate,
  namesBelow: readonly GeneralName[],
): string | undefined {
  const extension = parsed.getExtension(NAME_CONSTRAINTS);
  if (!extension) return undefined;
  const constraints = parseNameConstraints(Buffer.from(extension.value));
  if (constraints) return breachOf(constraints, namesBelow);
  return 'has a name constraint that is malformed, or not for DNS names, IP addresses, emails or URIs';
}

function faultAt(
  certificate: X509Certificate,
  parsed: x509.X509Certificate,
  depth: number,
  trusted: boolean,
): string | undefined {
  // Node calls the extended key usages `keyUsage`. A CA's list binds all that it signs.
  const usages: string[] | undefined = certificate.keyUsage;
  if (usages && !usages.some((usage) => CLIENT_USAGES.includes(usage))) {
    return 'is not for client authentication';
  }
  if (!trusted && !hasStrongSignature(parsed)) return 'is signed with SHA-1 or another weak hash';
  const { asymmetricKeyType: keyType, asymmetricKeyDetails: key } = certificate.publicKey;
  if (keyType === 'ec' && !CURVE_ORDERS.has(key?.namedCurve ?? '')) {
    return 'has a key on a curve that Kubernetes does not accept';
  }
  const isRsa = keyType === 'rsa' && (key?.modulusLength ?? 0) >= MIN_RSA_BITS;
  if (!isRsa && keyType !== 'ec' && keyType !== 'ed25519') {
    return 'has a key of a type or size that Kubernetes does not accept';
  }
  if (depth === 0) return undefined;

  const constraints = parsed.getExtension(x509.BasicConstraintsExtension);
  // A version 1 certificate has no extensions, and can be a CA only by being trusted outright.
  const isCa = constraints?.ca ?? (trusted && fieldsOf(certificate).isVersion1);
  if (!isCa) return 'signed another but is not a CA';
  if (depth - 1 > (constraints?.pathLength ?? depth)) return 'allows no CA that far below it';
  return undefined;
}

function hasStrongSignature({ signatureAlgorithm }: x509.X509Certificate): boolean {
  const { name, hash } = signatureAlgorithm as { name: string; hash?: { name: string } };
  return name === 'Ed25519' || /^SHA-(256|384|512)$/.test(hash?.name ?? '');
}
