// Trust: a request goes on to its handler only if the chain says `authenticated` and `authorize`, if
// given, says `allowed`. The caller learns only a status. No framework is imported: each is described
// by the little that is used of it.
import { IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { Http2ServerRequest } from 'node:http2';
import type { Refusal, UserInfo } from '../core/verdict.js';
import type { AccessDecision } from './access-review.js';
import type { Chain } from './chain.js';
import type { AnyRequest } from './request.js';

/** `Incoming` is the framework's own request or, in Hono, its context. */
export interface MiddlewareOptions<Incoming> {
  /** Decides whether the user may make this request. Default: every user may, anonymous too. */
  authorize?:
    | ((user: UserInfo, request: Incoming) => AccessDecision | Promise<AccessDecision>)
    | undefined;
  /** Told why a request is refused, for your log. */
  onRefusal?: ((refusal: Refusal, request: Incoming) => void) | undefined;
}

type Authenticator = Pick<Chain, 'authenticateRequest'>;
type Next = (error?: Error) => void;

interface ErrorResponse {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

/**
 * Sets `request.user`, or answers 401, 403 or 503.
 *
 * @example
 * app.use(expressMiddleware(chain));
 */
export function expressMiddleware<Incoming extends IncomingMessage = IncomingMessage>(
  chain: Authenticator,
  options: MiddlewareOptions<Incoming> = {},
): (request: Incoming, response: ServerResponse, next: Next) => void {
  return (request, response, next) => {
    admit(chain, request, request, options)
      .then((outcome) => {
        if ('status' in outcome)
          response.writeHead(outcome.status, outcome.headers).end(outcome.body);
        else {
          Object.assign(request, { user: outcome });
          next();
        }
      })
      .catch((error) => next(asError(error)));
  };
}

interface FastifyRequest {
  readonly raw: IncomingMessage | Http2ServerRequest;
}

interface FastifyReply {
  code(status: number): unknown;
  headers(headers: Record<string, string>): unknown;
  send(body: string): unknown;
}

/**
 * Sets `request.user`, or answers 401, 403 or 503.
 *
 * @example
 * app.addHook('onRequest', fastifyMiddleware(chain));
 */
export function fastifyMiddleware<Incoming extends FastifyRequest = FastifyRequest>(
  chain: Authenticator,
  options: MiddlewareOptions<Incoming> = {},
): (request: NoInfer<Incoming>, reply: FastifyReply, done: Next) => void {
  // After an async hook, Fastify runs the handler unless the reply has been sent whole, which a slow
  // `onSend` hook and a client that leaves can prevent. A hook that never calls `done` is final.
  return (request, reply, done) => {
    admit(chain, request.raw, request, options)
      .then((outcome) => {
        if ('status' in outcome) {
          reply.code(outcome.status);
          reply.headers(outcome.headers);
          reply.send(outcome.body);
        } else {
          Object.assign(request, { user: outcome });
          done();
        }
      })
      .catch((error) => done(asError(error)));
  };
}

interface HonoContext {
  readonly req: { readonly raw: Request };
  readonly env: unknown;
  set(key: 'user', value: UserInfo): void;
}

/**
 * Sets the variable `user`, or answers 401, 403 or 503.
 *
 * @example
 * app.use(honoMiddleware(chain));
 */
export function honoMiddleware<Incoming extends HonoContext = HonoContext>(
  chain: Authenticator,
  options: MiddlewareOptions<Incoming> = {},
): (context: Incoming, next: () => Promise<void>) => Promise<Response | undefined> {
  return async (context, next) => {
    // @hono/node-server passes Node's own request along, and only that has the client's certificate.
    const incoming = (context.env as { incoming?: unknown } | undefined)?.incoming;
    const isNode = incoming instanceof IncomingMessage || incoming instanceof Http2ServerRequest;
    const outcome = await admit(chain, isNode ? incoming : context.req.raw, context, options);
    if ('status' in outcome) return new Response(outcome.body, outcome);
    context.set('user', outcome);
    await next();
    return undefined;
  };
}

async function admit<Incoming>(
  chain: Authenticator,
  raw: AnyRequest,
  request: Incoming,
  { authorize, onRefusal }: MiddlewareOptions<Incoming>,
): Promise<UserInfo | ErrorResponse> {
  function reject(refusal: Refusal, statusIfDenied: 401 | 403): ErrorResponse {
    onRefusal?.(refusal, request);
    const status = refusal.kind === 'unavailable' ? 503 : statusIfDenied;
    const headers = {
      'content-type': 'text/plain; charset=utf-8',
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
      ...(status === 503 && { 'retry-after': '1' }),
    };
    return { status, headers, body: `${STATUS_CODES[status]}\n` };
  }

  const caller = await chain.authenticateRequest(raw);
  if (caller.kind !== 'authenticated') return reject(caller, 401);
  if (!authorize) return caller.user;
  const decision = await authorize(caller.user, request);
  return decision.kind === 'allowed' ? caller.user : reject(decision, 403);
}

/** Express and Fastify take a thrown `undefined` for success, and Express takes `'route'` for it too. */
function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error('authentication failed', { cause: thrown });
}
