import { intactCertificates } from '../../pki/pem.js';
import type { Metrics } from './metrics.js';

/** Gives the PEM of each certificate that is in use, by its kind. */
export type Certificates = () => Readonly<Record<string, string | undefined>>;

/** A chain is good only until its first certificate expires, so that time is reported. */
export function addExpiryGauge(metrics: Metrics, certificates: Certificates): void {
  const help = 'When a certificate in use expires. For a chain or a bundle, the first to do so.';
  metrics.gauges('iamkube_certificate_expiry_timestamp_seconds', help, ['kind'], () =>
    Object.entries(certificates()).flatMap(([kind, pem = '']) => {
      const ends = intactCertificates(pem).map(({ validTo }) => Date.parse(validTo) / 1000);
      return ends.length > 0 ? [[[kind], Math.min(...ends)]] : [];
    }),
  );
}
