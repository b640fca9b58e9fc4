// One cluster's access entries: as the API shows them, and as the cluster enforces them.
import { randomUUID } from 'node:crypto';
import type { AssociatedPolicy } from '../../access/model/picture.js';
import { accessPolicyArn, accessPolicyName } from '../../access/model/policies.js';
import { type Principal, parsePrincipal } from '../../aws/arn.js';
import type { Directory } from '../iam/directory.js';
import {
  checkNamespaces,
  checkPolicyFits,
  checkType,
  type KubernetesNames,
  namesOf,
  POLICY_NAMES,
} from './entry-rules.js';
import { eksError } from './errors.js';
import type { Lag } from './lag.js';

const MAX_ENTRIES = 3000;

export interface EntryInput extends Partial<KubernetesNames> {
  readonly principalArn: string;
  /** Default: `STANDARD`. */
  readonly type?: string;
  readonly tags?: Readonly<Record<string, string>>;
}

export interface PolicyAssociation extends AssociatedPolicy {
  readonly associatedAt: Date;
  readonly modifiedAt: Date;
}

export interface StoredEntry extends Required<EntryInput> {
  readonly accessEntryArn: string;
  readonly createdAt: Date;
  readonly modifiedAt: Date;
  readonly policies: readonly PolicyAssociation[];
  /** The ID that the principal had when the entry was made. The API never shows it. */
  readonly principalId: string;
  readonly clientRequestToken?: string;
}

export class Entries {
  readonly #clusterArn: string;
  readonly #iam: Directory;
  readonly #lag: Lag;
  /** By principal ARN. */
  readonly #shown = new Map<string, StoredEntry>();
  /** By principal ID. */
  readonly #enforced = new Map<string, StoredEntry>();

  constructor(clusterArn: string, iam: Directory, lag: Lag) {
    this.#clusterArn = clusterArn;
    this.#iam = iam;
    this.#lag = lag;
  }

  all(): StoredEntry[] {
    return [...this.#shown.values()];
  }

  get(principalArn: string): StoredEntry {
    const entry = this.#shown.get(principalArn);
    if (entry) return entry;
    const message =
      "The specified principalArn could not be found. You can view your available access entries with 'list-access-entries'.";
    throw eksError('ResourceNotFound', message);
  }

  enforcedFor(principalId: string): StoredEntry | undefined {
    return this.#enforced.get(principalId);
  }

  /** Adds an entry that has been in force since before the sandbox started. */
  seed(input: EntryInput, policies: readonly AssociatedPolicy[], at: Date): void {
    let entry = this.#newEntry(input, at);
    for (const policy of policies) entry = this.#withPolicy(entry, policy, at);
    this.#shown.set(entry.principalArn, entry);
    this.#enforced.set(entry.principalId, entry);
  }

  create(input: EntryInput, clientRequestToken?: string): StoredEntry {
    const existing = this.#shown.get(input.principalArn);
    if (clientRequestToken && existing?.clientRequestToken === clientRequestToken) return existing;
    return this.#put({ ...this.#newEntry(input, new Date()), clientRequestToken });
  }

  /** A name that is left out goes back to its default. */
  update(principalArn: string, names: Partial<KubernetesNames>): StoredEntry {
    const entry = this.get(principalArn);
    const principal = parsePrincipal(principalArn) as Principal;
    return this.#put({
      ...entry,
      ...namesOf(entry.type, principal, names),
      modifiedAt: new Date(),
    });
  }

  setTags(entry: StoredEntry, tags: StoredEntry['tags']): void {
    this.#put({ ...entry, tags });
  }

  delete(principalArn: string): void {
    const { principalId } = this.get(principalArn);
    this.#shown.delete(principalArn);
    this.#lag.add(() => this.#enforced.delete(principalId));
  }

  associate(principalArn: string, policy: AssociatedPolicy): PolicyAssociation {
    const entry = this.#withPolicy(this.get(principalArn), policy, new Date());
    return this.#put(entry).policies.at(-1) as PolicyAssociation;
  }

  disassociate(principalArn: string, policyArn: string): void {
    const entry = this.get(principalArn);
    const policies = entry.policies.filter((it) => it.policyArn !== policyArn);
    if (policies.length === entry.policies.length) {
      throw eksError('ResourceNotFound', 'The specified policyArn is not associated.');
    }
    this.#put({ ...entry, policies });
  }

  #put(entry: StoredEntry): StoredEntry {
    this.#shown.set(entry.principalArn, entry);
    this.#lag.add(() => this.#enforced.set(entry.principalId, entry));
    return entry;
  }

  #newEntry(input: EntryInput, at: Date): StoredEntry {
    const { principalArn, type = 'STANDARD', tags = {} } = input;
    const principal = parsePrincipal(principalArn);
    const principalId = this.#iam.idOf(principalArn);
    if (!principal || !principalId) {
      throw eksError(
        'InvalidParameter',
        'The specified principalArn is invalid: invalid principal.',
      );
    }
    checkType(type, principal, this.#iam.account.account);
    const names = namesOf(type, principal, input);
    // Another account's role has one ID, whatever path it is written with.
    if (this.#shown.has(principalArn) || this.all().some((it) => it.principalId === principalId)) {
      const message = 'The specified access entry resource is already in use on this cluster.';
      throw eksError('ResourceInUse', message);
    }
    if (this.#shown.size >= MAX_ENTRIES) {
      throw eksError('ResourceLimitExceeded', `A cluster may have ${MAX_ENTRIES} access entries.`);
    }
    const prefix = this.#clusterArn.replace(':cluster/', ':access-entry/');
    const accessEntryArn = [
      prefix,
      principal.type,
      principal.account,
      principal.name,
      randomUUID(),
    ].join('/');
    const times = { createdAt: at, modifiedAt: at };
    return {
      principalArn,
      principalId,
      accessEntryArn,
      type,
      tags,
      policies: [],
      ...names,
      ...times,
    };
  }

  /** Associating a policy again replaces its scope. */
  #withPolicy(
    entry: StoredEntry,
    { policyArn, namespaces }: AssociatedPolicy,
    at: Date,
  ): StoredEntry {
    if (!accessPolicyName(policyArn)) {
      throw eksError('InvalidParameter', 'The policyArn parameter format is not valid');
    }
    const { partition } = this.#iam.account;
    const name = POLICY_NAMES.find((it) => accessPolicyArn(partition, it) === policyArn);
    if (!name) throw eksError('ResourceNotFound', 'The specified policyArn could not be found.');
    checkPolicyFits(entry.type, name);
    if (namespaces) checkNamespaces(namespaces);
    const earlier = entry.policies.find((it) => it.policyArn === policyArn);
    const times = { associatedAt: earlier?.associatedAt ?? at, modifiedAt: at };
    const others = entry.policies.filter((it) => it !== earlier);
    return { ...entry, policies: [...others, { policyArn, namespaces, ...times }] };
  }
}
