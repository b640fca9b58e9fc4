import http2 from 'node:http2';
import type https from 'node:https';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { type Allowance, bodyBytes, headerBytes } from './allowance.js';
import type { Handler } from './http.js';
import { IDLE_MS, MAX_HEADER_BYTES, MAX_HEADER_FIELDS, SLOW_CLIENT_MS } from './limits.js';

/**
 * What a client may send on all streams before we have read it, as in Go. The default of 64 KiB is
 * about twenty token reviews, so a busy server would leave the rest waiting in the client, unseen.
 */
const CONNECTION_WINDOW_BYTES = 1024 * 1024;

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
    { settings, maxSessionMemory: 64, maxHeaderListPairs: MAX_HEADER_FIELDS },
    (request, response) => {
      const { stream } = request;
      stream.on('aborted', dropIfReset).on('end', dropIfReset);
      const bytes = headerBytes(request) + (stream.endAfterHeaders ? 0 : bodyBytes(request));
      if (allowance.admit(request, stream, bytes)) return void handler(request, response);
      // GOAWAY and REFUSED_STREAM tell the client that it may safely try again on a new connection.
      stream.session?.close();
      stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
    },
  );
  h2.on('session', (session) => {
    session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    sessions.add(session);
    allowance.attach(session, session.socket);
    // A client that has finished its preface acknowledges our settings.
    const preface = setTimeout(() => session.destroy(), SLOW_CLIENT_MS).unref();
    session.once('localSettings', () => clearTimeout(preface));
    session.once('close', () => {
      clearTimeout(preface);
      sessions.delete(session);
    });
    session.on('timeout', () => windDown(session)).setTimeout(IDLE_MS);
  });

  const [toHttp1] = server.listeners('secureConnection') as ((socket: Socket) => void)[];
  server.removeAllListeners('secureConnection').on('secureConnection', (socket: TLSSocket) => {
    // A client certificate with a bad signature leaves an error in OpenSSL's queue, which would end
    // the connection at the next read. This call clears the queue.
    if (socket.authorizationError) socket.getX509Certificate();
    allowance.attach(socket, socket);
    if (socket.alpnProtocol === 'h2') h2.emit('connection', socket);
    else toHttp1?.call(server, socket);
  });
  return sessions;
}

/**
 * Ends an idle session, but lets open streams, such as a quiet watch, run on while their client
 * answers. After a protocol error Node stops reading, and would never see that the client has left.
 */
function windDown(session: http2.Http2Session): void {
  if (session.pendingSettingsAck) session.destroy();
  else session.close();
  // A closing session sends no ping, but settings need an answer too. This restarts the idle timer.
  if (!session.destroyed) session.settings({});
}

/** After a reset with NO_ERROR, Node would wait for ever to send the rest of the reply. */
function dropIfReset(this: http2.ServerHttp2Stream): void {
  if (this.closed && !this.writableFinished) setImmediate(() => this.destroy());
}
