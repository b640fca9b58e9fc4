import { setTimeout as sleep } from 'node:timers/promises';
import type { Sources } from '../../config/sources.js';
import type { Logger } from '../../core/log.js';
import { healthHandler } from '../../http/server/health.js';
import type { Handler } from '../../http/server/http.js';
import type { Listener, ServingOptions } from '../../http/server/listener.js';
import { Metrics } from '../../http/server/metrics.js';
import { createReviewHandler } from '../admission/handler.js';
import { type Address, atPath, serve } from '../serve.js';
import { type ConfigMapChange, changeOf } from './change.js';
import { decide, type GuardDecision, type GuardRules, OUTCOMES } from './decide.js';

/** A review holds two versions of an object, each of up to 3 MiB as JSON. */
const MAX_REVIEW_BYTES = 8 * 1024 * 1024;

export interface GuardOptions {
  rules: GuardRules;
  serving: ServingOptions;
  /** Plain HTTP, for /metrics and the probes. Without it, there is no such listener. */
  operations?: Address;
  sources: Sources;
  logger: Logger;
}

export interface RunningGuard extends Pick<Listener, 'url' | 'updateTls'> {
  readonly operationsUrl: string | undefined;
  /** Serves on, but unready, for `delayMs`, then drains. */
  close(times?: { delayMs?: number; drainMs?: number }): Promise<void>;
}

/** A review holds all that the guard goes by, so it is ready as soon as it listens. */
export async function startGuard(options: GuardOptions): Promise<RunningGuard> {
  const { rules, serving, operations, sources, logger } = options;
  const metrics = new Metrics(sources);
  const validate = createValidateHandler(rules, metrics, logger);
  let stopping = false;
  const waitingFor = (): string[] => (stopping ? ['stopping'] : []);
  const server = await serve({
    ...serving,
    handler: atPath('/validate', validate, healthHandler({ waitingFor })),
    plainPorts: [[operations, healthHandler({ waitingFor, registry: metrics.registry })]],
    metrics,
    sources,
    logger,
  });
  return {
    url: server.url,
    updateTls: server.updateTls,
    operationsUrl: server.plainUrls[0],
    async close({ delayMs = 0, drainMs } = {}) {
      stopping = true;
      await sleep(delayMs);
      await server.close(drainMs);
    },
  };
}

function createValidateHandler(rules: GuardRules, metrics: Metrics, logger: Logger): Handler {
  const changes = metrics.counter(
    'iamkube_guard_changes_total',
    'Writes to a guarded ConfigMap, without dry runs, by outcome.',
    'outcome',
  );
  const requests = metrics.histogram(
    'iamkube_guard_request_seconds',
    'Time taken by a request to /validate, by HTTP status.',
    [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    'code',
  );
  // An alert on `increase` misses the first event of a series that did not exist before it.
  for (const outcome of OUTCOMES) changes.inc({ outcome }, 0);

  return createReviewHandler({
    decide(review) {
      const change = changeOf(review);
      const decision = change && decide(change, rules);
      if (!decision) return { allowed: true, warnings: [] };
      if (!change.dryRun) changes.inc({ outcome: decision.outcome });
      log(logger, change, decision);
      return decision.admission;
    },
    maxBytes: MAX_REVIEW_BYTES,
    codes: { invalid: 'guard-review-invalid', overloaded: 'guard-overloaded' },
    onAnswered: (_, code, elapsedMs) => requests.observe({ code }, elapsedMs / 1000),
    logger,
  });
}

/** Only codes are logged: a message may quote the ARN of an account that is kept out of logs. */
function log(logger: Logger, change: ConfigMapChange, decision: GuardDecision): void {
  const { outcome, refusals, admission } = decision;
  const reasons = [...refusals, ...(admission.allowed ? admission.warnings : [])];
  logger[refusals.length > 0 ? 'warn' : 'info']('change reviewed', {
    configMap: `${change.namespace}/${change.name}`,
    user: change.writer.username.slice(0, 256),
    dryRun: change.dryRun || undefined,
    outcome,
    reasons: [...new Set(reasons.map(({ code }) => code))],
  });
}
