// A fingerprint covers the signature, which the holder of a certificate can rewrite without a key:
// ECDSA's (r, s) verifies as (r, n - s) too, and OpenSSL takes RSA-PSS without its leading zeros.
// Such a twin has another fingerprint, so a certificate is looked up in every form.
import { createHash, generateKeyPairSync, type KeyObject, type X509Certificate } from 'node:crypto';
import {
  contentOf,
  type Element,
  elementsOf,
  encode,
  encodeInteger,
  hexOf,
  membersOf,
  TAG,
} from '../../pki/der.js';

const known = new WeakMap<X509Certificate, string[]>();
const orders = new Map<string, bigint>();

/** The SHA-256 fingerprints, in lower-case hex, of every form that a certificate can take. */
export function fingerprintsOf(
  certificate: X509Certificate,
  issuer: X509Certificate | undefined,
): string[] {
  let fingerprints = known.get(certificate);
  if (!fingerprints) {
    // Without its issuer it is trusted outright, byte for byte, and has no twin that would pass.
    const twins = issuer ? twinsOf(certificate.raw, issuer.publicKey) : [];
    const forms = [certificate.raw, ...twins];
    fingerprints = forms.map((der) => createHash('sha256').update(der).digest('hex'));
    known.set(certificate, fingerprints);
  }
  return fingerprints;
}

export function twinsOf(der: Buffer, issuerKey: KeyObject): Buffer[] {
  const { namedCurve, modulusLength } = issuerKey.asymmetricKeyDetails ?? {};
  const [certificate] = elementsOf(der);
  const fields = [...membersOf(certificate)];
  const signature = contentOf(fields.pop(), TAG.bits).subarray(1);
  const rest = fields.map(({ whole }) => whole);
  const signedWith = (other: Buffer): Buffer =>
    encode(TAG.sequence, ...rest, encode(TAG.bits, Buffer.alloc(1), other));

  if (namedCurve) return [signedWith(mirrored(signature, namedCurve))];
  return modulusLength ? repadded(signature, Math.ceil(modulusLength / 8)).map(signedWith) : [];
}

function mirrored(signature: Buffer, curve: string): Buffer {
  const [r, s] = membersOf(elementsOf(signature).next().value);
  const pair = [integerOf(r), orderOf(curve) - integerOf(s)];
  return encode(TAG.sequence, ...pair.map(encodeInteger));
}

/** The same number, with each other count of leading zeros that fits the key. */
function repadded(signature: Buffer, keyBytes: number): Buffer[] {
  const digits = signature.subarray(signature.findIndex((byte) => byte !== 0));
  const forms = Array.from({ length: keyBytes - digits.length + 1 }, (_, zeros) =>
    Buffer.concat([Buffer.alloc(zeros), digits]),
  );
  return forms.filter(({ length }) => length !== signature.length);
}

/** Node tells a curve's order only inside a key with explicit parameters (RFC 3279, 2.3.5). */
function orderOf(namedCurve: string): bigint {
  let order = orders.get(namedCurve);
  if (!order) {
    const { publicKey } = generateKeyPairSync('ec', { namedCurve, paramEncoding: 'explicit' });
    const [key] = elementsOf(publicKey.export({ type: 'spki', format: 'der' }));
    const [, parameters] = membersOf(membersOf(key).next().value);
    order = integerOf([...membersOf(parameters)][4]);
    orders.set(namedCurve, order);
  }
  return order;
}

function integerOf(element: Element | undefined): bigint {
  return BigInt(`0x${hexOf(element, TAG.integer)}`);
}
