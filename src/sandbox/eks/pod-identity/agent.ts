// Stands in for a node's eks-pod-identity-agent, on loopback. Like the real one it checks no
// signature and no calling pod: whoever holds a token gets what EKS Auth gives for it.
import { decodeJwt, type JWTPayload } from 'jose';
import { LRUCache } from 'lru-cache';
import { parseArn } from '../../../aws/arn.js';
import { messageOf } from '../../../core/error.js';
import { pathOf, type Request, sendJson, sendText } from '../../../http/server/http.js';
import { listenOnLoopback } from '../../loopback.js';
import { AwsError } from '../../sts/protocol.js';
import type { AuthReply } from './auth-client.js';

const PATH = '/v1/credentials';
/** The real agent's defaults. */
const MAX_CACHED = 2000;
const RENEW_AFTER_MS = 3 * 3_600_000;
const MIN_REMAINING_MS = 15_000;

interface AgentOptions {
  /** Rejects with an AwsError whose message is ready for the pod. */
  assumeRole(token: string): Promise<AuthReply>;
  isInstalled(): boolean;
  now(): number;
}

export interface Agent {
  readonly url: string;
  /** Forgets the cached credentials. */
  restart(): void;
  close(): Promise<void>;
}

export async function serveAgent({ assumeRole, isInstalled, now }: AgentOptions): Promise<Agent> {
  const cache = new LRUCache<string, { reply: AuthReply; untilMs: number }>({ max: MAX_CACHED });

  async function replyFor(token: string): Promise<AuthReply> {
    const cached = cache.get(token);
    if (cached && now() < cached.untilMs) return cached.reply;
    const reply = await assumeRole(token);
    const lastUseMs = reply.credentials.expiration * 1000 - MIN_REMAINING_MS;
    cache.set(token, { reply, untilMs: Math.min(now() + RENEW_AFTER_MS, lastUseMs) });
    return reply;
  }

  const listener = await listenOnLoopback(async (request, response) => {
    // A node without the agent gives no answer at all.
    if (!isInstalled()) return void request.socket.destroy();
    try {
      sendJson(response, 200, containerCredentials(await replyFor(tokenOf(request, now()))));
    } catch (error) {
      sendText(response, error instanceof AwsError ? error.status : 500, `${messageOf(error)}\n`);
    }
  });
  return { url: listener.url + PATH, restart: () => cache.clear(), close: () => listener.close(0) };
}

function tokenOf(request: Request, nowMs: number): string {
  const refusal = (status: number, message: string) => new AwsError(status, '', message);
  const { host, authorization: token } = request.headers;
  if (pathOf(request) !== PATH) throw refusal(404, '404 page not found');
  if (host !== `127.0.0.1:${request.socket.localPort}`) {
    throw refusal(403, 'Access Denied. Called agent through invalid address');
  }
  if (!token) throw refusal(400, 'Service account token cannot be empty');
  let claims: JWTPayload;
  try {
    claims = decodeJwt(token);
  } catch {
    throw refusal(400, 'Service account token cannot be parsed');
  }
  const { nbf = 0, exp = Infinity } = claims;
  if (nowMs < nbf * 1000 || nowMs >= exp * 1000) {
    throw refusal(400, 'Service account token failed basic claim validations');
  }
  return token;
}

function containerCredentials({ credentials, assumedRoleUser }: AuthReply): object {
  return {
    AccessKeyId: credentials.accessKeyId,
    SecretAccessKey: credentials.secretAccessKey,
    Token: credentials.sessionToken,
    AccountId: parseArn(assumedRoleUser.arn)?.account,
    Expiration: new Date(credentials.expiration * 1000).toISOString().replace('.000', ''),
  };
}
