import type { Entry, Locate, Mappings } from '../model.js';
import { type Node, treeOf } from '../syntax/tree.js';
import type { Work } from '../work.js';
import { ENTRY_KEYS, readEntry } from './entry.js';
import { locateAt, Reader } from './reader.js';

export const IDENTITY_MAPPINGS_PATH = '/apis/iamauthenticator.k8s.aws/v1alpha1/iamidentitymappings';

export interface IdentityMappingObject {
  readonly metadata: { readonly name: string; readonly creationTimestamp?: string };
  readonly spec?: unknown;
}

/**
 * Reads IAMIdentityMapping objects by their spec, never their status. The last of duplicates
 * wins, so they are taken in order of creation, then of name: the same on every replica.
 * For one object, `entries[0].key` is its `status.canonicalARN`.
 */
export function* parseIdentityMappings(objects: Iterable<IdentityMappingObject>): Work<Mappings> {
  const reader = new Reader('CRD', locateAt(''));
  const ages: string[] = [];
  for (const { metadata, spec } of objects) {
    readSpec(reader, treeOf(spec), locateAt(`iamidentitymapping/${metadata.name}`));
    if (reader.mappings.entries.length > ages.length) {
      ages.push(`${metadata.creationTimestamp ?? ''} ${metadata.name}`);
    }
    yield;
  }
  return { ...reader.mappings, entries: yield* duplicatesByAge(reader.mappings.entries, ages) };
}

/** Sorting everything could not be paused, and only the order among duplicates matters. */
function* duplicatesByAge(entries: readonly Entry[], ages: readonly string[]): Work<Entry[]> {
  const counts = new Map<string, number>();
  for (const { key } of entries) {
    counts.set(key, (counts.get(key) ?? 0) + 1);
    yield;
  }
  const unique: Entry[] = [];
  const duplicates: { entry: Entry; age: string }[] = [];
  for (const [position, entry] of entries.entries()) {
    if (counts.get(entry.key) === 1) unique.push(entry);
    else duplicates.push({ entry, age: ages[position] ?? '' });
    yield;
  }
  duplicates.sort((a, b) => (a.age < b.age ? -1 : 1));
  return unique.concat(duplicates.map(({ entry }) => entry));
}

/** An object has no sections. Its one `arn` may name a user as well, as a `rolearn` may. */
export function readSpec(reader: Reader, spec: Node, locate: Locate): void {
  reader.locate = locate;
  readEntry(reader, spec, 'mapRoles', ENTRY_KEYS.spec);
}
