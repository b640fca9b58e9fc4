import type { YamlData } from '../../config/yaml/data.js';
import { readYaml } from '../../config/yaml/read.js';
import { type Node, pairsOf } from '../../config/yaml/tree.js';
import { IamKubeError } from '../../core/error.js';
import { closestWord } from '../../core/suggest.js';
import { asReason, type Locate, type Mappings, SECTIONS } from '../model.js';
import { knownKey, locateIn, Reader, unreadable } from './reader.js';
import { readSection } from './section.js';
import { readConfigDocument, readSettings } from './settings.js';

export interface ServerConfigFile {
  readonly mappings: Mappings;
  /** Its other keys. */
  readonly settings: YamlData;
}

/** Reads the server's config file. Broken YAML throws, and so does a repeated key, as in viper. */
export function parseServerConfig(text: string, source: string): ServerConfigFile {
  const root = readConfigDocument(text, source);
  const mappings = readServerConfig(root, text, locateIn(text, source));
  const repeat = mappings.findings.find(({ code }) => code === 'mapping-repeated-key');
  if (repeat) throw new IamKubeError('file-invalid', asReason(repeat).message);
  return { mappings, settings: readSettings(root, text, source) };
}

/** The mappings alone. Broken YAML is a finding, and breaks all three sections. */
export function parseConfigMappings(text: string, locate: Locate): Mappings {
  try {
    return readServerConfig(readYaml(text, { dialect: 'yaml.v3' })[0], text, locate);
  } catch (fault) {
    return unreadable('MountedFile', fault, text, locate);
  }
}

/** Reads the three lists under `server`. */
export function readServerConfig(root: Node | undefined, text: string, locate: Locate): Mappings {
  const reader = new Reader('MountedFile', locate);
  const server = pairsOf(root).findLast(({ key }) => key.toLowerCase() === 'server');
  for (const pair of pairsOf(root)) {
    if (!knownKey(pair.key, SECTIONS)) continue;
    reader.error(pair, 'mapping-unknown-key', `${pair.key} is ignored here; put it under "server"`);
  }

  const seen = new Set<string>();
  for (const pair of pairsOf(server?.value)) {
    const section = knownKey(pair.key, SECTIONS);
    if (!section) {
      if (closestWord(pair.key, SECTIONS)) reader.unknownKey(pair, SECTIONS);
      continue;
    }
    if (seen.has(section)) {
      reader.repeatedKey(pair);
      reader.forget([section]);
    }
    seen.add(section);
    readSection(reader, section, pair.value, text);
  }
  return reader.mappings;
}
