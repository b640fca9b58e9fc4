// Trust: the host is one that parse.ts accepted, or the operator's own endpoint. The cluster ID comes
// from our configuration. Nothing else of the caller's is sent, and no redirect is followed.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AwsIdentity } from '../../aws/identity.js';
import { isKnownRegion } from '../../aws/regions.js';
import { awsTrustStore } from '../../aws/trust-store.js';
import { backoffMs } from '../../core/backoff.js';
import type { ReasonCode } from '../../core/codes.js';
import type { Env } from '../../core/env.js';
import { codeOf, IamKubeError, messageOf } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { type Unavailable, unavailable } from '../../core/verdict.js';
import { hostOf, isLoopback, proxyFor } from '../../http/client/proxy.js';
import { isCertificateFault } from '../../http/client/tls-fault.js';
import { CLUSTER_HEADER } from '../format.js';
import type { ParsedToken } from './parse.js';
import { type StsHost, StsHosts } from './sts-hosts.js';
import { OVERLOADED, type StsLimits, StsQueue } from './sts-queue.js';
import { readStsReply, type Verification } from './sts-reply.js';

const MAX_REPLY_BYTES = 64 * 1024;
/** Sign-ins come in bursts, and a new connection costs several times what a call does. */
const IDLE_MS = 30_000;
const MAX_ATTEMPTS = 3;
const RETRIED = new Set<ReasonCode>([
  'sts-throttled',
  'sts-failed',
  'sts-unreachable',
  'sts-timeout',
]);

/** One HTTP request to STS, for metrics. */
export interface StsCall {
  /** `other` for a region that we do not know, since callers choose it. */
  readonly region: string;
  /** Undefined when no reply came. */
  readonly status: number | undefined;
  readonly throttled: boolean;
}

export interface StsCallerOptions extends StsLimits {
  /** The ID that tokens must be signed for. */
  clusterId: string;
  /**
   * Connects here, to a VPC endpoint or the sandbox, while keeping the signed Host. Whatever answers
   * there decides who signs in. It must be https, unless it is on loopback.
   */
  stsEndpoint?: string | undefined;
  /** Read for HTTPS_PROXY, NO_PROXY and AWS_CA_BUNDLE, and never for an endpoint. */
  env: Env;
  /** For a whole verification, with its queueing and retries. Default: 9 s. */
  timeoutMs?: number | undefined;
  /**
   * Whether a verified caller is one of yours, and so goes first the next time that calls have to
   * wait. Anyone with an AWS account can be verified. Default: every verified caller is.
   */
  isExpected?(identity: AwsIdentity): boolean;
  onStsCall?(call: StsCall): void;
}

type Ask = (timeoutMs: number) => Promise<Verification>;

/** Asks STS who signed a token. */
export class StsCaller {
  readonly #options: StsCallerOptions;
  readonly #endpoint: string | undefined;
  readonly #timeoutMs: number;
  readonly #queue: StsQueue;
  readonly #connect: () => Promise<StsHosts>;
  #hosts: Promise<StsHosts> | undefined;

  constructor(options: StsCallerOptions) {
    const { env, stsEndpoint } = options;
    const tls = { ca: awsTrustStore(env) };
    this.#options = options;
    this.#queue = new StsQueue(options);
    this.#endpoint = stsEndpoint === undefined ? undefined : parseEndpoint(stsEndpoint);
    this.#timeoutMs = options.timeoutMs ?? 9000;
    // A malformed HTTPS_PROXY should stop the start, not each sign-in.
    proxyFor(new URL(this.#endpoint ?? 'https://sts.amazonaws.com'), env);
    // undici loads on first use, so that a program that only issues tokens does not wait for it.
    this.#connect = async () => {
      const { Origin } = await import('../../http/client/origin.js');
      return new StsHosts(
        (url, onConnectionsChanged) =>
          new Origin(new URL(url), { env, tls, idleMs: IDLE_MS, onConnectionsChanged }),
        () => this.#queue.newHostLimiter(),
      );
    };
  }

  async identify(token: ParsedToken): Promise<Verification> {
    this.#hosts ??= this.#connect();
    const isKnown = this.#endpoint !== undefined || isKnownRegion(token.region);
    const url = this.#endpoint ?? `https://${token.host}`;
    const hosts = await this.#hosts;
    const host = hosts.get(url, isKnown);
    if (!host) return overloaded(url);
    const deadline = performance.now() + this.#timeoutMs;
    const ask: Ask = (timeoutMs) => this.#ask(hosts, host, token, timeoutMs);
    host.pending++;
    try {
      const result = await this.#queue.run(host, token, deadline, () =>
        this.#withRetries(ask, deadline),
      );
      if (result.kind === 'verified' && this.#options.isExpected?.(result.identity) !== false) {
        this.#queue.priorities.signedIn(token);
      }
      return result;
    } catch (error) {
      return failure(error, url);
    } finally {
      host.pending--;
    }
  }

  async close(): Promise<void> {
    await (await this.#hosts)?.close();
  }

  async #withRetries(ask: Ask, deadline: number): Promise<Verification> {
    for (let attempt = 0; ; attempt++) {
      // The first try leaves time for another, in case its pooled connection has died silently.
      const limitMs = attempt === 0 ? this.#timeoutMs / 3 : this.#timeoutMs;
      const timeoutMs = Math.max(1, Math.min(limitMs, deadline - performance.now()));
      const result = await ask(timeoutMs);
      if (result.kind !== 'unavailable' || !RETRIED.has(result.reason.code)) return result;

      const waitMs = backoffMs(attempt, 100, 1000);
      if (attempt + 1 === MAX_ATTEMPTS || performance.now() + waitMs >= deadline) return result;
      await sleep(waitMs);
    }
  }

  async #ask(
    hosts: StsHosts,
    host: StsHost,
    token: ParsedToken,
    timeoutMs: number,
  ): Promise<Verification> {
    const { clusterId, onStsCall } = this.#options;
    let status: number | undefined;
    let result: Verification;
    try {
      const reply = await hosts.connect(host, (origin) =>
        origin.exchange({
          path: `/?${token.search}`,
          headers: { host: token.host, [CLUSTER_HEADER]: clusterId, accept: 'application/json' },
          timeoutMs,
          maxReplyBytes: MAX_REPLY_BYTES,
        }),
      );
      status = reply.status;
      result = readStsReply(reply, token, clusterId);
    } catch (error) {
      result = failure(error, host.url);
    }
    const throttled = result.kind === 'unavailable' && result.reason.code === 'sts-throttled';
    const region = isKnownRegion(token.region) ? token.region : 'other';
    onStsCall?.({ region, status, throttled });
    return result;
  }
}

function overloaded(url: string): Unavailable {
  return unavailable(OVERLOADED.code, `${OVERLOADED.message} for ${url}`);
}

function failure(error: unknown, url: string): Unavailable {
  const code = codeOf(error) ?? '';
  const cause = printable(messageOf(error));
  if (code === 'sts-overloaded') return overloaded(url);
  if (code === 'reply-timeout') return unavailable('sts-timeout', `${url} did not answer in time`);
  if (code === 'reply-too-large') return unavailable('sts-reply-invalid', `${url}: ${cause}`);
  if (isCertificateFault(code)) return unavailable('sts-untrusted', `${url}: ${cause}`);
  return unavailable('sts-unreachable', `cannot reach ${url}: ${cause}`);
}

function parseEndpoint(text: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw new IamKubeError('usage', 'the STS endpoint must be https://HOST or https://HOST:PORT');
  }
  if (url.protocol === 'http:' && !isLoopback(hostOf(url))) {
    throw new IamKubeError('usage', 'the STS endpoint must use https unless it is on loopback');
  }
  return url.origin;
}
