// kube-apiserver's serving flags, with its names and defaults.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TlsOptions } from 'node:tls';
import { type Command, Option } from 'commander';
import { type KeyPairFiles, writeKeyPair } from '../http/server/key-pair.js';
import type { ServingOptions } from '../http/server/listener.js';
import { cipherSuites } from './cipher-flag.js';
import { usageError } from './failure.js';
import { booleanFlag, duration, integer, port } from './flags.js';

const YEAR_MS = 365 * 86_400_000;

export interface ServingFlags {
  bindAddress: string;
  securePort: number;
  tlsCertFile?: string;
  tlsPrivateKeyFile?: string;
  certDir?: string;
  tlsMinVersion?: 'VersionTLS12' | 'VersionTLS13';
  tlsCipherSuites?: string[];
  disableHttp2Serving?: boolean;
  http2MaxStreamsPerConnection?: number;
  metricsPort?: number;
  metricsBindAddress?: string;
  shutdownDelayDuration?: number;
  shutdownDrainDuration?: number;
}

export function addServingFlags(command: Command): Command {
  const versions = ['VersionTLS12', 'VersionTLS13'];
  return command
    .option('--bind-address <ip>', 'address to listen on', '0.0.0.0')
    .option('--secure-port <port>', 'port to serve HTTPS on; 0 picks a free one', port, 6443)
    .option('--tls-cert-file <file>', 'serving certificate, reloaded when it changes')
    .option('--tls-private-key-file <file>', 'its key')
    .option('--cert-dir <dir>', 'without those two, keep a self-signed pair for localhost here')
    .addOption(new Option('--tls-min-version <version>', 'oldest TLS to accept').choices(versions))
    .option('--tls-cipher-suites <list>', 'cipher suites, by their IANA names', cipherSuites)
    .addOption(booleanFlag('--disable-http2-serving', 'offer only HTTP/1.1'))
    .option(
      '--http2-max-streams-per-connection <count>',
      'requests at once on one connection (default: 1000)',
      integer(0, 100_000),
    );
}

export function addOperationFlags(command: Command): Command {
  return command
    .option('--metrics-port <port>', 'serve /metrics, /healthz and /readyz over HTTP', port)
    .option('--metrics-bind-address <ip>', 'address of that port (default: --bind-address)')
    .option('--shutdown-delay-duration <duration>', 'serve on, unready, after SIGTERM', duration)
    .option('--shutdown-drain-duration <duration>', 'then await replies (default: 15s)', duration);
}

/** Where to serve metrics or probes in plain HTTP. Undefined if the flags give no port. */
export function plainPortFrom(
  flags: ServingFlags,
  port: number | undefined,
): Pick<ServingOptions, 'address' | 'port'> | undefined {
  const { bindAddress, metricsBindAddress: address = bindAddress } = flags;
  return port === undefined ? undefined : { address, port };
}

/** `keyPair` stands in for the certificate flags. */
export async function servingOptionsFrom(
  flags: ServingFlags,
  keyPair?: ServingOptions['keyPair'],
): Promise<ServingOptions> {
  const tls: TlsOptions = { ciphers: flags.tlsCipherSuites?.join(':') };
  if (flags.tlsMinVersion === 'VersionTLS13') tls.minVersion = 'TLSv1.3';
  return {
    address: flags.bindAddress,
    port: flags.securePort,
    keyPair: keyPair ?? (await keyPairFrom(flags)),
    tls,
    http2: !flags.disableHttp2Serving,
    maxStreams: flags.http2MaxStreamsPerConnection || undefined,
  };
}

async function keyPairFrom(flags: ServingFlags): Promise<KeyPairFiles> {
  const { tlsCertFile: certFile, tlsPrivateKeyFile: keyFile, certDir } = flags;
  if (certFile && keyFile) return { certFile, keyFile };
  if (certFile || keyFile || !certDir) {
    throw usageError('give both --tls-cert-file and --tls-private-key-file, or else --cert-dir');
  }

  const files = {
    certFile: join(certDir, 'apiserver.crt'),
    keyFile: join(certDir, 'apiserver.key'),
  };
  if (Object.values(files).some(existsSync)) return files;
  const { createCertificate } = await import('../pki/certificate.js');
  const pair = await createCertificate({
    commonName: 'iamkube-proxy',
    hosts: ['localhost', '127.0.0.1', '::1'],
    usages: ['serverAuth'],
    lifetimeMs: YEAR_MS,
  });
  writeKeyPair(files, pair);
  return files;
}
