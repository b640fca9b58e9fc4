// Trust: `headers` already name the caller. The upstream's reply is passed on as it is: a redirect
// is never followed (CVE-2022-3172), and the message is framed afresh in both directions.
import type { ServerResponse } from 'node:http';
import { PassThrough } from 'node:stream';
import type { ReplyHandler } from '../../http/client/reply-handler.js';
import type { Request } from '../../http/server/http.js';
import type { Session } from '../../kube/connection.js';
import type { Exchange } from './exchange.js';
import { type HeaderFields, responseHeaders } from './headers.js';
import { CREDENTIAL_REFUSED } from './probe.js';
import { hasBody, isForWorkload, routeOf, staysOpen } from './request-shape.js';
import { joinTunnel } from './tunnel.js';
import type { Upstream } from './upstream.js';

const NOTHING = Buffer.alloc(0);
/** The API server sets this once it has accepted us, so a 401 with it is an aggregated server's. */
const AFTER_AUTHENTICATION = 'x-kubernetes-pf-flowschema-uid';
const CALLER_GONE = new Error('the caller is gone');

export function forward(
  exchange: Exchange,
  upstream: Upstream,
  { origin }: Session,
  headers: HeaderFields,
): Promise<void> {
  const { request, upgrading } = exchange;
  const path = upstream.connection.basePath + request.url;
  const length = request.headers['content-length'];
  const body = hasBody(request) ? bodyOf(request) : null;
  if (body && length) headers['content-length'] = length;
  const upgrade = upgrading ? request.headers.upgrade : null;
  const pool = staysOpen(request) ? 'lasting' : 'pooled';
  // Watches share connections, to save memory. For the rest, HTTP/1.1 costs less time.
  const via = routeOf(request, upgrading) === 'watch' ? 'multiplexed' : pool;
  const options = { method: request.method ?? '', path, headers, body, upgrade };
  return origin.dispatch(options, relayTo(exchange, upstream), via);
}

/** undici destroys a body that the upstream stops reading. Given the request, that would lose the reply. */
function bodyOf(request: Request): PassThrough {
  const body = new PassThrough();
  body.once('close', () => request.unpipe(body).resume());
  return request.pipe(body);
}

function relayTo(exchange: Exchange, upstream: Upstream): ReplyHandler {
  // The two kinds of response take the same calls, but their overloads do not unify.
  const response = exchange.response as ServerResponse;
  let waiting = false;
  return {
    onRequestStart(controller) {
      exchange.onOver = () => controller.abort(CALLER_GONE);
      if (exchange.over) exchange.onOver();
    },
    onResponseStart(_, status, received) {
      if (status < 200 || exchange.over) return;
      // A 401 for the proxy's credential, if passed on, would make the caller sign in again.
      if (status === 401 && !isForWorkload(exchange.request) && !received[AFTER_AUTHENTICATION]) {
        upstream.connection.rejected();
        return exchange.refuse(CREDENTIAL_REFUSED);
      }
      const headers = responseHeaders(received);
      response.writeHead(status, headers);
      exchange.answered(status);
      // A watch's first event may be a long way off, and its client waits for the headers.
      if (headers['content-length'] === undefined) response.write(NOTHING);
    },
    onResponseData(controller, chunk) {
      if (exchange.over || response.write(chunk) || waiting) return;
      waiting = true;
      controller.pause();
      response.once('drain', () => {
        // undici delivers its backlog within this call, and is not paused again until it has. Paused
        // midway, it would read more each time than it delivers, and copy the growing rest.
        controller.resume();
        waiting = false;
      });
    },
    onResponseEnd() {
      if (!exchange.over) response.end();
    },
    onRequestUpgrade: (_, status, received, far) => joinTunnel(exchange, status, received, far),
    onResponseError(_, error) {
      if (!exchange.over) exchange.refuse(upstream.connectionFailed(error));
    },
  };
}
