// Trust: the TLS handshake proves that the client holds the key of the first certificate, and
// nothing more. Node's own `authorized` is ignored: it is fixed when the connection opens, so it
// misses an expiry or a change of CAs.
import { constants, X509Certificate } from 'node:crypto';
import type { DetailedPeerCertificate, TLSSocket, TlsOptions } from 'node:tls';
import { type AnyRequest, isFetchRequest } from '../request.js';

export const MAX_PRESENTED_CERTIFICATES = 8;

export const CLIENT_CERTIFICATE_TLS: TlsOptions = Object.freeze({
  requestCert: true,
  // As in kube-apiserver, a bad certificate gets an HTTP answer, and a token may still sign in.
  rejectUnauthorized: false,
  // A resumed session has lost the client's intermediates. Renegotiation could swap its certificate.
  secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
});

const byConnection = new WeakMap<object, readonly X509Certificate[]>();

/** The certificates that the client sent, its own first. One array for a whole connection. */
export function peerCertificatesOf(request: AnyRequest): readonly X509Certificate[] {
  if (isFetchRequest(request)) return [];
  // Under HTTP/2, `socket` is a new stand-in for each request.
  const connection = 'stream' in request ? request.stream.session : request.socket;
  if (!connection) return [];
  let certificates = byConnection.get(connection);
  if (!certificates) {
    certificates = read(request.socket as Partial<TLSSocket>);
    byConnection.set(connection, certificates);
  }
  return certificates;
}

function read(socket: Partial<TLSSocket>): X509Certificate[] {
  const certificates: X509Certificate[] = [];
  let peer: Partial<DetailedPeerCertificate> | undefined = socket.getPeerCertificate?.(true);
  while (peer?.raw && certificates.length <= MAX_PRESENTED_CERTIFICATES) {
    certificates.push(new X509Certificate(peer.raw));
    peer = peer.issuerCertificate === peer ? undefined : peer.issuerCertificate;
  }
  return certificates;
}
