// The certificate, key and kubeconfig that `init` and `server` generate, in the Go tool's formats.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP, isIPv6 } from 'node:net';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readText, readTextIfPresent } from '../../config/read.js';
import { writeAtomic } from '../../config/write.js';
import { IamKubeError } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { type KeyPairFiles, readKeyPair, writeKeyPair } from '../../http/server/key-pair.js';
import type { ListenSettings } from './settings.js';

const NAME = 'aws-iam-authenticator';
const LIFETIME_MS = 100 * 365 * 86_400_000;
const WILDCARDS = ['', '0.0.0.0', '::'];

export function keyPairIn(stateDir: string): KeyPairFiles {
  return { certFile: join(stateDir, 'cert.pem'), keyFile: join(stateDir, 'key.pem') };
}

/** Generates a self-signed pair unless there is one. Half of a pair is never overwritten. */
export async function ensureKeyPair(
  files: KeyPairFiles,
  { hostname, address, kubeconfigPregenerated }: ListenSettings,
  logger: Logger,
): Promise<void> {
  const { certFile, keyFile } = files;
  const cert = readTextIfPresent(certFile);
  const key = readTextIfPresent(keyFile);
  if (cert !== undefined && key !== undefined) {
    const leaf = new X509Certificate(readKeyPair(files).cert);
    const covered = isIP(hostname)
      ? leaf.checkIP(hostname)
      : leaf.checkHost(hostname, { subject: 'never' });
    // A pregenerated kubeconfig may call any name.
    if (!covered && !kubeconfigPregenerated) {
      const error = `a client that calls ${hostname} will refuse it; remove the pair to have a new one made`;
      logger.warn('certificate is for another host', { certPath: certFile, error });
    }
    return;
  }
  if (cert !== undefined || key !== undefined) {
    const [present, missing] = cert === undefined ? [keyFile, certFile] : [certFile, keyFile];
    const message = `${missing} is missing; restore it, or remove ${present} to have a new pair made`;
    throw new IamKubeError('tls-invalid', message);
  }

  // The X.509 library is large, so it loads only when a pair has to be made.
  const { createCertificate } = await import('../../pki/certificate.js');
  const pair = await createCertificate({
    commonName: NAME,
    hosts: [...new Set([hostname, address])].filter((host) => !WILDCARDS.includes(host)),
    usages: ['serverAuth'],
    isCa: true,
    keyType: 'RSA-2048',
    lifetimeMs: LIFETIME_MS,
  });
  const pkcs1 = createPrivateKey(pair.key).export({ type: 'pkcs1', format: 'pem' });
  writeKeyPair(files, { cert: pair.cert, key: pkcs1.toString() });
  logger.info('certificate generated', { certPath: certFile, keyPath: keyFile });
}

interface WebhookKubeconfig {
  hostname: string;
  port: number;
  /** The serving certificate, which kube-apiserver is to trust. */
  certFile: string;
  /** The client certificate that kube-apiserver is to present, at its own paths. */
  caller?: KeyPairFiles;
}

/** Writes the file for kube-apiserver's `--authentication-token-webhook-config-file`. */
export function writeWebhookKubeconfig(path: string, options: WebhookKubeconfig): void {
  const { hostname, port, certFile, caller } = options;
  const cluster = {
    'certificate-authority-data': btoa(trustedCertificates(readText(certFile))),
    server: `https://${isIPv6(hostname) ? `[${hostname}]` : hostname}:${port}/authenticate`,
  };
  const user = caller && { 'client-certificate': caller.certFile, 'client-key': caller.keyFile };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: NAME, cluster }],
    users: [{ name: 'apiserver', user: user ?? {} }],
    contexts: [{ name: 'webhook', context: { cluster: NAME, user: 'apiserver' } }],
    'current-context': 'webhook',
  };
  writeAtomic(path, stringify(kubeconfig, { lineWidth: 0 }));
}

/** Takes the whole chain, so that a renewed leaf stays trusted, but no key from the same file. */
function trustedCertificates(pem: string): string {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => new X509Certificate(block).toString()).join('');
}
