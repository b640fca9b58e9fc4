// hash.ts on Bun's own hasher, as loading node:crypto there takes a third of a whole run.
import type * as portable from './hash.js';

interface Hasher {
  update(data: string | Buffer): Hasher;
  digest(): Buffer;
  digest(encoding: 'hex'): string;
}

declare const Bun: { CryptoHasher: new (algorithm: string, hmacKey?: Buffer) => Hasher };

export const hexDigest: typeof portable.hexDigest = (data, algorithm = 'sha256') =>
  new Bun.CryptoHasher(algorithm).update(data).digest('hex');

export const hmac: typeof portable.hmac = (key, text) =>
  new Bun.CryptoHasher('sha256', key).update(text).digest();
