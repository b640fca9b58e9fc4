// Trust: codes, refresh tokens and the client secret travel here. TLS is verified unless the user
// turned that off, and only the discovery document is followed through a redirect.
import type { CustomFetch } from 'openid-client';
import { readText } from '../config/read.js';
import { codeOf, IamKubeError, messageOf } from '../core/error.js';
import type { JsonObject } from '../core/json.js';
import { exchangeOnce } from '../http/client/get.js';
import type { ClientTls, Reply } from '../http/client/origin.js';
import { isCertificateFault } from '../http/client/tls-fault.js';
import { parseCertificates } from '../pki/pem.js';
import { followingRedirects } from '../pki/redirects.js';
import type { OidcSettings } from './settings.js';

const LIMITS = { timeoutMs: 10_000, maxReplyBytes: 1024 * 1024 };

/** A `fetch` for openid-client that goes through our HTTP client, with its proxy rules and limits. */
export function issuerFetch(settings: OidcSettings): CustomFetch {
  const options = { env: settings.env, tls: tlsOf(settings), connectTimeoutMs: LIMITS.timeoutMs };
  const get = followingRedirects((url, headers) =>
    exchangeOnce(url, options, { ...LIMITS, headers }),
  );

  return async (address, { method, headers: given, body }) => {
    const url = new URL(address);
    const headers = { ...given, 'user-agent': 'iamkube', ...settings.headers };
    try {
      return responseOf(
        await (method === 'GET'
          ? get(url, headers)
          : exchangeOnce(url, options, { ...LIMITS, method, headers, body: `${body}` })),
      );
    } catch (cause) {
      const hint = isCertificateFault(codeOf(cause) ?? '')
        ? '; pass its CA with --certificate-authority'
        : '';
      const message = `cannot reach ${url.origin}: ${messageOf(cause)}${hint}`;
      throw new IamKubeError('login-issuer-unreachable', message, { cause });
    }
  };
}

/** WWW-Authenticate is left out, since openid-client would report it in place of the OAuth error. */
function responseOf(reply: Omit<Reply, 'headers'> & { headers: JsonObject }): Response {
  const { status, headers, body } = reply;
  const kept = ['content-type', 'retry-after'].filter((name) => headers[name]);
  return new Response(body.length > 0 ? new Uint8Array(body) : null, {
    status,
    headers: Object.fromEntries(kept.map((name) => [name, `${headers[name]}`])),
  });
}

function tlsOf({ tls }: OidcSettings): ClientTls {
  const certificates = [
    ...tls.caFiles.flatMap((path) => parseCertificates(readText(path), path)),
    ...tls.caData.flatMap((data) =>
      parseCertificates(Buffer.from(data, 'base64').toString(), '--certificate-authority-data'),
    ),
  ];
  return { ca: certificates.join('\n') || undefined, insecureSkipVerify: tls.insecureSkipVerify };
}
