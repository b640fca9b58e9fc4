// The calls to EKS that lead from a principal's access entry to the wanted one.

import {
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  DeleteAccessEntryCommand,
  DisassociateAccessPolicyCommand,
  UpdateAccessEntryCommand,
} from '@aws-sdk/client-eks';
import { parseArn, parsePrincipal } from '../../aws/arn.js';
import type { EksApi } from '../../aws/eks-client.js';
import { awsCodeOf } from '../../aws/iam-client.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import type { Identity } from '../model/identities.js';
import type { AccessEntry, AssociatedPolicy } from '../model/picture.js';
import { describePolicy } from '../model/policies.js';
import { type Draft, unsupported } from './draft.js';
import {
  defaultUsername,
  haveSameItems,
  NODE_TYPES,
  type WantedAccess,
  whyNotInEntry,
  whyNotOfType,
} from './wanted.js';

/**
 * EKS sees a new role or user some seconds after IAM does. IAM was not asked about one of another
 * account, so there the same refusal more likely means a mistyped ARN, and is not waited out.
 */
export class PrincipalNotSeen extends IamKubeError {}

/** The entry that admits a principal. An ARN with no path stands for the role under any path. */
export function liveEntryOf(draft: Draft, arn: string): AccessEntry | undefined {
  const hasNoPath = parsePrincipal(arn)?.path === '/';
  return draft
    .entriesOf(arn)
    .find((it) => !it.stale && (hasNoPath || it.principalArn.toLowerCase() === arn.toLowerCase()));
}

/** Adopts the entry that exists, replaces a stale one, or creates one. Rights are added first. */
export function setEntry(draft: Draft, wanted: WantedAccess): void {
  const existing = liveEntryOf(draft, wanted.principalArn);
  checkEntry(wanted, existing);
  for (const entry of draft.entriesOf(wanted.principalArn)) {
    if (entry.stale) deleteEntry(draft, entry);
  }
  const entry = existing ?? createEntry(draft, wanted);
  const { principalArn } = entry;
  const { client, cluster } = eksOf(draft);
  const input = { clusterName: cluster.name, principalArn };

  for (const policy of wanted.policies) {
    const held = entry.policies.find(({ policyArn }) => policyArn === policy.policyArn);
    if (held && haveSameScope(held, policy)) continue;
    const { policyArn, namespaces } = policy;
    const accessScope = namespaces
      ? { type: 'namespace' as const, namespaces: [...namespaces] }
      : { type: 'cluster' as const };
    draft.entryChanges.push({
      action: held ? 'update' : 'create',
      summary: `give ${principalArn} ${describePolicy(policy)}`,
      details: held && [`in place of ${describePolicy(held)}`],
      apply: () =>
        client.send(new AssociateAccessPolicyCommand({ ...input, policyArn, accessScope })),
    });
  }

  // EKS itself names the callers of a node's entry.
  const { username = entry.username, groups } = entry.type === 'STANDARD' ? wanted : entry;
  if (username !== entry.username || !haveSameItems(groups, entry.groups)) {
    draft.entryChanges.push({
      action: 'update',
      summary: `make the access entry of ${principalArn} sign in ${describeUser({ username, groups })}`,
      details: [`in place of ${describeUser(entry)}`],
      // AWS does not say what becomes of a field that is left out, so both are sent.
      apply: () =>
        client.send(
          new UpdateAccessEntryCommand({ ...input, username, kubernetesGroups: [...groups] }),
        ),
    });
  }

  for (const policy of entry.policies) {
    const { policyArn } = policy;
    if (wanted.policies.some((it) => it.policyArn === policyArn)) continue;
    draft.entryChanges.push({
      action: 'delete',
      summary: `take ${describePolicy(policy)} from ${principalArn}`,
      apply: () => client.send(new DisassociateAccessPolicyCommand({ ...input, policyArn })),
    });
  }
  draft.entries.set(principalArn, { ...entry, username, groups, policies: wanted.policies });
}

export function deleteEntry(draft: Draft, entry: AccessEntry): void {
  const { principalArn, stale, policies } = entry;
  const { client, cluster } = eksOf(draft);
  draft.entries.delete(principalArn);
  draft.entryChanges.push({
    action: 'delete',
    summary: `delete the ${stale ? 'stale ' : ''}access entry of ${principalArn}`,
    details: [describeUser(entry), ...policies.map(describePolicy)],
    apply: () =>
      client.send(new DeleteAccessEntryCommand({ clusterName: cluster.name, principalArn })),
  });
}

export function describeUser({ username, groups }: Identity): string {
  return `as ${username}${groups.length > 0 ? `, in ${groups.join(', ')}` : ''}`;
}

function createEntry(draft: Draft, wanted: WantedAccess): AccessEntry {
  const { principalArn, type, username, groups } = wanted;
  const tags = settableTags(wanted.tags);
  const { client, cluster } = eksOf(draft);
  const user = NODE_TYPES[type] ?? { username: username ?? defaultUsername(principalArn), groups };
  const names = type === 'STANDARD' ? { username, kubernetesGroups: [...groups] } : {};
  const input = { clusterName: cluster.name, principalArn, type, tags, ...names };
  draft.entryChanges.push({
    action: 'create',
    summary: `create an access entry for ${principalArn}`,
    details: [type === 'STANDARD' ? describeUser(user) : `of the type ${type}`],
    apply: () =>
      client.send(new CreateAccessEntryCommand(input)).catch((error: unknown) => {
        const isOwn = parseArn(principalArn)?.account === parseArn(cluster.arn)?.account;
        if (!isOwn || !isInvalidPrincipal(error)) throw error;
        throw new PrincipalNotSeen('eks-request-failed', messageOf(error), { cause: error });
      }),
  });
  return { principalArn, type, tags, ...user, policies: [] };
}

function isInvalidPrincipal(error: unknown): boolean {
  return awsCodeOf(error) === 'InvalidParameter' && /invalid principal/i.test(messageOf(error));
}

/** CloudFormation tags eksctl's entries with `aws:` keys. EKS refuses those from us, and an empty map. */
function settableTags(tags: WantedAccess['tags'] = {}): Record<string, string> | undefined {
  const own = Object.entries(tags).filter(([key]) => !/^aws:/i.test(key));
  return own.length > 0 ? Object.fromEntries(own) : undefined;
}

/** What EKS would refuse is refused before the first change is made. */
function checkEntry(wanted: WantedAccess, existing: AccessEntry | undefined): void {
  const { principalArn, type, username, groups } = wanted;
  const refuse = (fault: string): never => {
    throw unsupported(`no access entry for ${principalArn}: ${fault}`);
  };
  if (existing && existing.type !== type) {
    refuse(`its entry has the type ${existing.type}, which cannot change; revoke it first`);
  }
  if (!existing && !/^arn:[^/]+:(?:user\/|role\/(?!aws-service-role\/))/.test(principalArn)) {
    refuse('EKS takes only IAM users, and roles that are not service-linked');
  }
  const newGroups = groups.filter((group) => !existing?.groups.includes(group));
  const newUsername = username === existing?.username ? undefined : username;
  const fault =
    whyNotOfType({ ...wanted, username: newUsername, groups: newGroups }) ??
    whyNotInEntry(newUsername, newGroups);
  const hint = newGroups.includes('system:masters') ? '; use the policy cluster-admin' : '';
  if (fault) refuse(fault + hint);
}

function haveSameScope(
  { namespaces: a }: AssociatedPolicy,
  { namespaces: b }: AssociatedPolicy,
): boolean {
  return a && b ? haveSameItems(a, b) : a === b;
}

function eksOf({ target }: Draft): EksApi {
  if (target.eks) return target.eks;
  throw unsupported('only an EKS cluster has access entries');
}
