import { withLineFeeds } from '../../files/lines.js';
import { finish, type Work } from '../work.js';
import { composeDocuments } from './compose.js';
import { findLongLists, type LongList, placeholderAt, withoutLists } from './long-lists.js';
import { type Node, SyntaxFault } from './tree.js';

const LONG_LIST = 8 * 1024;

/** Reads each document of YAML or JSON. Throws `SyntaxFault`, as may reading a long list later. */
export function readYaml(text: string, longList = LONG_LIST): Node[] {
  return finish(readYamlInSteps(text, longList));
}

export function* readYamlInSteps(written: string, longList = LONG_LIST): Work<Node[]> {
  // Go ends a line at these too. Otherwise a comment could hide from lint an entry that EKS reads.
  const text = withLineFeeds(written).replace(/[\x85\u2028\u2029]/g, '\n');
  // This directive changes what the tags in every item mean.
  const canCut = text.length > longList && !text.includes('%TAG');
  const lists = canCut ? yield* findLongLists(text, longList) : [];
  return (lists.length > 0 && composeAround(text, lists)) || composeDocuments(text);
}

/** Undefined unless the real parser finds a list item at each cut. */
function composeAround(text: string, lists: readonly LongList[]): Node[] | undefined {
  const unconfirmed = new Map(lists.map((list) => [placeholderAt(list), list]));
  const cutAt = (offset: number): LongList | undefined => {
    const list = unconfirmed.get(offset);
    unconfirmed.delete(offset);
    return list;
  };
  try {
    const documents = composeDocuments(withoutLists(text, lists), cutAt);
    return unconfirmed.size === 0 ? documents : undefined;
  } catch (error) {
    const [doubt] = unconfirmed.values();
    if (error instanceof SyntaxFault && doubt && error.end >= doubt.start) return undefined;
    throw error;
  }
}
