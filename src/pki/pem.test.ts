import { expect, test } from 'vitest';
import { createCertificate } from './certificate.js';
import { parseCertificates } from './pem.js';

const { cert } = await createCertificate({ commonName: 'ca', lifetimeMs: 1000 });
const countIn = (text) => parseCertificates(text, 'ca.crt').length;

test.each([
  ['indented, with CRLF', cert.replace(/^/gm, '  ').replaceAll('\n', '\r\n'), 2],
  ['with a BOM of its own', `\ufeff${cert}`, 2],
  ['commented out', cert.replace(/^/gm, '# '), 1],
  ['commented out from afar', cert.replace(/^/gm, `#${' '.repeat(300)}`), 1],
])('a second certificate %s', (_, second, count) => {
  expect(countIn(cert + second)).toBe(count);
});

test.each([
  [
    () => '-----BEGIN X-----\n-----END X-----\n'.repeat(10_001),
    ':20001: has over 10000 PEM blocks',
  ],
  [() => cert.replace('\n', '\n'.repeat(1 << 20)), ':1: the CERTIFICATE block is over 1 MiB'],
])('refuses file %#', (make, message) => {
  expect(() => countIn(make())).toThrow(message);
});
