// Names without the iamkube prefix are those of amazon-eks-pod-identity-webhook.
import { X509Certificate } from 'node:crypto';
import { exponentialBuckets, Summary } from 'prom-client';
import type { Metrics } from '../../http/server/metrics.js';
import { expiryOf } from '../admission/certificate-plan.js';
import type { Accounts } from './accounts.js';
import type { ConfigMapRoles } from './config-map.js';
import type { Admission } from './new-pod.js';

const TIMING_HELP = 'Microseconds spent on a request';
const KNOWN_VERBS = new Set(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']);

export interface WebhookMetrics {
  request(verb: string, status: number, elapsedMs: number): void;
  admission(admission: Admission): void;
  lookup(result: string): void;
}

export function createMetrics(metrics: Metrics): WebhookMetrics {
  const counter = metrics.counter.bind(metrics);
  // biome-ignore format: a table
  const counters = {
    requests: counter('http_request_count', 'Requests to /mutate', 'verb', 'path', 'code'),
    pods: counter('pod_identity_webhook_pod_count', 'Pods given an AWS identity', 'method'),
    missing: counter('pod_identity_webhook_missing_sa_count', 'Pods whose ServiceAccount does not exist'),
    refusals: counter('iamkube_irsa_refusals_total', 'Pods refused', 'reason'),
    warnings: counter('iamkube_irsa_warnings_total', 'Warnings given with admitted pods', 'reason'),
    lookups: counter('iamkube_irsa_lookups_total', 'Live reads of a ServiceAccount', 'result'),
  };
  // An alert on `increase` misses the first event of a series that did not exist before it.
  counters.refusals.inc({ reason: 'irsa-lookup-failed' }, 0);
  counters.warnings.inc({ reason: 'irsa-account-stale' }, 0);

  const buckets = exponentialBuckets(125_000, 2, 7);
  const histogram = metrics.histogram(
    'http_request_latencies',
    TIMING_HELP,
    buckets,
    'verb',
    'path',
  );
  const summary = new Summary({
    name: 'http_request_duration_microseconds',
    help: TIMING_HELP,
    labelNames: ['verb', 'path'],
    percentiles: [],
    registers: [metrics.registry],
  });

  return {
    request(method, code, elapsedMs) {
      const verb = KNOWN_VERBS.has(method) ? method : 'OTHER';
      counters.requests.inc({ verb, path: '/mutate', code });
      for (const timing of [histogram, summary]) {
        timing.observe({ verb, path: '/mutate' }, Math.round(elapsedMs * 1000));
      }
    },
    admission(admission) {
      if (!admission.allowed) return counters.refusals.inc({ reason: admission.reason.code });
      if (admission.method) counters.pods.inc({ method: admission.method });
      for (const { code } of admission.warnings) {
        counters.warnings.inc({ reason: code });
        if (code === 'irsa-account-missing') counters.missing.inc();
      }
    },
    lookup: (result) => counters.lookups.inc({ result }),
  };
}

export function addWebhookGauges(
  metrics: Metrics,
  { informer: accounts }: Accounts,
  configMap: ConfigMapRoles | undefined,
  certificate: () => string,
): void {
  metrics.gauge(
    'pod_identity_webhook_used',
    '1 once any ServiceAccount is cached',
    () => accounts.items.size > 0,
  );
  metrics.gauge(
    'iamkube_irsa_service_accounts',
    'ServiceAccounts cached',
    () => accounts.items.size,
  );
  metrics.gauge(
    'iamkube_irsa_watch_up',
    '1 while every watch is healthy',
    () => accounts.live && (configMap?.informer.live ?? true),
  );
  metrics.gauge(
    'iamkube_irsa_config_map_valid',
    '0 while the ConfigMap does not parse',
    () => !configMap?.fault,
  );
  metrics.gauge(
    'iamkube_irsa_certificate_expiry_timestamp_seconds',
    'When the serving certificate expires',
    () => expiryOf(new X509Certificate(certificate())) / 1000,
  );
}
