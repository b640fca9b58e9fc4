import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { parseJwks } from './issuer.js';

const jwk = generateKeyPairSync('ec', { namedCurve: 'P-256' }).publicKey.export({ format: 'jwk' });

test.each([
  [{}, 1],
  [{ use: 'sig', key_ops: ['verify'] }, 1],
  [{ use: 'enc' }, 0],
  [{ key_ops: ['encrypt', 'wrapKey'] }, 0],
  [{ kty: 'oct', k: 'c2VjcmV0' }, 0],
  [{ y: jwk.x }, 0],
])('a key with %j gives %i signing keys', (fields, count) => {
  expect(parseJwks({ keys: [{ ...jwk, ...fields }] }, 'the set')).toHaveLength(count);
});
