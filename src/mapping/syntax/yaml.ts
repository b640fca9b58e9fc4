import { withLineFeeds } from '../../files/lines.js';
import { finish, type Work } from '../work.js';
import { composeDocuments } from './compose.js';
import { findLongLists, withoutLists } from './long-lists.js';
import { type List, type Node, SyntaxFault } from './tree.js';

const LONG_LIST = 8 * 1024;
/** An item that may hold an alias cannot be parsed apart from the rest. */
const ANCHOR = /&(?<![^\s[{,]&)[\w-]/;

export interface YamlDocuments {
  readonly documents: readonly Node[];
  /** The text with its long lists blanked out, which is cheap to parse again. */
  readonly outline: string;
}

/** Reads YAML or JSON text. Throws `SyntaxFault`, as may reading a long list later. */
export function readYaml(text: string, longList = LONG_LIST): YamlDocuments {
  return finish(readYamlInSteps(text, longList));
}

export function* readYamlInSteps(written: string, longList = LONG_LIST): Work<YamlDocuments> {
  // Go ends a line at these too. Otherwise a comment could hide from lint an entry that EKS reads.
  const text = withLineFeeds(written).replace(/[\x85\u2028\u2029]/g, '\n');
  const canCut = text.length > longList && !ANCHOR.test(text);
  const lists = canCut ? yield* findLongLists(text, longList) : [];
  if (lists.length > 0) {
    const outline = withoutLists(text, lists);
    // The cuts were right only if the real parser finds a list at each of them.
    const unconfirmed = new Map(lists.map((list) => [list.start, list.items]));
    const itemsAt = (offset: number): List['items'] | undefined => {
      const items = unconfirmed.get(offset);
      unconfirmed.delete(offset);
      return items;
    };
    try {
      const documents = composeDocuments(outline, { itemsAt });
      if (unconfirmed.size === 0) return { documents, outline };
    } catch (error) {
      const [doubtFrom = Number.POSITIVE_INFINITY] = unconfirmed.keys();
      if (!(error instanceof SyntaxFault) || error.end < doubtFrom) throw error;
    }
  }
  return { documents: composeDocuments(text), outline: text };
}
