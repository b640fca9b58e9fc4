import type { Locate, Mappings } from '../model.js';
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
  const ordered: { order: string; object: IdentityMappingObject }[] = [];
  for (const object of objects) {
    ordered.push({
      order: [object.metadata.creationTimestamp, object.metadata.name].join(),
      object,
    });
    yield;
  }
  ordered.sort((a, b) => (a.order < b.order ? -1 : 1));
  for (const { object } of ordered) {
    readSpec(reader, treeOf(object.spec), locateAt(`iamidentitymapping/${object.metadata.name}`));
    yield;
  }
  return reader.mappings;
}

/** An object has no sections. Its one `arn` may name a user as well, as a `rolearn` may. */
export function readSpec(reader: Reader, spec: Node, locate: Locate): void {
  reader.locate = locate;
  readEntry(reader, spec, 'mapRoles', ENTRY_KEYS.spec);
}
