import type { Metrics } from '../../http/server/metrics.js';
import type { RevocationSource } from './revocations.js';

/** `sources` is asked at each scrape. */
export function addRevocationGauges(
  metrics: Metrics,
  sources: () => readonly RevocationSource[] | undefined,
): void {
  function gauge(name: string, help: string, read: (source: RevocationSource) => number): void {
    metrics.gauges(name, help, ['source'], () =>
      (sources() ?? []).flatMap((it) => (Number.isFinite(read(it)) ? [[[it.name], read(it)]] : [])),
    );
  }
  gauge(
    'iamkube_revocation_entries',
    'Entries in use from each revocation list or CRL file.',
    ({ entries }) => entries,
  );
  gauge(
    'iamkube_crl_next_update_timestamp_seconds',
    "When the first CRL in each file expires, after which its CA's clients are refused.",
    ({ nextUpdateMs = Number.NaN }) => nextUpdateMs / 1000,
  );
  gauge(
    'iamkube_revocation_source_broken',
    '1 while a revocation source is broken or out of reach, so that nothing is lifted.',
    ({ fault }) => (fault ? 1 : 0),
  );
}
