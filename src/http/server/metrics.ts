import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Sources } from '../../config/sources.js';

/** The values of a gauge's labels, and what it reads for them. */
type Series = readonly [labels: string[], value: number | boolean];

/**
 * One server's metrics, with the usual ones of a process. Nothing is process-wide. Every label must
 * come from a fixed set, so that no caller can grow them.
 */
export class Metrics {
  readonly registry = new Registry();

  constructor(sources: Sources) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    this.gauges(
      'iamkube_source_broken',
      '1 while the latest version of a source is not in force, as it is broken or out of reach.',
      ['kind', 'source'],
      () => sources.states.map(({ kind, name, fault }) => [[kind, name], Boolean(fault)]),
    );
  }

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name, help, buckets, labelNames, registers: [this.registry] });
  }

  gauge(name: string, help: string, read: () => number | boolean): void {
    this.gauges(name, help, [], () => [[[], read()]]);
  }

  /** `read` is asked at each scrape, and a series that it no longer gives is dropped. */
  gauges(name: string, help: string, labelNames: string[], read: () => Series[]): void {
    new Gauge({
      name,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        this.reset();
        for (const [labels, value] of read()) this.labels(...labels).set(Number(value));
      },
    });
  }
}
