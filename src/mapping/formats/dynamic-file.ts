import { type Mappings, SECTIONS } from '../model.js';
import { JsonReader } from '../syntax/json.js';
import { type Node, textOf } from '../syntax/tree.js';
import type { Work } from '../work.js';
import { knownKey, locateIn, Reader } from './reader.js';
import { readSection } from './section.js';

const KEYS = [...SECTIONS, 'Version', 'LastUpdatedDateTime'] as const;

export interface DynamicFile extends Mappings {
  readonly version?: string;
  /** Unix seconds, as written. */
  readonly lastUpdatedDateTime?: string;
}

/** Reads the JSON of the DynamicFile backend. A syntax error breaks all three sections. */
export function* parseDynamicFile(
  text: string,
  source: string,
  options: { userIdStrict?: boolean } = {},
): Work<DynamicFile> {
  const reader = new Reader('DynamicFile', locateIn(text, source), options.userIdStrict);
  const json = new JsonReader(text);
  const values: Partial<Record<(typeof KEYS)[number], Node>> = {};
  try {
    for (const { key, offset } of json.keys()) {
      const name = knownKey(key, KEYS);
      const section = SECTIONS.find((candidate) => candidate === name);
      if (!name) reader.unknownKey({ key, offset }, KEYS);
      else if (values[name]) {
        reader.repeatedKey({ key, offset });
        if (section) reader.forget([section]);
      }

      const isList = json.peek() === '[';
      const value: Node = isList
        ? { type: 'list', items: json.items(), offset: json.offset }
        : json.value();
      if (name) values[name] = value;
      if (section) yield* readSection(reader, section, value, text);
      else if (value.type === 'list') for (const _item of value.items) yield;
    }
    json.end();
  } catch (fault) {
    reader.markBroken(SECTIONS, text);
    reader.section = undefined;
    reader.syntaxError(fault, 'the file is not valid JSON');
  }
  return {
    ...reader.mappings,
    version: textOf(values.Version),
    lastUpdatedDateTime: textOf(values.LastUpdatedDateTime),
  };
}
