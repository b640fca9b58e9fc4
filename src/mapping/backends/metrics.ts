import type { Metrics } from '../../http/server/metrics.js';
import type { RunningBackend } from './backend.js';

const GAUGES: readonly [name: string, help: string, read: (it: RunningBackend) => number][] = [
  ['up', 'Whether it has loaded and is readable', (it) => Number(!!it.index && it.isReadable)],
  ['entries', 'Entries in use', (it) => it.index?.winners.size ?? 0],
  ['errors', 'Errors in its latest version', (it) => it.loaded?.errorCount ?? 0],
  [
    'broken_sections',
    'Sections on last good entries',
    (it) => it.loaded?.brokenSections.length ?? 0,
  ],
];

/** `backends` is asked at each scrape. */
export function addBackendGauges(
  metrics: Metrics,
  backends: () => readonly RunningBackend[],
): void {
  for (const [name, help, read] of GAUGES) {
    metrics.gauges(`iamkube_backend_${name}`, help, ['backend'], () =>
      backends().map((backend) => [[backend.mode], read(backend)]),
    );
  }
}
