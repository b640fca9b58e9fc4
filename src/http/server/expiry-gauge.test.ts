import { X509Certificate } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { silentLogger as logger } from '../../core/log.js';
import { createCertificate } from '../../pki/certificate.js';
import { addExpiryGauge } from './expiry-gauge.js';
import { listen } from './listener.js';
import { Metrics } from './metrics.js';

const HOUR_MS = 3_600_000;
const endOf = ({ cert }) => Date.parse(new X509Certificate(cert).validTo) / 1000;

test('reports the first expiry of the chain that is served now', async () => {
  const issuer = await createCertificate({ commonName: 'ca', isCa: true, lifetimeMs: HOUR_MS });
  const keyPair = await createCertificate({ commonName: 'a', issuer, lifetimeMs: 9 * HOUR_MS });
  const listener = await listen({ address: '127.0.0.1', port: 0, keyPair, handler() {}, logger });
  onTestFinished(() => listener.close(0));
  const metrics = new Metrics({ states: [] });
  addExpiryGauge(metrics, () => ({ serving: listener.certificate(), absent: undefined }));
  const series = async () => (await metrics.registry.getMetricsAsJSON()).at(-1).values;

  expect(await series()).toEqual([{ labels: { kind: 'serving' }, value: endOf(keyPair) }]);
  listener.updateTls({ cert: keyPair.cert + issuer.cert });
  expect(await series()).toEqual([{ labels: { kind: 'serving' }, value: endOf(issuer) }]);
});
