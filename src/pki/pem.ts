import { X509Certificate } from 'node:crypto';
import { IamKubeError } from '../verdict/error.js';

export interface PemBlock {
  /** Such as `CERTIFICATE`. */
  readonly label: string;
  /** The block with its BEGIN and END lines. */
  readonly pem: string;
  readonly line: number;
}

/** Splits a PEM file. Text between blocks is ignored; a block that is cut short is an error. */
export function pemBlocks(text: string, source: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim());
  let open: { label: string; index: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const label = /^-----BEGIN ([A-Z0-9 ]+)-----$/.exec(line)?.[1];
    if (label && open) break;
    if (label) open = { label, index };
    if (open && line === `-----END ${open.label}-----`) {
      const body = lines.slice(open.index, index + 1).filter(Boolean);
      blocks.push({ label: open.label, pem: `${body.join('\n')}\n`, line: open.index + 1 });
      open = undefined;
    }
  }
  if (!open) return blocks;
  const fault = `the ${open.label} block has no END line`;
  throw new IamKubeError('file-invalid', `${source}:${open.index + 1}: ${fault}`);
}

/** Reads a bundle of one or more certificates. */
export function parseCertificates(text: string, source: string): X509Certificate[] {
  const blocks = pemBlocks(text, source).filter(({ label }) => label === 'CERTIFICATE');
  if (blocks.length === 0) {
    throw new IamKubeError('file-invalid', `${source}: holds no PEM certificate`);
  }
  return blocks.map(({ pem, line }) => {
    try {
      return new X509Certificate(pem);
    } catch (cause) {
      const message = `${source}:${line}: the certificate is malformed`;
      throw new IamKubeError('file-invalid', message, { cause });
    }
  });
}

/**
 * Never give Node DER as it is. It first looks for PEM anywhere in the bytes, so a certificate that
 * quotes another, in an extension say, would be read as that other one.
 */
export function certificateFromDer(der: Buffer): X509Certificate {
  const body = der.toString('base64');
  return new X509Certificate(`-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`);
}
