// What the operations of IAM have in common.
import * as z from 'zod';
import { IAM_NAME } from '../../aws/arn.js';
import { pageOf, pageToken } from '../api/paging.js';
import { type CallContext, type InputOf, parseInput } from '../api/service.js';
import type { Tags } from '../sts/account.js';
import { AwsError, type Tree } from '../sts/protocol.js';
import type { Directory } from './directory.js';
import { iamError, overQuota } from './errors.js';

const MAX_TAGS = 50;

export type IamContext = CallContext & { readonly iam: Directory };
type IamOperation = (input: unknown, context: IamContext) => Tree | undefined;
export type IamOperations = Readonly<Record<string, IamOperation>>;

export function operation<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (input: InputOf<Shape>, context: IamContext) => Tree | undefined,
): IamOperation {
  const schema: z.ZodObject<Shape> = z.object(shape);
  const invalid = (member: string, fault: string): AwsError => {
    const message = `1 validation error detected: Value at '${member}' failed to satisfy constraint: ${fault}`;
    return new AwsError(400, 'ValidationError', message);
  };
  return (input, context) => run(parseInput(schema, input, invalid), context);
}

export const name = z.string().regex(IAM_NAME);
export const arn = z.string().min(20).max(2048);
export const policyText = z.string().regex(/^[\t\n\r -\xff]+$/);
export const between = (min: number, max: number) => z.coerce.number().int().min(min).max(max);
export const path = z
  .string()
  .max(512)
  .regex(/^\/([!-~]+\/)?$/)
  .default('/');
export const pathPrefix = z
  .string()
  .max(512)
  .regex(/^\/[!-\x7f]*$/)
  .default('/');
export const paged = { Marker: pageToken, MaxItems: between(1, 1000).default(100) };

/** An empty list is sent as an empty value, or not at all. */
export function list<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => value || [], z.array(item)).default([]);
}

const tagText = z.string().regex(/^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u);
export const tags = list(z.object({ Key: tagText.min(1).max(128), Value: tagText.max(256) }));

/** IAM ignores the case of a tag's key. */
export function withTags(old: Tags | undefined, added: Tags): Tags {
  const byKey = (all: Tags) => new Map(all.map((tag) => [tag.Key.toLowerCase(), tag]));
  if (byKey(added).size < added.length) throw iamError('InvalidInput', 'Duplicate tag keys found.');
  const result = [...byKey([...(old ?? []), ...added]).values()];
  if (result.length > MAX_TAGS) throw overQuota('TagsPerEntity', MAX_TAGS);
  return result;
}

/** One page of a list, as the reply's `member`. Only the items of that page are described. */
export function page<T>(
  member: string,
  all: Iterable<T>,
  { keyOf, describe }: { keyOf(item: T): string; describe(item: T, iam: Directory): Tree | string },
  { Marker, MaxItems }: { Marker?: string; MaxItems: number },
  { pageSize, iam }: IamContext,
): Tree {
  const { items, token } = pageOf(all, keyOf, Math.min(MaxItems, pageSize), Marker);
  const described = items.map((item) => describe(item, iam));
  return { [member]: described, IsTruncated: token !== undefined, Marker: token };
}
