// Reading the SDK's replies.
import type { ReasonCode } from '../core/codes.js';
import { IamKubeError } from '../core/error.js';

/** The items of every page that one of the SDK's paginators gives. */
export async function allPages<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly Item[],
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...itemsOf(page));
  return items;
}

/** The SDK reads another server's empty reply as a result with no fields, which would mean "none". */
export function fieldCheck(
  service: string,
  code: ReasonCode,
): <T>(value: T | undefined, what: string) => T {
  return (value, what) => {
    if (value !== undefined && value !== null) return value;
    throw new IamKubeError(code, `the reply from ${service} lacks ${what}`);
  };
}
