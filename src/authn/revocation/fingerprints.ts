// If (r, s) is a valid ECDSA signature then so is (r, n - s). Whoever holds a certificate from an
// EC CA can therefore make a twin, which verifies just as well and has another fingerprint.
import { createHash, type X509Certificate } from 'node:crypto';
import { contentOf, elementsOf, encode, encodeInteger, membersOf, TAG } from './der.js';

/** The order n of each curve that Kubernetes accepts, from FIPS 186-4, appendix D. */
const CURVE_ORDERS: Readonly<Record<string, bigint>> = {
  secp224r1: 0xffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3dn,
  prime256v1: 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n,
  secp384r1:
    0xffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973n,
  secp521r1:
    0x1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffa51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409n,
};

const known = new WeakMap<X509Certificate, string[]>();

/** The SHA-256 fingerprints, in lower-case hex, of every form that a certificate can take. */
export function fingerprintsOf(
  certificate: X509Certificate,
  issuer: X509Certificate | undefined,
): string[] {
  let fingerprints = known.get(certificate);
  if (!fingerprints) {
    const curve = issuer?.publicKey.asymmetricKeyDetails?.namedCurve;
    const twin = curve && twinOf(certificate.raw, curve);
    const forms = twin ? [certificate.raw, twin] : [certificate.raw];
    fingerprints = forms.map((der) => createHash('sha256').update(der).digest('hex'));
    // Without its issuer it is trusted outright, byte for byte, and has no twin that would pass.
    known.set(certificate, fingerprints);
  }
  return fingerprints;
}

export function twinOf(der: Buffer, curve: string): Buffer | undefined {
  const order = CURVE_ORDERS[curve];
  if (!order) return undefined;
  const [certificate] = elementsOf(der);
  const fields = [...membersOf(certificate)];
  const [signature] = elementsOf(contentOf(fields.pop(), TAG.bits).subarray(1));
  const [r, s] = membersOf(signature);
  const pair = encode(
    TAG.sequence,
    encode(TAG.integer, contentOf(r, TAG.integer)),
    encodeInteger(order - BigInt(`0x${contentOf(s, TAG.integer).toString('hex')}`)),
  );
  const signed = fields.map(({ whole }) => whole);
  return encode(TAG.sequence, ...signed, encode(TAG.bits, Buffer.alloc(1), pair));
}
