import type { X509Certificate } from 'node:crypto';
import { TAG } from '../../pki/der.js';
import { certificateFromDer } from '../../pki/pem.js';
import { IamKubeError, messageOf } from '../../verdict/error.js';
import { type Crl, parseCrl } from './crl.js';

export interface NamedBytes {
  readonly path: string;
  readonly bytes: Buffer;
}

/** CRLs, by `authorityKey` of the CA that signed them. */
export type CrlSet = ReadonlyMap<string, readonly Crl[]>;

interface Block {
  readonly label: string;
  readonly der: Buffer;
  readonly offset: number;
}

/** Reads one DER CRL, or PEM CRLs beside the intermediate CAs that signed them. */
export async function parseCrlFile(
  file: NamedBytes,
  caFile: NamedBytes,
  previous: CrlSet = new Map(),
): Promise<CrlSet> {
  const blocks = blocksOf(file);
  const authorities = certificatesIn(caFile, blocksOf(caFile));
  const offered = new Set(certificatesIn(file, blocks));
  // The array grows during the loop, so an intermediate may vouch for the next.
  for (const authority of authorities) {
    for (const candidate of offered) {
      if (!candidate.ca || !candidate.verify(authority.publicKey)) continue;
      authorities.push(candidate);
      offered.delete(candidate);
    }
  }

  const set = new Map<string, Crl[]>();
  for (const block of blocks.filter(({ label }) => label.endsWith('CRL'))) {
    const crl = await parseCrl(block.der, authorities).catch((cause: unknown) => {
      throw faultAt(file, block.offset, `cannot use this CRL: ${messageOf(cause)}`);
    });
    const key = authorityKey(crl.signer);
    set.set(key, [...(set.get(key) ?? []), crl]);
  }
  if (set.size === 0) throw faultAt(file, 0, 'holds no CRL in PEM or DER');
  for (const [key, crls] of set) {
    // An old CRL is still well signed, and would bring back what has been revoked since.
    if (latest(crls, 'thisUpdateMs') < latest(previous.get(key) ?? [], 'thisUpdateMs')) {
      throw faultAt(file, 0, 'holds a CRL that is older than the one in use');
    }
  }
  return set;
}

/** A CA is its name and key, which stay the same when its certificate is renewed. */
export function authorityKey({ subject, publicKey }: X509Certificate): string {
  return `${subject}\n${publicKey.export({ type: 'spki', format: 'pem' })}`;
}

export function latest(crls: readonly Crl[], field: 'thisUpdateMs' | 'nextUpdateMs'): number {
  return Math.max(...crls.map((crl) => crl[field]));
}

function certificatesIn(file: NamedBytes, blocks: readonly Block[]): X509Certificate[] {
  return blocks
    .filter(({ label }) => label === 'CERTIFICATE')
    .map(({ der, offset }) => {
      try {
        return certificateFromDer(der);
      } catch {
        throw faultAt(file, offset, 'this certificate is malformed');
      }
    });
}

/** Works on bytes, since splitting a large CRL into lines, as `pemBlocks` does, stalls the server. */
function blocksOf(file: NamedBytes): Block[] {
  const { bytes } = file;
  // In text, the character "0" is never followed by such a byte.
  const isDer = bytes[0] === TAG.sequence && (bytes[1] ?? 0) > 0x80;
  if (isDer) return [{ label: 'CRL', der: bytes, offset: 0 }];

  const blocks: Block[] = [];
  for (let offset = bytes.indexOf('-----BEGIN '); offset >= 0; ) {
    const opening = /^-----BEGIN ([A-Z0-9 ]+)-----/.exec(
      bytes.toString('latin1', offset, offset + 80),
    );
    const [line = '', label = ''] = opening ?? [];
    const next = bytes.indexOf('-----BEGIN ', offset + 1);
    const end = bytes.indexOf(`-----END ${label}-----`, offset);
    if (!opening || end < 0 || (next >= 0 && next < end)) {
      throw faultAt(file, offset, 'this PEM block has no end');
    }
    const der = Buffer.from(bytes.toString('latin1', offset + line.length, end), 'base64');
    blocks.push({ label, der, offset });
    offset = next;
  }
  return blocks;
}

function faultAt({ path, bytes }: NamedBytes, offset: number, fault: string): IamKubeError {
  const line = bytes.toString('latin1', 0, offset).split('\n').length;
  return new IamKubeError('file-invalid', `${path}:${line}: ${fault}`);
}
