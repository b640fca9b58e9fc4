import type { Follower } from '../../config/follower.js';
import type { Sources } from '../../config/sources.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import { isJsonObject } from '../../core/json.js';
import type { Logger } from '../../core/log.js';
import { quote } from '../../core/quote.js';
import type { Reason } from '../../core/verdict.js';
import type { KubeClient } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import { apiPath } from '../../kube/path.js';
import type { ConfigMap } from '../../kube/types.js';
import { readServiceAccount, type ServiceAccountConfig } from '../../workload/irsa/annotations.js';
import type { InjectionSettings } from '../../workload/irsa/settings.js';
import { parseRoleFile } from './role-file.js';
import { wordsByAccount } from './still-named.js';

const NAME = 'pod-identity-webhook';
/** Two versions of this many, all faulty, fit in the heap beside the cache of ServiceAccounts. */
const MAX_ENTRIES = 100_000;
const MAX_LOGGED_PROBLEMS = 100;
const FIELDS = {
  roleArn: 'RoleARN',
  audience: 'Audience',
  regionalSts: 'UseRegionalSTS',
  tokenExpiration: 'TokenExpiration',
};
/** Go matches the names of JSON fields without regard to case. */
const FIELD_BY_LOWER_CASE = new Map(Object.values(FIELDS).map((it) => [it.toLowerCase(), it]));

/** By `namespace/name`, where the namespace may be `*`. */
type RolesByAccount = ReadonlyMap<string, ServiceAccountConfig>;

interface RoleTable {
  readonly entries: RolesByAccount;
  /** One line for each entry that is left out or has a bad value. */
  readonly problems: readonly string[];
}

/** Reads the `config` key. A bad entry spoils only itself; a bad document throws. */
export function parseRoleTable(text: string, settings: InjectionSettings): RoleTable {
  // As in amazon-eks-pod-identity-webhook, --sts-regional-endpoint and --compose-role-arn do not
  // apply to these entries.
  const defaults = { ...settings, regionalSts: false, roleArnPrefix: undefined };
  const entries = new Map<string, ServiceAccountConfig>();
  const problems: string[] = [];
  const { value, errorAt } = parseRoleFile(text, `ConfigMap ${NAME}, key config`);
  if (value !== null && !isJsonObject(value)) {
    throw errorAt([], 'expected an object whose keys are namespace/name');
  }
  const written = Object.entries(value ?? {});
  if (written.length > MAX_ENTRIES) throw errorAt([], `has over ${MAX_ENTRIES} entries`);
  for (const [key, entry] of written) {
    if (!/^(\*|[^/*]+)\/[^/*]+$/.test(key)) {
      problems.push(`${quote(key)}: expected namespace/name or */name; the entry is left out`);
      continue;
    }
    const account = readEntry(entry, defaults);
    entries.set(key, account);
    problems.push(...(account.faults ?? []).map(({ message }) => `${quote(key)}: ${message}`));
  }
  return { entries, problems };
}

function readEntry(entry: unknown, settings: InjectionSettings): ServiceAccountConfig {
  const values: Record<string, string> = {};
  let problem = isJsonObject(entry) ? undefined : 'is not an object';
  for (const [key, value] of isJsonObject(entry) ? Object.entries(entry) : []) {
    const field = FIELD_BY_LOWER_CASE.get(key.toLowerCase());
    if (!field) problem = `has the unknown field ${quote(key, 80)}`;
    else if (typeof value === 'string') values[field] = value;
    else if (value !== null) problem = `has a list or object as its ${field}`;
  }
  if (values[FIELDS.tokenExpiration] === '0') delete values[FIELDS.tokenExpiration];
  const account = readServiceAccount(values, settings, FIELDS);
  if (!problem) return account;
  const fault: Reason = { code: 'irsa-config-invalid', message: `the ConfigMap entry ${problem}` };
  return { ...account, faults: [fault, ...(account.faults ?? [])] };
}

/**
 * The entries that a broken version still names, with the same role. Every other account of either
 * version gets an entry with no role, so that it does not fall back on the one for any namespace.
 */
export function stillGranted(entries: RolesByAccount, text: string): RolesByAccount {
  const named = wordsByAccount(text);
  const noRole = readServiceAccount();
  return new Map(
    [...entries.keys(), ...named.keys()].map((key) => {
      const entry = entries.get(key);
      return [key, entry && named.get(key)?.has(entry.roleArn) ? entry : noRole];
    }),
  );
}

export interface ConfigMapOptions {
  client: KubeClient;
  namespace: string;
  settings: InjectionSettings;
  sources: Sources;
  logger: Logger;
}

/** Follows the ConfigMap that gives roles to accounts without annotating them. */
export class ConfigMapRoles {
  /** Set while the ConfigMap does not parse. */
  fault: Reason | undefined;
  readonly informer: Informer<ConfigMap, string>;
  readonly #follower: Follower<string, RolesByAccount | undefined>;

  constructor({ client, namespace, settings, sources, logger }: ConfigMapOptions) {
    const name = `${namespace}/${NAME}`;
    this.#follower = sources.follow<string, RolesByAccount | undefined>(
      { kind: 'irsa-config-map', name },
      undefined,
      {
        parse: (text) => {
          const { entries, problems } = parseRoleTable(text, settings);
          for (const problem of problems.slice(0, MAX_LOGGED_PROBLEMS)) {
            logger.warn('ConfigMap entry is faulty', { problem });
          }
          logger.info('ConfigMap loaded', { entries: entries.size, problems: problems.length });
          this.fault = undefined;
          return entries;
        },
        whileBroken: (entries, text = '', error) => {
          this.fault = { code: 'irsa-config-invalid', message: messageOf(error) };
          return entries && stillGranted(entries, text);
        },
      },
    );
    let seen: string | undefined;
    this.informer = new Informer<ConfigMap, string>(client, {
      path: apiPath`/api/v1/namespaces/${namespace}/configmaps`,
      name: NAME,
      select: ({ data }) => data?.config ?? '',
      onChange: () => {
        const text = this.informer.items.get(name) ?? '';
        if (text === seen) this.#follower.reachable();
        else this.#follower.update(text);
        seen = text;
      },
      onError: (error) => this.#follower.unreachable(error),
    });
  }

  /** Whether a version has ever parsed. Until then, it is unknown which ServiceAccounts have a role. */
  get loaded(): boolean {
    return this.#follower.current !== undefined;
  }

  /** Throws `irsa-not-ready` until it has loaded. */
  find(namespace: string, name: string): ServiceAccountConfig | undefined {
    const entries = this.#follower.current;
    if (!entries) {
      const message = this.fault?.message ?? `the ConfigMap ${NAME} has not been read yet`;
      throw new IamKubeError('irsa-not-ready', message);
    }
    return entries.get(`${namespace}/${name}`) ?? entries.get(`*/${name}`);
  }
}
