// Trust: anyone who can read the Secret, or write it or the webhook's configuration, can pose as the
// webhook. This file keeps a self-made certificate in the one and its CAs in the other. Replicas have
// no leader: each write is a compare-and-swap, and a replica whose write loses reads again.

import { IamKubeError, messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { hostOf } from '../../http/client/proxy.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/conflict.js';
import { Informer } from '../../kube/informer.js';
import { apiPath } from '../../kube/path.js';
import type { KubeObject, Secret } from '../../kube/types.js';
import type { KeyPair } from '../../pki/certificate.js';
import { type CertificateSet, planCertificates } from './certificate-plan.js';

/** Marks a Secret as ours to overwrite. */
const OWNER_ANNOTATION = 'iamkube/self-made-certificate';
const MAX_CHECK_INTERVAL_MS = 60_000;
const RETRY_MS = 1000;
const MAX_ATTEMPTS = 10;

export interface SelfMadeCertificate {
  secretName: string;
  /** The webhook configuration whose `caBundle` is kept current. */
  configurationName: string;
  /** The names and addresses by which kube-apiserver calls the webhook. */
  hosts: readonly string[];
  /** Renewal starts when a third is left. */
  lifetimeMs: number;
}

export interface KeeperOptions extends SelfMadeCertificate {
  client: KubeClient;
  kind: 'mutating' | 'validating';
  /** Of the Secret. */
  namespace: string;
  logger: Logger;
}

interface ClientConfig {
  url?: string;
  service?: { name: string; namespace: string };
  caBundle?: string;
}

interface Configuration extends KubeObject {
  webhooks?: { clientConfig: ClientConfig }[];
}

export class CertificateKeeper {
  #current: KeyPair = { cert: '', key: '' };
  /** When this replica first saw the configuration hold the CA of a staged certificate. */
  #staged: { cert: string; publishedAt: number } | undefined;
  #informers: Informer<KubeObject, true>[] = [];
  #onRenewed: ((pair: KeyPair) => void) | undefined;
  #queue = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;
  readonly #options: KeeperOptions;
  readonly #configurations: string;

  constructor(options: KeeperOptions) {
    this.#options = options;
    this.#configurations = `/apis/admissionregistration.k8s.io/v1/${options.kind}webhookconfigurations`;
  }

  /** Resolves with a certificate whose CA is published, and follows changes from then on. */
  async start(): Promise<KeyPair> {
    const { client, namespace, secretName, configurationName, logger } = this.#options;
    await this.#reconcile();
    const follow = (path: string, name: string): Informer<KubeObject, true> =>
      new Informer(client, {
        path,
        name,
        select: () => true,
        onChange: () => this.#scheduleCheck(0),
        onError: (error) => logger.error('cannot watch', { path, error: messageOf(error) }),
      });
    this.#informers = [
      follow(apiPath`/api/v1/namespaces/${namespace}/secrets`, secretName),
      follow(this.#configurations, configurationName),
    ];
    this.#scheduleCheck(RETRY_MS);
    return this.#current;
  }

  /** Calls `use` with each renewal, and now, in case there has been one since the start. */
  follow(use: (pair: KeyPair) => void): void {
    this.#onRenewed = use;
    use(this.#current);
  }

  close(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    for (const informer of this.#informers) informer.close();
  }

  #scheduleCheck(delayMs: number): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#queue = this.#queue.then(() => this.#check());
    }, delayMs);
  }

  async #check(): Promise<void> {
    const { lifetimeMs, logger } = this.#options;
    let delayMs = Math.min(lifetimeMs / 50, MAX_CHECK_INTERVAL_MS);
    try {
      if (!this.#stopped) await this.#reconcile();
    } catch (error) {
      if (!this.#stopped) logger.error('certificate not checked', { error: messageOf(error) });
      delayMs = RETRY_MS;
    }
    if (!this.#timer) this.#scheduleCheck(delayMs);
  }

  async #reconcile(): Promise<void> {
    const { client, configurationName, logger } = this.#options;
    const path = this.#configurations + apiPath`/${configurationName}`;
    await retryOnConflict('the certificate or its CA bundle', MAX_ATTEMPTS, async () => {
      // The configuration is read first, so that the Secret's bundle is never older than its own.
      const configuration = await client.get<Configuration>(path);
      const { current, next, bundle } = await this.#updateSecret();
      if (await this.#publish(path, configuration, bundle)) {
        if (next && this.#staged?.cert !== next.cert) {
          this.#staged = { cert: next.cert, publishedAt: Date.now() };
        }
      } else {
        logger.warn('no webhook of the configuration calls this server', { configurationName });
      }
      if (current.cert === this.#current.cert) return;
      this.#current = current;
      this.#onRenewed?.(current);
    });
  }

  async #updateSecret(): Promise<CertificateSet> {
    const { client, namespace, secretName: name, hosts, lifetimeMs, logger } = this.#options;
    const secrets = apiPath`/api/v1/namespaces/${namespace}/secrets`;
    const path = secrets + apiPath`/${name}`;
    const secret = await client.get<Secret>(path);
    if (Object.values(secret?.data ?? {}).some(Boolean) && !isOurs(secret)) {
      const message = `the Secret ${namespace}/${name} holds data that iamkube did not make`;
      throw new IamKubeError('irsa-secret-foreign', message);
    }

    const stored = fromSecret(secret);
    const now = Date.now();
    const staged = this.#staged?.cert === stored.next?.cert ? this.#staged : undefined;
    const settleMs = Math.min(lifetimeMs / 10, 10 * MAX_CHECK_INTERVAL_MS);
    const nextIsTrusted = staged !== undefined && now - staged.publishedAt >= settleMs;
    const planned = await planCertificates(stored, { hosts, lifetimeMs, now, nextIsTrusted });
    if (planned === stored) return stored;

    const annotations = { ...secret?.metadata.annotations, [OWNER_ANNOTATION]: 'true' };
    const body = {
      type: 'kubernetes.io/tls',
      ...secret,
      metadata: { name, ...secret?.metadata, annotations },
      data: toSecretData(planned),
    };
    await (secret ? client.replace(path, body) : client.create(secrets, body));
    logger.info('certificate Secret written', { secret: name, staged: !!planned.next });
    return planned;
  }

  /** Returns whether any webhook calls this server. The others are left as they are. */
  async #publish(
    path: string,
    configuration: Configuration | undefined,
    bundle: string,
  ): Promise<boolean> {
    const { client, hosts, logger } = this.#options;
    const caBundle = btoa(bundle);
    const ours = (configuration?.webhooks ?? [])
      .map(({ clientConfig }) => clientConfig)
      .filter((config) => hosts.includes(calledHost(config)));
    if (ours.some((config) => config.caBundle !== caBundle)) {
      for (const config of ours) config.caBundle = caBundle;
      await client.replace(path, configuration);
      logger.info('CA bundle published');
    }
    return ours.length > 0;
  }
}

function calledHost({ service, url = '' }: ClientConfig): string {
  return service ? `${service.name}.${service.namespace}.svc` : hostOf(new URL(url));
}

function isOurs(secret: Secret | undefined): boolean {
  return secret?.metadata.annotations?.[OWNER_ANNOTATION] === 'true';
}

function fromSecret(secret: Secret | undefined): CertificateSet {
  const text = (key: string): string => atob(secret?.data?.[key] ?? '');
  const pair = (name: string): KeyPair => ({ cert: text(`${name}.crt`), key: text(`${name}.key`) });
  const next = text('next.crt') ? pair('next') : undefined;
  return { current: pair('tls'), next, bundle: text('ca.crt') };
}

function toSecretData({ current, next, bundle }: CertificateSet): Secret['data'] {
  return {
    'tls.crt': btoa(current.cert),
    'tls.key': btoa(current.key),
    'ca.crt': btoa(bundle),
    ...(next && { 'next.crt': btoa(next.cert), 'next.key': btoa(next.key) }),
  };
}
