// Terraform starts a provider several times in each run, and pki/ takes as long to load as Node
// does. This one certificate never varies in shape, so it is written out here in DER (RFC 5280).
import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

/** Terraform expects this name, whatever the socket. */
const HOST = Buffer.from('localhost');
const BACKDATE_MS = 5 * 60_000;
/** RFC 5280's "no expiry". The key lives only in this process. */
const NO_EXPIRY = '99991231235959Z';

const TAG = {
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  oid: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  dnsName: 0x82,
  version: 0xa0,
  extensions: 0xa3,
};

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Buffer[]): Buffer => der(TAG.sequence, ...parts);
const oid = (hex: string): Buffer => der(TAG.oid, Buffer.from(hex, 'hex'));

const COMMON_NAME = oid('550403');
const SUBJECT_ALT_NAME = oid('551d11');
const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'));

/** A new P-256 key in PEM, and its self-signed certificate for `localhost`. */
export function createPluginCertificate(nowMs: number): { cert: X509Certificate; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const name = sequence(der(TAG.set, sequence(COMMON_NAME, der(TAG.utf8String, HOST))));
  const notBefore = new Date(nowMs - BACKDATE_MS).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, '');
  const hosts = sequence(SUBJECT_ALT_NAME, der(TAG.octetString, sequence(der(TAG.dnsName, HOST))));
  const content = sequence(
    der(TAG.version, der(TAG.integer, Buffer.of(2))),
    der(TAG.integer, Buffer.of(1)),
    ECDSA_WITH_SHA256,
    name,
    sequence(
      der(TAG.utcTime, Buffer.from(notBefore)),
      der(TAG.generalizedTime, Buffer.from(NO_EXPIRY)),
    ),
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(TAG.extensions, sequence(hosts)),
  );
  const signature = der(TAG.bitString, Buffer.of(0), sign('sha256', content, privateKey));
  return {
    cert: new X509Certificate(sequence(content, ECDSA_WITH_SHA256, signature)),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
