import type { Section } from '../model.js';
import type { Node } from '../syntax/tree.js';
import { forEachInSteps, type Work } from '../work.js';
import { ENTRY_KEYS, readAccount, readEntry } from './entry.js';
import type { Reader } from './reader.js';

/** Reads mapRoles, mapUsers or mapAccounts. `text` is what it was parsed from. */
export function* readSection(
  reader: Reader,
  section: Section,
  node: Node,
  text: string,
): Work<void> {
  reader.section = section;
  if (node.type === 'list') {
    yield* forEachInSteps(node.items, (item) => {
      if (section === 'mapAccounts') readAccount(reader, item);
      else readEntry(reader, item, section, ENTRY_KEYS[section]);
    });
  } else if (node.type !== 'null') {
    reader.markBroken([section], text);
    reader.wrongType(node, section, 'a list', ', so none of it is read');
  }
  reader.section = undefined;
  reader.subject = undefined;
}
