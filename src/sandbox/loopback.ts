import { silentLogger } from '../core/log.js';
import type { Handler } from '../http/server/http.js';
import { type Listener, type ListenerOptions, listen } from '../http/server/listener.js';

/** Every part of the sandbox listens here and nowhere else. */
export const LOOPBACK = '127.0.0.1';

/** By default on a free port, in plain HTTP and with no log. */
export function listenOnLoopback(
  handler: Handler,
  options?: Partial<ListenerOptions>,
): Promise<Listener> {
  return listen({ port: 0, logger: silentLogger, ...options, address: LOOPBACK, handler });
}
