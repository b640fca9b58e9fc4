// Trust: an issuer is believed because of its TLS certificate, so every URL here must be https.
// What it sends is still checked for size and shape.
import { createPublicKey } from 'node:crypto';
import { IamKubeError, messageOf } from '../core/error.js';
import { isJsonObject, type JsonObject, parseJsonObject } from '../core/json.js';
import { printable, quote } from '../core/quote.js';
import type { SigningKey } from './signing-keys.js';

/** A token with no `kid` is tried against every key, so their number bounds its cost. */
const MAX_KEYS = 100;

/** Gets a URL. `httpsGetter` in http/client/get.ts makes one. */
export type Get = (url: URL) => Promise<{ status: number; body: Buffer }>;

/** Finds an issuer's keys by OIDC discovery. Throws `issuer-unreachable` or `issuer-invalid`. */
export async function fetchIssuerKeys(
  issuer: string,
  get: Get,
  discoveryUrl = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`,
): Promise<SigningKey[]> {
  const url = httpsUrl(discoveryUrl, 'the discovery URL');
  const document = await getObject(url, get);
  if (document.issuer !== issuer) {
    const fault = `names the issuer ${quote(String(document.issuer))}, not ${quote(issuer)}`;
    throw new IamKubeError('issuer-invalid', `${url.href} ${fault}`);
  }
  const jwksUri = httpsUrl(document.jwks_uri, `the jwks_uri of ${url.href}`);
  return parseJwks(await getObject(jwksUri, get), jwksUri.href);
}

/** The keys of a set that can verify signatures. RFC 7517 asks that others be ignored. */
export function parseJwks({ keys }: JsonObject, source: string): SigningKey[] {
  if (!Array.isArray(keys)) throw new IamKubeError('issuer-invalid', `${source} has no "keys"`);
  if (keys.length > MAX_KEYS) {
    throw new IamKubeError('issuer-invalid', `${source} has over ${MAX_KEYS} keys`);
  }
  return keys.filter(isJsonObject).flatMap((jwk) => {
    if (jwk.use === 'enc') return [];
    if (Array.isArray(jwk.key_ops) && !jwk.key_ops.includes('verify')) return [];
    try {
      const key = createPublicKey({ key: jwk, format: 'jwk' });
      return [{ kid: typeof jwk.kid === 'string' ? jwk.kid : undefined, key }];
    } catch {
      return [];
    }
  });
}

function httpsUrl(text: unknown, what: string): URL {
  const url = typeof text === 'string' ? URL.parse(text) : null;
  if (url?.protocol === 'https:') return url;
  throw new IamKubeError('issuer-invalid', `${what} is not an https URL`);
}

async function getObject(url: URL, get: Get): Promise<JsonObject> {
  const { status, body } = await get(url).catch((cause: unknown) => {
    const message = `cannot get ${url.href}: ${printable(messageOf(cause))}`;
    throw new IamKubeError('issuer-unreachable', message, { cause });
  });
  if (status !== 200) {
    const message = `${url.href} answered ${status}`;
    throw new IamKubeError('issuer-unreachable', message, { details: { status } });
  }
  const value = parseJsonObject(body.toString());
  if (!value) throw new IamKubeError('issuer-invalid', `${url.href} is not a JSON object`);
  return value;
}
