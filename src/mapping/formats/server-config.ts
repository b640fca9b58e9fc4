import { closestWord } from '../../files/suggest.js';
import { parseYaml, type YamlFile, type YamlOptions } from '../../files/yaml.js';
import { IamKubeError } from '../../verdict/error.js';
import { printable } from '../../verdict/quote.js';
import { describePlace, type Locate, type Mappings, SECTIONS } from '../model.js';
import { type Node, type Pair, SyntaxFault } from '../syntax/tree.js';
import { readYaml, readYamlInSteps } from '../syntax/yaml.js';
import { finish, type Work } from '../work.js';
import { knownKey, locateIn, Reader, unreadable } from './reader.js';
import { readSection } from './section.js';

export interface ServerConfigFile {
  readonly mappings: Mappings;
  /** The file for reading its other keys. Long lists are left out of it: ignore the three. */
  readonly settings: YamlFile;
}

/** Reads the server's config file. For start-up, so broken YAML throws. */
export function parseServerConfig(
  text: string,
  source: string,
  options?: YamlOptions,
): ServerConfigFile {
  const locate = locateIn(text, source);
  try {
    const { documents, outline } = readYaml(text);
    return {
      mappings: finish(readServerConfig(documents[0], text, locate)),
      settings: parseYaml(outline, source, { ...options, original: text }),
    };
  } catch (fault) {
    if (!(fault instanceof SyntaxFault)) throw fault;
    const message = `${describePlace(locate(fault.offset))}: ${printable(fault.message)}`;
    throw new IamKubeError('file-invalid', message);
  }
}

/** The mappings alone. Broken YAML is a finding, and breaks all three sections. */
export function* parseConfigMappings(text: string, locate: Locate): Work<Mappings> {
  try {
    const { documents } = yield* readYamlInSteps(text);
    return yield* readServerConfig(documents[0], text, locate);
  } catch (fault) {
    return unreadable('MountedFile', fault, text, locate);
  }
}

/** Reads the three lists under `server`. Throws `SyntaxFault`. */
export function* readServerConfig(
  root: Node | undefined,
  text: string,
  locate: Locate,
): Work<Mappings> {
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
    yield* readSection(reader, section, pair.value, text);
  }
  return reader.mappings;
}

function pairsOf(node: Node | undefined): readonly Pair[] {
  return node?.type === 'map' ? node.pairs : [];
}
