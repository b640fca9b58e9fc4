// Finds the bearer token of a request, by the rules of kube-apiserver.
import { isUtf8 } from 'node:buffer';
import { type Denied, denied } from '../core/verdict.js';

/** Browsers cannot set headers on a WebSocket, so Kubernetes takes the token as a subprotocol. */
const PROTOCOL_PREFIX = 'base64url.bearer.authorization.k8s.io.';

/** The token in an Authorization header. Whatever follows it is ignored, as in kube-apiserver. */
export function bearerToken(authorization: string | undefined): string | undefined {
  const [scheme, token] = authorization?.trim().split(' ', 2) ?? [];
  return scheme?.toLowerCase() === 'bearer' && token ? token : undefined;
}

/** The token among the values of Sec-WebSocket-Protocol, or why it is not acceptable. */
export function protocolToken(header: string): string | Denied | undefined {
  const [protocol, repeat] = protocolsOf(header).filter(carriesToken);
  if (protocol === undefined) return undefined;
  if (repeat !== undefined) return malformed('more than one subprotocol carries a token');

  const encoded = protocol.slice(PROTOCOL_PREFIX.length);
  // Node's decoder skips what it does not understand, so the text is checked first.
  if (!/^[\w-]*$/.test(encoded) || encoded.length % 4 === 1) {
    return malformed('the token subprotocol is not unpadded base64url');
  }
  const bytes = Buffer.from(encoded, 'base64url');
  if (!isUtf8(bytes)) return malformed('the token subprotocol is not UTF-8');
  if (bytes.length === 0) return undefined;
  // The server must echo one subprotocol, and that must not be the secret.
  if (protocolsWithoutToken(header).length === 0) {
    return malformed('the token is the only subprotocol offered');
  }
  return bytes.toString();
}

/** The values of Sec-WebSocket-Protocol that are safe to pass on or echo. */
export function protocolsWithoutToken(header: string): string[] {
  return protocolsOf(header).filter((protocol) => !carriesToken(protocol));
}

function protocolsOf(header: string): string[] {
  return header
    .split(',')
    .map((protocol) => protocol.trim())
    .filter(Boolean);
}

function carriesToken(protocol: string): boolean {
  return protocol.startsWith(PROTOCOL_PREFIX);
}

function malformed(message: string): Denied {
  return denied('subprotocol-malformed', message);
}
