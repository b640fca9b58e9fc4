import { createPrivateKey, X509Certificate } from 'node:crypto';
import { rmSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { SourceState } from '../../config/follower.js';
import { decodeText, readBytes } from '../../config/read.js';
import type { FileContent, Sources } from '../../config/sources.js';
import { writeAtomic } from '../../config/write.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import type { KeyPair } from '../../pki/certificate.js';

export interface KeyPairFiles {
  certFile: string;
  keyFile: string;
}

/** Throws `tls-invalid` unless the files hold a certificate and its key. */
export function readKeyPair({ certFile, keyFile }: KeyPairFiles): KeyPair {
  return parse([certFile, keyFile].map((path) => ({ path, bytes: readBytes(path) })));
}

/** Writes both files or neither, since half of a pair would stop every later start. */
export function writeKeyPair({ certFile, keyFile }: KeyPairFiles, { cert, key }: KeyPair): void {
  writeAtomic(keyFile, key, { mode: 0o600 });
  try {
    writeAtomic(certFile, cert);
  } catch (error) {
    rmSync(keyFile);
    throw error;
  }
}

/** A serving certificate grants nothing, so the last good pair stays while its files are broken. */
export function followKeyPair(
  { certFile, keyFile }: KeyPairFiles,
  sources: Sources,
  onChange: (pair: KeyPair) => void,
): SourceState & { readonly current: KeyPair } {
  const rules = { parse, whileBroken: (current: KeyPair) => current, onChange };
  return sources.followFiles('serving-certificate', [certFile, keyFile], rules);
}

function parse(files: readonly FileContent[]): KeyPair {
  try {
    const [cert, key] = files.map(({ bytes }) => decodeText(bytes));
    if (!cert || !key) throw new Error('a file is empty');
    createSecureContext({ cert, key });
    // OpenSSL takes a key of another type without a word, and then fails every handshake.
    const matches = new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
    if (!matches) throw new Error('the key belongs to another certificate');
    return { cert, key };
  } catch (cause) {
    const paths = files.map(({ path }) => path).join(' and ');
    const message = `${paths} are not a PEM certificate and its key: ${messageOf(cause)}`;
    throw new IamKubeError('tls-invalid', message, { cause });
  }
}
