import { spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { writeAtomic } from '../config/write.js';
import type { Env } from '../core/env.js';
import { exchangeOnce } from '../http/client/get.js';
import { KubeClient } from '../kube/client.js';
import { createCertificate, type KeyPair } from '../pki/certificate.js';
import { Child, freePort } from './child.js';
import { LOOPBACK } from './loopback.js';

const WEEK_MS = 7 * 86_400_000;

export interface ClusterOptions {
  /** An empty folder for keys, kubeconfigs and etcd's data. The caller removes it. */
  dir: string;
  env: Env;
  /** Default: `etcd` and `kube-apiserver` from PATH. */
  programs?: { etcd?: string; 'kube-apiserver'?: string };
  /** The ServiceAccount issuer. Default: https://kubernetes.default.svc. */
  issuer?: string;
  /** kube-apiserver's authorizers, in order. Default: `RBAC`. */
  authorizationMode?: string;
  /** Added to the version that kube-apiserver reports, such as `-eks-1`. */
  versionSuffix?: string;
  /** Further flags for kube-apiserver. */
  flags?: readonly string[];
}

export interface Cluster {
  readonly url: string;
  /** Signs the serving certificate and client certificates. */
  readonly ca: KeyPair;
  readonly files: Readonly<
    Record<
      'ca' | 'cert' | 'key' | 'serviceAccountKey' | 'serviceAccountPublicKey' | 'admin',
      string
    >
  >;
  /** A member of system:masters, whose kubeconfig is `files.admin`. */
  readonly admin: KubeClient;
  readonly etcd: Child;
  readonly apiServer: Child;
  /** Writes a kubeconfig for this cluster with the given `user` entry, and returns its path. */
  writeKubeconfig(name: string, user: object): string;
  close(): Promise<void>;
}

/** Starts a real etcd and kube-apiserver on loopback, with RBAC on. There are no nodes. */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const { dir, env, programs } = options;
  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const url = `https://${LOOPBACK}:${port}`;
  const etcdUrl = `http://${LOOPBACK}:${etcdPort}`;
  const peerUrl = `http://${LOOPBACK}:${peerPort}`;
  const save = (name: string, content: string): string => {
    writeAtomic(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };

  const ca = await createCertificate({ commonName: 'sandbox-ca', isCa: true, lifetimeMs: WEEK_MS });
  const issued = { issuer: ca, lifetimeMs: WEEK_MS };
  const serving = await createCertificate({
    ...issued,
    commonName: 'kube-apiserver',
    hosts: [LOOPBACK, 'localhost'],
    usages: ['serverAuth'],
  });
  const adminPair = await createCertificate({
    ...issued,
    commonName: 'admin',
    organizations: ['system:masters'],
    usages: ['clientAuth'],
  });
  const signer = generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });

  const endpoint = { server: url, 'certificate-authority-data': btoa(ca.cert) };
  const writeKubeconfig = (name: string, user: object): string =>
    save(`${name}.kubeconfig`, kubeconfigOf(name, endpoint, [{ name, user }]));
  const files = {
    ca: save('ca.crt', ca.cert),
    cert: save('apiserver.crt', serving.cert),
    key: save('apiserver.key', serving.key),
    serviceAccountKey: save('sa.key', signer.privateKey),
    serviceAccountPublicKey: save('sa.pub', signer.publicKey),
    admin: writeKubeconfig('admin', {
      'client-certificate-data': btoa(adminPair.cert),
      'client-key-data': btoa(adminPair.key),
    }),
  };

  const admin = KubeClient.from({ env, kubeconfig: files.admin });
  const etcd = new Child(
    [
      programs?.etcd ?? 'etcd',
      `--data-dir=${join(dir, 'etcd')}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      '--heartbeat-interval=20',
      '--election-timeout=200',
      '--unsafe-no-fsync',
    ],
    env,
    async () => {
      const probe = { timeoutMs: 2000, maxReplyBytes: 4096 };
      return (await exchangeOnce(new URL('/health', etcdUrl), { env }, probe)).status === 200;
    },
  );
  const program = programs?.['kube-apiserver'] ?? 'kube-apiserver';
  const apiServer = new Child(
    [
      program,
      `--etcd-servers=${etcdUrl}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${port}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.0.0.0/24',
      `--authorization-mode=${options.authorizationMode ?? 'RBAC'}`,
      `--tls-cert-file=${files.cert}`,
      `--tls-private-key-file=${files.key}`,
      `--client-ca-file=${files.ca}`,
      `--service-account-issuer=${options.issuer ?? 'https://kubernetes.default.svc'}`,
      `--service-account-key-file=${files.serviceAccountPublicKey}`,
      `--service-account-signing-key-file=${files.serviceAccountKey}`,
      ...versionFlags(program, options),
      ...(options.flags ?? []),
    ],
    env,
    async () =>
      (await admin.exchange('GET', '/readyz')).status === 200 &&
      (await admin.get('/api/v1/namespaces/default')) !== undefined,
  );
  const close = async (): Promise<void> => {
    await Promise.all([apiServer.stop(), etcd.stop(), admin.close()]);
  };

  try {
    await etcd.start();
    await apiServer.start();
  } catch (error) {
    await close();
    throw error;
  }
  return { url, ca, files, admin, etcd, apiServer, writeKubeconfig, close };
}

/** One cluster, with a context for each user. The first is the current one. */
export function kubeconfigOf(
  clusterName: string,
  cluster: object,
  users: readonly { name: string; user: object }[],
): string {
  return stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: clusterName, cluster }],
    users,
    contexts: users.map(({ name }) => ({ name, context: { cluster: clusterName, user: name } })),
    'current-context': users[0]?.name,
  });
}

/** kube-apiserver lets only what follows its own version be changed. */
function versionFlags(program: string, { versionSuffix, env }: ClusterOptions): string[] {
  if (!versionSuffix) return [];
  const version = /v[\d.]+/.exec(`${spawnSync(program, ['--version'], { env }).stdout}`);
  // A program that does not run is reported when it is started.
  return version ? [`--version=${version[0]}${versionSuffix}`] : [];
}
