import type { AwsIdentity } from '../aws/identity.js';
import type { Refusal } from '../core/verdict.js';
import { type IndexOptions, MappingIndex } from './lookup.js';
import { findEntry, type Mapped, mapIdentity } from './mapper.js';
import type { Entry, Mappings } from './model.js';
import { type NearestMiss, nearestMiss } from './nearest-miss.js';
import { describeDifference, findUpstream } from './upstream.js';

export interface DiagnoseOptions extends IndexOptions {
  reservedPrefixes?: readonly string[];
}

export interface Diagnosis {
  /** What `iamkube server` answers. */
  readonly result: Mapped | Refusal;
  /** When the caller has no entry of its own, even if its account is mapped. */
  readonly nearestMiss?: NearestMiss;
  /** The entry that EKS or the Go server would use; with none, they refuse the caller. */
  readonly upstreamEntry?: Entry;
  /** One line, only if they would not do as iamkube does. */
  readonly upstreamDifference?: string;
}

/** What these sources, tried in order, make of a caller, and why. */
export async function diagnose(
  identity: AwsIdentity,
  sources: readonly Mappings[],
  options: DiagnoseOptions = {},
): Promise<Diagnosis> {
  const { reservedPrefixes } = options;
  const backends = sources.map(({ mode, entries }) => {
    return { mode, reservedPrefixes, index: new MappingIndex(entries, options) };
  });
  const hit = findEntry(identity, backends);
  const upstreamEntry = findUpstream(identity, sources, options);
  const mode = hit?.backend.mode ?? 'EKSConfigMap';
  // EC2 is not asked, so its placeholder stays in the result.
  const result = await mapIdentity(identity, backends, async () => '{{EC2PrivateDNSName}}');
  // A refusal for a dead entry names that entry itself.
  const isExplained = hit
    ? hit.entry.match !== 'account'
    : result.kind !== 'mapped' && result.reason.code === 'mapping-entry-dead';
  const deadEntry = backends.map(({ index }) => index.findDead(identity)).find(Boolean);
  return {
    result,
    nearestMiss: isExplained ? undefined : nearestMiss(identity, sources, deadEntry),
    upstreamEntry,
    upstreamDifference: describeDifference(mode, hit?.entry, upstreamEntry),
  };
}
