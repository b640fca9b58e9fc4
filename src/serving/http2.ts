import http2 from 'node:http2';
import type https from 'node:https';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { type Allowance, bodyBytes, STREAM_BYTES } from './allowance.js';
import type { Handler } from './http.js';
import { IDLE_MS, MAX_HEADER_BYTES, SLOW_CLIENT_MS } from './limits.js';

/** What a header's name or value costs beside its text, which is held more than once. */
const FIELD_BYTES = 160;

/**
 * Hands connections that chose h2 to an HTTP/2 server. Node's own `allowHTTP1` would do the
 * reverse, but leaves HTTP/1.1 without its limits on slow clients and its idle tracking.
 */
export function serveHttp2(
  server: https.Server,
  handler: Handler,
  allowance: Allowance,
  maxStreams = 1000,
): Set<http2.Http2Session> {
  const sessions = new Set<http2.Http2Session>();
  const settings = { maxConcurrentStreams: maxStreams, maxHeaderListSize: MAX_HEADER_BYTES };
  const h2 = http2.createServer(
    { settings, maxSessionMemory: 64, maxHeaderListPairs: 1024 },
    (request, response) => {
      const { stream } = request;
      if (allowance.admit(stream, bytesOf(request))) return void handler(request, response);
      // Both tell the client that nothing was done, and that it may try again on a new connection.
      stream.session?.close();
      stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
    },
  );
  h2.on('session', (session) => {
    sessions.add(session);
    // A client that has finished its preface acknowledges our settings.
    const preface = setTimeout(() => session.destroy(), SLOW_CLIENT_MS).unref();
    session.once('localSettings', () => clearTimeout(preface));
    session.once('close', () => {
      clearTimeout(preface);
      sessions.delete(session);
    });
    // `close` lets open streams, such as a quiet watch, run on.
    session.on('timeout', () => session.close()).setTimeout(IDLE_MS);
  });

  const [serveHttp1] = server.listeners('secureConnection') as ((socket: Socket) => void)[];
  server.removeAllListeners('secureConnection').on('secureConnection', (socket: TLSSocket) => {
    // A client certificate with a bad signature leaves an error in OpenSSL's queue, which would end
    // the connection at the next read. This call clears the queue.
    if (socket.authorizationError) socket.getX509Certificate();
    if (socket.alpnProtocol === 'h2') h2.emit('connection', socket);
    else serveHttp1?.call(server, socket);
  });
  return sessions;
}

function bytesOf({ rawHeaders, headers, stream }: http2.Http2ServerRequest): number {
  const headerBytes = rawHeaders.reduce((sum, text) => sum + 3 * text.length + FIELD_BYTES, 0);
  return STREAM_BYTES + headerBytes + (stream.endAfterHeaders ? 0 : bodyBytes(headers));
}
