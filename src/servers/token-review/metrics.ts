import type { Decision } from '../../authn/authenticator.js';
import { addRevocationGauges } from '../../authn/revocation/metrics.js';
import type { RevocationSource } from '../../authn/revocation/revocations.js';
import type { StsCall } from '../../aws-token/verify/verify.js';
import type { Sources } from '../../config/sources.js';
import { codeHelp } from '../../core/codes.js';
import { Metrics } from '../../http/server/metrics.js';
import type {
  BackendName,
  BackendObserver,
  RunningBackend,
} from '../../mapping/backends/backend.js';
import { addBackendGauges } from '../../mapping/backends/metrics.js';
import { BACKEND_MODES } from '../../mapping/model.js';

/** Dashboards and alerts built on the Go server find its metrics under their own names. */
const GO = 'aws_iam_authenticator';

export interface ServerMetrics extends Metrics, Required<BackendObserver> {
  reviewed(verdict: Decision, seconds: number): void;
  onStsCall(call: StsCall): void;
  onEc2Call(): void;
}

/** `backends` and `revocations` are asked at each scrape. */
export function createServerMetrics(
  sources: Sources,
  backends: () => readonly RunningBackend[],
  revocations: () => readonly RevocationSource[] | undefined,
): ServerMetrics {
  const metrics = new Metrics(sources);
  const counter = metrics.counter.bind(metrics);

  const reviews = counter('iamkube_reviews_total', 'Token reviews', 'verdict', 'reason');
  const faults = counter('iamkube_backend_faults_total', 'Failed loads', 'backend', 'fault');
  const latency = metrics.histogram(
    `${GO}_authenticate_latency_seconds`,
    'Time taken by a token review',
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    'result',
  );
  const arrival = metrics.histogram(
    `${GO}_dynamic_e2e_latency_seconds`,
    "Time from a file's LastUpdatedDateTime until it is in use",
    [1, 3, 5, 10, 15, 20, 30, 60],
    'type',
  );
  const replies = counter(`${GO}_sts_responses_total`, 'STS replies', 'ResponseCode', 'StsRegion');
  const connectionFailures = counter(
    `${GO}_sts_connection_failures_total`,
    'No STS reply',
    'StsRegion',
  );
  const throttles = counter(`${GO}_sts_throttling_total`, 'Throttled STS calls', 'StsRegion');
  const watchFailures = counter(`${GO}_configmap_watch_failures_total`, 'Failed aws-auth watches');
  const fileFailures = counter(`${GO}_dynamicfile_failures_total`, 'Failed dynamic file loads');
  const ec2Calls = counter(`${GO}_ec2_describe_instances_calls_total`, 'DescribeInstances calls');
  addBackendGauges(metrics, backends);
  addDynamicFileGauges(metrics, backends);
  addRevocationGauges(metrics, revocations);
  // An alert on an increase misses the first one unless the series starts at zero.
  for (const backend of [...BACKEND_MODES, 'ModeFile']) faults.inc({ backend, fault: 'broken' }, 0);

  return Object.assign(metrics, {
    reviewed(verdict, seconds) {
      const reason = verdict.kind === 'authenticated' ? '' : verdict.reason.code;
      reviews.inc({ verdict: verdict.kind, reason });
      latency.observe({ result: goResult(verdict) }, seconds);
    },
    onStsCall({ region: StsRegion, status, throttled }) {
      if (status === undefined) connectionFailures.inc({ StsRegion });
      else replies.inc({ ResponseCode: status, StsRegion });
      if (throttled) throttles.inc({ StsRegion });
    },
    onEc2Call: () => ec2Calls.inc(),
    onSourceFault(backend, fault) {
      faults.inc({ backend, fault });
      if (backend === 'EKSConfigMap' && fault === 'unreadable') watchFailures.inc();
      if (backend === 'DynamicFile' || backend === 'ModeFile') fileFailures.inc();
    },
    onFileArrival(source: BackendName, seconds) {
      const type = source === 'ModeFile' ? 'dynamic_backend_mode' : 'dynamic_file';
      arrival.observe({ type }, seconds);
    },
  } satisfies Omit<ServerMetrics, keyof Metrics>);
}

function addDynamicFileGauges(metrics: Metrics, backends: () => readonly RunningBackend[]): void {
  const isUsed = (): boolean => backends().some(({ mode }) => mode === 'DynamicFile');
  metrics.gauge(
    `${GO}_dynamic_file_enabled`,
    'DynamicFile is one of several backends',
    () => isUsed() && backends().length > 1,
  );
  metrics.gauge(
    `${GO}_dynamic_file_only`,
    'DynamicFile is the only backend',
    () => isUsed() && backends().length === 1,
  );
}

const GO_RESULTS = { request: 'malformed_request', sts: 'sts_error', mapping: 'uknown_user' };

/** The label that the Go server gives the same outcome, its spelling included. */
function goResult(verdict: Decision): string {
  if (verdict.kind === 'authenticated') return 'success';
  const { code } = verdict.reason;
  if (code === 'sts-throttled') return 'sts_throttling';
  const { stage } = codeHelp[code];
  return stage ? GO_RESULTS[stage] : 'invalid_token';
}
