// What EKS knows of one cluster: who may sign in, which pods get roles, and what is installed.
import { randomUUID } from 'node:crypto';
import type { AssociatedPolicy, AuthenticationMode } from '../../access/model/picture.js';
import { ACCESS_POLICIES, accessPolicyArn } from '../../access/model/policies.js';
import { parsePrincipal } from '../../aws/arn.js';
import { AGENT_ADDON } from '../../aws/pod-identity.js';
import { parseTrustPolicy, type TrustPolicy } from '../../aws/trust-policy/parse.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import type { Directory } from '../iam/directory.js';
import { AwsError } from '../sts/protocol.js';
import { Entries, type EntryInput } from './entries.js';
import { eksError } from './errors.js';
import { Lag } from './lag.js';
import { type AssociationSeed, Associations } from './pod-identity/associations.js';

/** A cluster moves through these one step at a time, and never back. */
export const MODES = ['CONFIG_MAP', 'API_AND_CONFIG_MAP', 'API'] as const;

export interface EntrySeed extends EntryInput {
  readonly policies?: readonly AssociatedPolicy[];
}

/** How a cluster starts. The creator and the entries' principals are added to an account that lacks them. */
export interface AccessSeed {
  /** Default: `API_AND_CONFIG_MAP`. */
  authenticationMode?: AuthenticationMode;
  /** The ARN of a user or role: a hidden admin under `CONFIG_MAP`, and after that an entry. */
  creator?: string;
  accessEntries?: readonly EntrySeed[];
  /** Their roles are not checked, as a role can be changed or deleted once it is associated. */
  podIdentityAssociations?: readonly AssociationSeed[];
  /** The trust policies of other accounts' roles, by ARN, for use as target roles. */
  crossAccountRoles?: Readonly<Record<string, object>>;
  /** The status of each add-on, by name. Default: the Pod Identity agent, `ACTIVE`. */
  addons?: Readonly<Record<string, string>>;
  /** The selectors of each Fargate profile, by name. They are only shown: no pod is scheduled. */
  fargateProfiles?: Readonly<Record<string, readonly FargateSelector[]>>;
  /** Whether the cluster is in Auto Mode, whose nodes need no add-on for Pod Identity. */
  autoMode?: boolean;
}

export interface FargateSelector {
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

export interface Update {
  readonly id: string;
  readonly mode: AuthenticationMode;
  readonly createdAt: Date;
  readonly clientRequestToken?: string;
  status: 'InProgress' | 'Successful';
}

export class EksCluster {
  readonly arn: string;
  readonly name: string;
  readonly creator: string | undefined;
  readonly createdAt = new Date(Date.now() - 3_600_000);
  readonly entries: Entries;
  readonly associations: Associations;
  readonly crossAccountRoles: ReadonlyMap<string, TrustPolicy>;
  readonly addons: Map<string, string>;
  readonly fargateProfiles: ReadonlyMap<string, readonly FargateSelector[]>;
  readonly autoMode: boolean;
  readonly updates: Update[] = [];
  readonly iam: Directory;
  readonly #lag: Lag;
  #mode: AuthenticationMode;

  constructor(arn: string, seed: AccessSeed, iam: Directory, lagMs: () => number) {
    const { authenticationMode = 'API_AND_CONFIG_MAP', creator, accessEntries = [] } = seed;
    if (!MODES.includes(authenticationMode)) {
      throw new IamKubeError('usage', `the authentication mode must be one of ${MODES.join(', ')}`);
    }
    if (authenticationMode === 'CONFIG_MAP' && accessEntries.length > 0) {
      throw new IamKubeError('usage', 'a cluster in the mode CONFIG_MAP has no access entries');
    }
    this.arn = arn;
    this.name = arn.slice(arn.indexOf('/') + 1);
    this.creator = creator;
    this.iam = iam;
    this.#mode = authenticationMode;
    this.#lag = new Lag(lagMs);
    this.entries = new Entries(arn, iam, this.#lag);
    this.associations = new Associations(arn, iam, this.#lag);
    for (const it of seed.podIdentityAssociations ?? []) this.associations.seed(it, this.createdAt);
    this.crossAccountRoles = new Map(
      Object.entries(seed.crossAccountRoles ?? {}).map(([roleArn, policy]) => [
        roleArn,
        parseTrustPolicy(JSON.stringify(policy), roleArn),
      ]),
    );
    this.addons = new Map(Object.entries(seed.addons ?? { [AGENT_ADDON]: 'ACTIVE' }));
    this.fargateProfiles = new Map(Object.entries(seed.fargateProfiles ?? {}));
    this.autoMode = seed.autoMode ?? false;

    const arns = [creator ?? '', ...accessEntries.map(({ principalArn }) => principalArn)];
    iam.seed(arns.flatMap((it) => parsePrincipal(it) ?? []));
    if (creator !== undefined && !iam.idOf(creator)) {
      throw new IamKubeError('usage', `the creator ${quote(creator)} is not a user or role`);
    }
    for (const entry of accessEntries) this.#seed(entry);
    if (authenticationMode !== 'CONFIG_MAP') this.#admitCreator(this.createdAt);
  }

  get mode(): AuthenticationMode {
    return this.#mode;
  }

  get isUpdating(): boolean {
    return this.updates.at(-1)?.status === 'InProgress';
  }

  /** Lets the changes whose lag has passed take effect. Every reader starts here. */
  settled(): this {
    this.#lag.settle();
    return this;
  }

  changeMode(mode: AuthenticationMode, clientRequestToken?: string): Update {
    const repeated = this.updates.find((it) => it.clientRequestToken === clientRequestToken);
    if (clientRequestToken && repeated) return repeated;
    if (this.isUpdating) {
      throw eksError('ResourceInUse', 'The cluster already has an update in progress.');
    }
    if (MODES.indexOf(mode) !== MODES.indexOf(this.#mode) + 1) {
      const message = `Unsupported authentication mode update from ${this.#mode} to ${mode}`;
      throw eksError('InvalidParameter', message);
    }
    const update: Update = {
      id: randomUUID(),
      mode,
      createdAt: new Date(),
      clientRequestToken,
      status: 'InProgress',
    };
    this.updates.push(update);
    this.#lag.add(() => {
      if (this.#mode === 'CONFIG_MAP') this.#admitCreator(new Date());
      this.#mode = mode;
      update.status = 'Successful';
    });
    return update;
  }

  #admitCreator(at: Date): void {
    const { creator: principalArn } = this;
    if (!principalArn || !this.iam.idOf(principalArn)) return;
    if (this.entries.all().some((it) => it.principalArn === principalArn)) return;
    const { name } = ACCESS_POLICIES['cluster-admin'];
    const policyArn = accessPolicyArn(this.iam.account.partition, name);
    this.entries.seed({ principalArn }, [{ policyArn }], at);
  }

  #seed(entry: EntrySeed): void {
    try {
      this.entries.seed(entry, entry.policies ?? [], this.createdAt);
    } catch (cause) {
      if (!(cause instanceof AwsError)) throw cause;
      const message = `EKS refuses the entry for ${quote(entry.principalArn)}: ${cause.message}`;
      throw new IamKubeError('usage', message, { cause });
    }
  }
}
