// Trust: whoever can call this server gets tokens for the provider's identity. So it answers only
// the holder of the key that Terraform named at start-up or, when Terraform has TLS turned off,
// only on a socket in a folder that no other user may enter.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createSecureServer, createServer } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import type { Env } from '../../files/env.js';
import { IamKubeError } from '../../verdict/error.js';
import { createPluginCertificate } from './certificate.js';
import { type Method, serveCall } from './grpc.js';

/** Not a secret: it tells a plugin that Terraform started it, and not a person. */
const MAGIC_COOKIE = 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2';
const PROTOCOL = '6';
const SHUTDOWN = '/plugin.GRPCController/Shutdown';
/** macOS allows 104 bytes, and Linux 108. */
const MAX_SOCKET_PATH_BYTES = 100;

export interface PluginServer {
  /** Where and how to connect: the first line that Terraform must read on stdout. */
  readonly handshake: string;
  /** Resolves once Terraform has had the reply to its request to shut down. */
  readonly shutdown: Promise<void>;
  close(): void;
}

export async function listen(
  service: ReadonlyMap<string, Method>,
  env: Env,
  nowMs: number,
): Promise<PluginServer> {
  if (env.TF_PLUGIN_MAGIC_COOKIE !== MAGIC_COOKIE) {
    throw new IamKubeError('usage', 'this is a provider, which Terraform or OpenTofu starts');
  }
  if (!(env.PLUGIN_PROTOCOL_VERSIONS ?? PROTOCOL).split(',').includes(PROTOCOL)) {
    throw new IamKubeError('usage', 'this provider needs Terraform 1.0 or later');
  }

  const ca = env.PLUGIN_CLIENT_CERT;
  const own = ca ? createPluginCertificate(nowMs) : undefined;
  const server = own
    ? createSecureServer({
        cert: own.cert.toString(),
        key: own.key,
        ca,
        requestCert: true,
        rejectUnauthorized: true,
      })
    : createServer();
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket));
  const methods = new Map(service).set(SHUTDOWN, async () => new Uint8Array());
  const shutdown = new Promise<void>((resolve) => {
    server.on('stream', (stream, headers) => {
      if (headers[':path'] === SHUTDOWN) stream.once('close', resolve);
      serveCall(methods, stream, headers);
    });
  });

  const folder = mkdtempSync(join(env.TMPDIR || '/tmp', 'iamkube-'));
  const close = (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  const path = join(folder, 'socket');
  const fits = Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES;
  if (!fits && !own) {
    close();
    const fault = 'TMPDIR is too long for a socket, and TCP is not safe without TLS';
    throw new IamKubeError('listen-failed', `${fault}: unset TF_DISABLE_PLUGIN_TLS`);
  }
  await once(server.listen(fits ? { path } : { host: '127.0.0.1', port: 0 }), 'listening');

  const address = fits ? `unix|${path}` : `tcp|127.0.0.1:${(server.address() as AddressInfo).port}`;
  // Terraform's decoder refuses padding.
  const cert = own?.cert.raw.toString('base64').replace(/=+$/, '') ?? '';
  return { handshake: `1|${PROTOCOL}|${address}|grpc|${cert}`, shutdown, close };
}
