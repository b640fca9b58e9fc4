import type { Node } from '../../config/yaml/tree.js';
import type { Section } from '../model.js';
import { ENTRY_KEYS, readAccount, readEntry } from './entry.js';
import type { Reader } from './reader.js';
import { itemsOf } from './values.js';

/** Reads mapRoles, mapUsers or mapAccounts. `text` is what it was parsed from. */
export function readSection(reader: Reader, section: Section, node: Node, text: string): void {
  if (node.type === 'null') return;
  reader.section = section;
  const items = itemsOf(reader, node, section === 'mapAccounts' ? 'scalar' : 'map');
  if (!items) {
    reader.markBroken([section], text);
    reader.wrongType(node, section, 'a list', ', so none of it is read');
  }
  for (const item of items ?? []) {
    if (section === 'mapAccounts') readAccount(reader, item);
    else readEntry(reader, item, section, ENTRY_KEYS[section]);
  }
  reader.section = undefined;
  reader.subject = undefined;
}
