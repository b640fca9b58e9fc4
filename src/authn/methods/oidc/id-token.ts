// Trust: an issuer's keys come only from the address that the operator configured, or from
// where that redirects, over TLS that the same CAs have verified.

import { denied, type Refusal } from '../../../core/verdict.js';
import { httpsGetter } from '../../../http/client/get.js';
import { fetchIssuerKeys } from '../../../pki/issuer.js';
import { followingRedirects } from '../../../pki/redirects.js';
import { type Jwt, stringsOf } from '../../jwt/parse.js';
import { RemoteKeys } from '../../jwt/remote-keys.js';
import { type KeySource, verifySignature } from '../../jwt/signature.js';
import { checkIdTokenTimes } from '../../jwt/times.js';
import type { Runtime } from '../../runtime.js';
import { checkAudiences } from '../../wrappers/audiences.js';
import type { IssuerAddress, IssuerRules } from './rules.js';

/** Discovery is repeated with each fetch, so that an issuer may move its keys. */
export function issuerKeys({ url, discoveryUrl, ca }: IssuerAddress, runtime: Runtime): RemoteKeys {
  const get = followingRedirects(httpsGetter({ env: runtime.env, tls: { ca } }));
  return new RemoteKeys(url, () => fetchIssuerKeys(url, get, discoveryUrl), runtime);
}

/** Checks the signature, audience and times. Resolves to undefined only if all are good. */
export async function verifyIdToken(
  jwt: Jwt,
  keys: KeySource,
  rules: IssuerRules,
  { now, clockSkewMs }: Runtime,
): Promise<Refusal | undefined> {
  const refusal = await verifySignature(jwt, keys, rules.algorithms);
  if (refusal) return refusal;

  const { aud, sub } = jwt.claims;
  const stated = stringsOf(aud);
  if (!stated || typeof (sub ?? '') !== 'string') {
    return denied('jwt-malformed', 'aud or sub is of the wrong type');
  }
  const audiences = checkAudiences(stated, rules.audiences);
  if ('kind' in audiences) return audiences;
  return checkIdTokenTimes(jwt.claims, now(), clockSkewMs);
}
