import type { Metrics } from '../../http/server/metrics.js';
import type { Exchange, Observer } from './exchange.js';

export function observeWithMetrics(metrics: Metrics, open: ReadonlySet<Exchange>): Observer {
  const requests = metrics.counter(
    'iamkube_proxy_requests_total',
    'Requests by status, by the method that accepted the caller, and by reason if refused.',
    'code',
    'authenticator',
    'reason',
  );
  const waits = metrics.histogram(
    'iamkube_proxy_response_start_seconds',
    'Time from the arrival of a request to the start of its reply.',
    [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
  );
  const cuts = metrics.counter(
    'iamkube_proxy_cut_replies_total',
    'Replies, watches and tunnels that were broken off, by reason.',
    'reason',
  );
  metrics.gauge(
    'iamkube_proxy_open_requests',
    'Requests in progress, watches and tunnels included.',
    () => open.size,
  );

  return {
    answered({ caller, startedAt }, code, refusal) {
      const reason = refusal?.reason.code ?? '';
      requests.inc({ code, authenticator: caller?.method ?? '', reason });
      waits.observe((performance.now() - startedAt) / 1000);
    },
    cut: (_, { reason }) => cuts.inc({ reason: reason.code }),
  };
}
