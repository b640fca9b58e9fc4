// Checks a token as STS does. Until its signature has been checked, the token only chooses among
// the account's providers: keys come from the provider's own URL, never from one in the token.
import { compactVerify, decodeJwt, decodeProtectedHeader } from 'jose';
import * as z from 'zod';
import { providerName, type WebIdentity } from '../../aws/trust-policy/web-identity.js';
import { messageOf } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { httpsGetter } from '../../http/client/get.js';
import { fetchIssuerKeys } from '../../pki/issuer.js';
import type { SigningKey } from '../../pki/signing-keys.js';
import type { Provider } from './account.js';
import { AwsError } from './protocol.js';

const ALGORITHMS = ['RS256', 'RS384', 'RS512', 'ES256', 'ES384', 'ES512'];
const LEEWAY_SECONDS = 300;

const oneOrMany = z.union([z.string().transform((one) => [one]), z.array(z.string())]);
const claimsSchema = z.object({
  iss: z.string(),
  sub: z.string().min(1),
  aud: oneOrMany,
  iat: z.number(),
  exp: z.number(),
  nbf: z.number().optional(),
  azp: z.string().optional(),
  amr: oneOrMany.optional(),
  email: z.string().optional(),
});
type Claims = z.output<typeof claimsSchema>;

export async function verifyWebIdentityToken(
  token: string,
  providers: readonly Provider[],
  nowMs: number,
): Promise<Omit<WebIdentity, 'providerArn'> & { issuer: string }> {
  const { kid, claims } = decode(token);
  const { iss, aud, azp } = claims;
  const provider = providers.find(
    ({ url }) => `https://${providerName(url)}` === iss || url === iss,
  );
  if (!provider) {
    throw invalid(`No OpenIDConnect provider found in your account for ${quote(iss).slice(1, -1)}`);
  }
  await checkSignature(token, kid, await keysOf(provider, iss));
  checkTimes(claims, Math.floor(nowMs / 1000));

  const audience = azp ?? (aud.length === 1 ? aud[0] : undefined);
  if (audience === undefined)
    throw invalid(
      'Token audience contains more than one audience while authorized party is not present',
    );
  if (!provider.clientIds.includes(audience)) throw invalid('Incorrect token audience');
  const { sub: subject, amr, email } = claims;
  const originalAudiences = azp === undefined ? [] : aud;
  return { issuer: iss, subject, audience, originalAudiences, amr, email };
}

function decode(token: string): { kid: unknown; claims: Claims } {
  let kid: unknown;
  let payload: unknown;
  try {
    ({ kid } = decodeProtectedHeader(token));
    payload = decodeJwt(token);
  } catch {
    throw invalid('The ID Token provided is not a valid JWT');
  }
  const { data: claims, error } = claimsSchema.safeParse(payload);
  if (!claims) throw invalid(`Missing or malformed claim: ${String(error.issues[0]?.path[0])}`);
  return { kid, claims };
}

/** Fetched for every call, so that a change of keys shows at once. STS caches them. */
async function keysOf(provider: Provider, issuer: string): Promise<SigningKey[]> {
  const get = httpsGetter({ env: {}, tls: { ca: provider.certificateAuthority } });
  try {
    return await fetchIssuerKeys(issuer, get);
  } catch (error) {
    const message = /certificate/i.test(messageOf(error))
      ? "OpenIDConnect provider's HTTPS certificate doesn't match configured thumbprint"
      : "Couldn't retrieve verification key from your identity provider";
    throw invalid(`${message} (${messageOf(error)})`);
  }
}

async function checkSignature(token: string, kid: unknown, keys: SigningKey[]): Promise<void> {
  const named = keys.filter((candidate) => candidate.kid !== undefined);
  const [match] =
    kid === undefined && named.length === 1 ? named : named.filter((it) => it.kid === kid);
  if (!match) {
    throw invalid(
      "Couldn't retrieve verification key from your identity provider (no key has the token's kid)",
    );
  }
  await compactVerify(token, match.key, { algorithms: ALGORITHMS }).catch(() => {
    throw invalid('The signature of the token is not valid');
  });
}

function checkTimes({ exp, iat, nbf = iat }: Claims, now: number): void {
  if (now >= exp + LEEWAY_SECONDS) {
    const message = `Token expired: current date/time ${now} must be before the expiration date/time ${exp}`;
    throw new AwsError(400, 'ExpiredTokenException', message);
  }
  if (Math.max(iat, nbf) > now + LEEWAY_SECONDS) throw invalid('The token is not yet valid');
}

function invalid(message: string): AwsError {
  return new AwsError(400, 'InvalidIdentityToken', message);
}
