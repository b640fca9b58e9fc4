import { Counter, Gauge } from 'prom-client';
import type { Sources } from '../config/sources.js';
import { createRegistry } from '../http/server/metrics.js';
import { addSourceGauge } from '../http/server/source-gauge.js';

/** One server's metrics. Every label must come from a fixed set, so that no caller can grow them. */
export class Metrics {
  readonly registry = createRegistry();

  constructor(sources: Sources) {
    addSourceGauge(this.registry, sources);
  }

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  /** `read` is asked at each scrape. */
  gauge(name: string, help: string, read: () => number | boolean): void {
    new Gauge({
      name,
      help,
      registers: [this.registry],
      collect() {
        this.set(Number(read()));
      },
    });
  }
}
