import { X509Certificate } from 'node:crypto';
import type { FileContent } from '../config/sources.js';
import { IamKubeError } from '../core/error.js';

const BEGIN = '-----BEGIN ';
/** How far to look for the start and the end of a BEGIN or END line. */
const MAX_LINE_BYTES = 256;
const MAX_BLOCKS = 10_000;
/** How many skipped blocks of one file are reported. */
const MAX_REPORTED = 10;
/** For every block but a CRL. */
const MAX_BLOCK_BYTES = 1024 * 1024;

export interface PemBlock {
  /** Such as `CERTIFICATE`. */
  readonly label: string;
  /** The offsets of its first dash, and of what follows its last. */
  readonly start: number;
  readonly end: number;
  /** What lies between its BEGIN and END lines. */
  readonly body: Buffer;
  /** False if it has no END line. Its body is then empty. */
  readonly isClosed: boolean;
  /** Why Go's encoding/pem passes over it, so that Kubernetes trusts nothing in it. */
  readonly flaw: string | undefined;
}

/**
 * Splits a PEM file. Text between blocks is ignored, and so is a block that is commented out. It
 * works on bytes, since a CRL can have a million lines.
 */
export function pemBlocks(file: FileContent): PemBlock[] {
  const { bytes } = file;
  const blocks: PemBlock[] = [];
  for (let next = bytes.indexOf(BEGIN), count = 1; next >= 0; count++) {
    const start = next;
    if (count > MAX_BLOCKS) {
      throw faultAt(file, start, `has over ${MAX_BLOCKS} PEM blocks`, 'file-too-large');
    }
    next = bytes.indexOf(BEGIN, start + 1);
    const line = bytes.toString('latin1', start, start + MAX_LINE_BYTES);
    const [opening, label] = /^-----BEGIN ([A-Z0-9 ]+)-----/.exec(line) ?? [];
    if (!opening || !label || !beginsLine(bytes, blocks.at(-1)?.end ?? 0, start)) continue;

    const closing = `-----END ${label}-----`;
    const rest = bytes.subarray(start + opening.length, next < 0 ? undefined : next);
    const length = rest.indexOf(closing);
    if (length > MAX_BLOCK_BYTES && !label.endsWith('CRL')) {
      throw faultAt(file, start, `the ${label} block is over 1 MiB`, 'file-too-large');
    }
    const isClosed = length >= 0;
    const body = rest.subarray(0, isClosed ? length : 0);
    const end = start + opening.length + (isClosed ? length + closing.length : 0);
    const flaw = isClosed ? flawOf(bytes, { label, start, end, body }) : 'has no END line';
    blocks.push({ label, start, end, body, isClosed, flaw: flaw && `the ${label} block ${flaw}` });
  }
  return blocks;
}

/** The rules of Go's `pem.Decode`, but that a BOM may stand before any block. */
function flawOf(
  bytes: Buffer,
  { label, start, end, body }: Pick<PemBlock, 'label' | 'start' | 'end' | 'body'>,
): string | undefined {
  // Kubernetes reads no CRLs.
  if (label.endsWith('CRL')) return undefined;
  const before = bytes.toString('utf8', Math.max(start - 4, 0), start);
  const after = bytes.toString('latin1', end, end + MAX_LINE_BYTES);
  const text = body.toString('latin1');
  const hasOwnLines =
    /(^|\n)\ufeff?$/.test(before) &&
    /^[ \t]*\r?\n/.test(text) &&
    text.endsWith('\n') &&
    /^[ \t]*(\r?\n|$)/.test(after);
  if (!hasOwnLines) return 'needs BEGIN and END on lines of their own: no indent, and LF or CRLF';
  const base64 = text.replace(/[ \t\r\n]/g, '');
  const isBase64 = /^[A-Za-z0-9+/]*={0,2}$/.test(base64) && base64.length % 4 === 0;
  return isBase64 ? undefined : 'holds something other than base64';
}

/** Whether only blanks lie before `offset` on its line, or since the block that ended at `from`. */
function beginsLine(bytes: Buffer, from: number, offset: number): boolean {
  const start = Math.max(from, offset - MAX_LINE_BYTES);
  const lead = bytes.toString('utf8', start, offset);
  return /[\r\n]\s*$/.test(start === from ? `\n${lead}` : lead);
}

/** The block as OpenSSL takes it, with no stray white space. */
export function textOf({ label, body }: PemBlock): string {
  const base64 = body.toString('latin1').replace(/\s/g, '');
  return `-----BEGIN ${label}-----\n${base64}\n-----END ${label}-----\n`;
}

/** An error that names the line at `offset`. */
export function faultAt(
  { path, bytes }: FileContent,
  offset: number,
  fault: string,
  code: 'file-invalid' | 'file-too-large' = 'file-invalid',
): IamKubeError {
  const before = bytes.subarray(0, offset);
  let line = 1;
  for (let at = before.indexOf(0x0a); at >= 0; at = before.indexOf(0x0a, at + 1)) line++;
  return new IamKubeError(code, `${path}:${line}: ${fault}`);
}

/** Told of a block that Kubernetes would skip. Without such a listener, that block is an error. */
export type OnSkipped = (fault: string) => void;

/** The blocks with a wanted label that Kubernetes would read. Throws if there is none. */
export function usableBlocks(
  file: FileContent,
  wanted: { label: RegExp; noun: string; flawOf?(block: PemBlock): string | undefined },
  onSkipped?: OnSkipped,
): PemBlock[] {
  const blocks = pemBlocks(file)
    .filter(({ label }) => wanted.label.test(label))
    .map((block) => ({ ...block, flaw: block.flaw ?? wanted.flawOf?.(block) }));
  const usable = blocks.filter(({ flaw }) => !flaw);
  for (const { start, flaw } of blocks.filter(({ flaw }) => flaw).slice(0, MAX_REPORTED)) {
    const fault = faultAt(file, start, `${flaw}`);
    if (usable.length === 0 || !onSkipped) throw fault;
    onSkipped(fault.message);
  }
  if (usable.length > 0) return usable;
  throw new IamKubeError('file-invalid', `${file.path}: holds no PEM ${wanted.noun}`);
}

/** Reads a bundle of one or more certificates, as client-go does. */
export function parseCertificates(
  text: string,
  path: string,
  onSkipped?: OnSkipped,
): X509Certificate[] {
  const file = { path, bytes: Buffer.from(text) };
  const wanted = { label: /^CERTIFICATE$/, noun: 'certificate' };
  return usableBlocks(file, wanted, onSkipped).map((block) => {
    const certificate = certificateOf(block);
    if (!certificate) throw faultAt(file, block.start, 'the certificate is malformed');
    return certificate;
  });
}

/** Those of `certificates` that a broken bundle still holds. */
export function retainCertificates(
  certificates: readonly X509Certificate[],
  text: string,
): X509Certificate[] {
  const named = new Set(intactCertificates(text).map(({ fingerprint256 }) => fingerprint256));
  return certificates.filter(({ fingerprint256 }) => named.has(fingerprint256));
}

/** The certificates that Kubernetes would read in `text`, whatever is wrong with the rest of it. */
export function intactCertificates(text: string): X509Certificate[] {
  return intactBlocks(text).flatMap((block) => certificateOf(block) ?? []);
}

export function intactBlocks(text: string): PemBlock[] {
  return pemBlocks({ path: '', bytes: Buffer.from(text) }).filter(({ flaw }) => !flaw);
}

/** Undefined unless the block is a well-formed certificate. */
export function certificateOf(block: PemBlock): X509Certificate | undefined {
  try {
    return block.label === 'CERTIFICATE' ? new X509Certificate(textOf(block)) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Never give Node DER as it is. It first looks for PEM anywhere in the bytes, so a certificate that
 * quotes another, in an extension say, would be read as that other one.
 */
export function certificateFromDer(der: Buffer): X509Certificate {
  const body = der.toString('base64');
  return new X509Certificate(`-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`);
}
