import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/error.js';
import { Limiter } from '../../core/limiter.js';
import type { Logger } from '../../core/log.js';
import { SingleFlight } from '../../core/single-flight.js';
import type { KubeClient } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import { apiPath } from '../../kube/path.js';
import type { KubeObject } from '../../kube/types.js';
import {
  annotationNames,
  readServiceAccount,
  type ServiceAccountConfig,
} from '../../workload/irsa/annotations.js';
import type { InjectionSettings } from '../../workload/irsa/settings.js';

/** A pod waits for two calls at most, which fits the 10 s that kube-apiserver gives a webhook. */
const LOOKUP_TIMEOUT_MS = 3000;
const MAX_RUNNING_LOOKUPS = 500;
const GRACE_POLL_MS = 20;

export interface AccountsOptions {
  client: KubeClient;
  settings: InjectionSettings;
  /** How long to wait for an account that does not exist. Default: 0. */
  graceMs?: number;
  onLookup(result: 'found' | 'missing' | 'failed'): void;
  logger: Logger;
}

/** Every ServiceAccount of the cluster, from a watch or, when that may lag, by a live read. */
export class Accounts {
  readonly informer: Informer<KubeObject, ServiceAccountConfig>;
  readonly #options: AccountsOptions;
  readonly #read: (account: KubeObject) => ServiceAccountConfig;
  readonly #lookups = new SingleFlight<ServiceAccountConfig | undefined>();
  readonly #limiter = new Limiter({
    maxInFlight: MAX_RUNNING_LOOKUPS,
    overloaded: {
      code: 'irsa-lookup-failed',
      message: `${MAX_RUNNING_LOOKUPS} other lookups are under way`,
    },
  });

  constructor(options: AccountsOptions) {
    const { client, settings, logger } = options;
    const names = annotationNames(settings.annotationPrefix);
    this.#options = options;
    this.#read = ({ metadata }) => readServiceAccount(metadata.annotations, settings, names);
    this.informer = new Informer(client, {
      path: '/api/v1/serviceaccounts',
      select: this.#read,
      onError: (error) => logger.error('cannot watch ServiceAccounts', { error: messageOf(error) }),
    });
  }

  get live(): boolean {
    return this.informer.live;
  }

  cached(namespace: string, name: string): ServiceAccountConfig | undefined {
    return this.informer.items.get(`${namespace}/${name}`);
  }

  /** Asks the API server. Undefined means that the account does not exist; a failure throws. */
  async lookUp(namespace: string, name: string): Promise<ServiceAccountConfig | undefined> {
    const deadline = Date.now() + (this.#options.graceMs ?? 0);
    const key = `${namespace}/${name}`;
    let joined = true;
    const call = (): Promise<ServiceAccountConfig | undefined> => {
      joined = false;
      return this.#get(namespace, name);
    };
    let account = await this.#lookups.run(key, call);
    // A call that was already under way may have read the account before it was made or given its
    // role. The next one starts after this pod arrived, and all who joined late share it.
    if (joined && !account?.roleArn) account = await this.#lookups.run(key, call);

    while (!account && Date.now() < deadline) {
      await sleep(GRACE_POLL_MS);
      account = this.cached(namespace, name);
    }
    return account;
  }

  // The result is not cached: it could overwrite a later event of the watch.
  async #get(namespace: string, name: string): Promise<ServiceAccountConfig | undefined> {
    const { client, onLookup } = this.#options;
    try {
      const path = apiPath`/api/v1/namespaces/${namespace}/serviceaccounts/${name}`;
      const found = await this.#limiter.run(() =>
        client.get<KubeObject>(path, { timeoutMs: LOOKUP_TIMEOUT_MS }),
      );
      const account = found && this.#read(found);
      onLookup(account ? 'found' : 'missing');
      return account;
    } catch (error) {
      onLookup('failed');
      throw error;
    }
  }
}
