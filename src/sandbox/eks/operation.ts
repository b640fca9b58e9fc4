// What the operations of EKS have in common.
import * as z from 'zod';
import { pageOf, pageToken } from '../api/paging.js';
import type { RestOperations } from '../api/rest.js';
import type { CallContext } from '../api/service.js';
import type { EksCluster } from './cluster.js';
import { eksError } from './errors.js';
import type { ControlPlane } from './shapes.js';

export const MAX_TAGS = 50;

/** Every cluster, in every account and region. */
export type Fleet = () => readonly { cluster: EksCluster; controlPlane: ControlPlane }[];

export type EksContext = CallContext & { readonly fleet: Fleet };
export type EksOperations = RestOperations<EksContext>;

export const text = z.string();
export const clientRequestToken = text.optional();
export const tags = z
  .record(text.min(1).max(128), text.max(256))
  .refine((it) => Object.keys(it).length <= MAX_TAGS, `expected at most ${MAX_TAGS}`)
  .refine(
    (it) => !Object.keys(it).some((key) => /^aws:/i.test(key)),
    'the prefix aws: is reserved',
  );
export const paged = {
  maxResults: z.coerce.number().int().min(1).max(100).default(100),
  nextToken: pageToken,
};

/** A caller sees the clusters of its own account, in the region that it signed for. */
export function visibleTo({ fleet, caller: { principal }, region }: EksContext): ReturnType<Fleet> {
  const prefix = `arn:${principal.partition}:eks:${region}:${principal.account}:cluster/`;
  return fleet().filter(({ cluster }) => cluster.arn.startsWith(prefix));
}

export function find(name: string, context: EksContext): ReturnType<Fleet>[number] {
  const found = visibleTo(context).find(({ cluster }) => cluster.name === name);
  if (!found) throw eksError('ResourceNotFound', `No cluster found for name: ${name}.`);
  return found;
}

/** One page of a list, as the reply's `member`. By default an item is its own key. */
export function page<T>(
  member: string,
  all: Iterable<T>,
  { maxResults, nextToken }: { maxResults: number; nextToken?: string },
  { pageSize }: EksContext,
  keyOf: (item: T) => string = String,
): object {
  const { items, token } = pageOf(all, keyOf, Math.min(maxResults, pageSize), nextToken);
  return { [member]: items, nextToken: token };
}
