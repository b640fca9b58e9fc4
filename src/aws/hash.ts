// All the cryptography of signing and caching a token. The standalone build uses hash.bun.ts.
import { createHash, createHmac } from 'node:crypto';

export function hexDigest(data: string | Buffer, algorithm: 'sha256' | 'sha1' = 'sha256'): string {
  return createHash(algorithm).update(data).digest('hex');
}

export function hmac(key: Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}
