// A reviewer returns only a user. Revocation needs to know the credential, so that is read from the
// token, which the reviewer has just vouched for. Whatever spelling of a token it may tolerate, a
// revoked one must not get through by being unreadable here.
import { parseJsonObject } from '../../files/json.js';
import { TOKEN_PREFIX } from '../../token/format.js';
import { parseToken } from '../../token/parse.js';
import { type CredentialFacts, type Denied, denied, type UserInfo } from '../../verdict/verdict.js';
import { factsOf, parseJwt } from '../jwt/parse.js';

export function reviewedFacts(token: string, user: UserInfo): CredentialFacts | Denied {
  if (token.startsWith(TOKEN_PREFIX)) return awsFacts(token, user);
  // go-jose drops white space wherever it is. Node's base64 decoder takes some of it for digits.
  const unspaced = token.replace(/[\s\p{White_Space}]/gu, '');
  // Some libraries also take a JWT in the JSON form of a JWS, into which anyone can rewrite one.
  if (Object.keys(parseJsonObject(unspaced) ?? {}).some((key) => /^payload$/i.test(key))) {
    return denied('jwt-malformed', 'the token is not a plain, compact JWS');
  }
  const jwt = parseJwt(unspaced);
  return jwt ? factsOf(jwt) : {};
}

/** The ARN is not in the token. EKS and aws-iam-authenticator both report it in `extra`. */
function awsFacts(token: string, { extra }: UserInfo): CredentialFacts | Denied {
  const parsed = parseToken(token);
  if (parsed.kind === 'denied') return parsed;
  const { accessKeyId, issuedAtMs, expiresAtMs } = parsed;
  const arn = extra.arn?.[0] ?? '';
  const canonicalArn = extra.canonicalArn?.[0] ?? arn;
  return { aws: { accessKeyId, arn, canonicalArn }, issuedAtMs, expiresAtMs };
}
