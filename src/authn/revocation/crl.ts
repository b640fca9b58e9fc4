// Trust: a CRL counts only once its signature verifies under a CA that the caller trusts. Nothing
// is fetched: the distribution points that certificates name are ignored.
import { constants, verify, type X509Certificate } from 'node:crypto';
import { promisify } from 'node:util';
import { contentOf, type Element, elementsOf, hexOf, membersOf, TAG } from '../../pki/der.js';
import { fieldsOf, withoutVersion } from '../../pki/fields.js';
import { CutoffTable } from './cutoff-table.js';
import { pacer } from './pace.js';

export interface Crl {
  readonly signer: X509Certificate;
  readonly thisUpdateMs: number;
  readonly nextUpdateMs: number;
  /** Keyed by `serialKey`. */
  readonly serials: CutoffTable;
}

/** The digest for each signature algorithm, by the hex of its OID. SHA-1 is left out, as in Go. */
const DIGESTS = new Map<string, string | null>([
  ['2a864886f70d01010b', 'sha256'], // RSA
  ['2a864886f70d01010c', 'sha384'],
  ['2a864886f70d01010d', 'sha512'],
  ['2a8648ce3d040302', 'sha256'], // ECDSA
  ['2a8648ce3d040303', 'sha384'],
  ['2a8648ce3d040304', 'sha512'],
  ['2b6570', null], // Ed25519
]);
const RSA_PSS = '2a864886f70d01010a';
/** RSA-PSS names its digest in its parameters. */
const PSS_DIGESTS = [
  ['608648016503040201', 'sha256'],
  ['608648016503040202', 'sha384'],
  ['608648016503040203', 'sha512'],
] as const;
/** It only narrows what a CRL covers, and we never take absence from a CRL as proof. */
const ISSUING_DISTRIBUTION_POINT = '551d1c';

const OID = 0x06;
const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;
/** A tag and length, a serial number and a date. */
const MIN_ENTRY_BYTES = 20;
const ENTRIES_PER_PAUSE = 1024;

/** Reads a CertificateList (RFC 5280, section 5.1) that one of `authorities` has signed. */
export async function parseCrl(der: Buffer, authorities: readonly X509Certificate[]): Promise<Crl> {
  const [list] = elementsOf(der);
  if (list && list.end < der.length) throw new Error('more follows its DER; join CRLs only as PEM');
  const [signed, algorithm, signature] = membersOf(list);
  if (!signed) throw new Error('unexpected DER structure');
  const [, issuer, thisUpdate, ...optional] = withoutVersion(signed, TAG.integer);

  const named = authorities.filter(
    (it) => issuer && fieldsOf(it).subject?.whole.equals(issuer.whole),
  );
  const signer = await findSigner(named, signed, algorithm, signature);
  const nextUpdate = optional.find(({ tag }) => tag === UTC_TIME || tag === GENERALIZED_TIME);
  const entries = optional.find(({ tag }) => tag === TAG.sequence);
  const extensions = optional.find(({ tag }) => tag === TAG.explicit0);
  if (extensions) refuseCritical(elementsOf(extensions.content).next().value);

  const serials = new CutoffTable((entries?.content.length ?? 0) / MIN_ENTRY_BYTES);
  const pause = pacer();
  let count = 0;
  for (const entry of entries ? membersOf(entries) : []) {
    const [serial, , entryExtensions] = membersOf(entry);
    if (entry.end - entry.start < MIN_ENTRY_BYTES) throw new Error('unexpected DER structure');
    if (entryExtensions) refuseCritical(entryExtensions);
    serials.add(hexOf(serial, TAG.integer), Number.POSITIVE_INFINITY);
    if (++count % ENTRIES_PER_PAUSE === 0) await pause();
  }
  const nextUpdateMs = nextUpdate ? timeOf(nextUpdate) : Number.POSITIVE_INFINITY;
  return { signer, thisUpdateMs: timeOf(thisUpdate), nextUpdateMs, serials };
}

/** The serial number as it is encoded, since Node's text form drops padding and adds signs. */
export function serialKey(certificate: X509Certificate): string {
  return hexOf(fieldsOf(certificate).serial, TAG.integer);
}

async function findSigner(
  candidates: readonly X509Certificate[],
  signed: Element,
  algorithm: Element | undefined,
  signature: Element | undefined,
): Promise<X509Certificate> {
  const [id, parameters] = membersOf(algorithm);
  const oid = hexOf(id, OID);
  const pss = oid === RSA_PSS;
  const digest = pss
    ? PSS_DIGESTS.find(([hash]) => parameters?.content.includes(hash, 0, 'hex'))?.[1]
    : DIGESTS.get(oid);
  if (digest === undefined) throw new Error('its signature algorithm is weak or unknown');
  if (candidates.length === 0) {
    throw new Error('its issuer is not a client CA; put an intermediate CA in the file of its CRL');
  }

  const padded = contentOf(signature, TAG.bits);
  if (padded[0] !== 0) throw new Error('its signature is not whole bytes');
  const bits = padded.subarray(1);
  const padding = pss ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  for (const candidate of candidates) {
    const key = { key: candidate.publicKey, padding };
    if (await promisify(verify)(digest, signed.whole, key, bits).catch(() => false)) {
      return candidate;
    }
  }
  throw new Error('its signature does not verify');
}

/** Critical extensions mark delta and indirect CRLs, whose entries mean something else. */
function refuseCritical(extensions: Element | undefined): void {
  for (const extension of membersOf(extensions)) {
    const [id, critical] = membersOf(extension);
    if (critical?.tag !== TAG.boolean || critical.content[0] === 0) continue;
    if (hexOf(id, OID) === ISSUING_DISTRIBUTION_POINT) continue;
    throw new Error('it has an unknown critical extension; delta and indirect CRLs do not work');
  }
}

function timeOf(element: Element | undefined): number {
  const text = element?.content.toString('latin1') ?? '';
  const century = element?.tag !== UTC_TIME ? '' : text < '50' ? '20' : '19';
  const parts = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z$/.exec(century + text);
  const time = Date.parse(`${parts?.slice(1, 4).join('-')}T${parts?.slice(4).join(':')}Z`);
  if (Number.isNaN(time)) throw new Error('it has a malformed date');
  return time;
}
