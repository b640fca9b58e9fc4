// Tells the formats apart, for the commands that take any mapping file.
import type { YamlData } from '../../config/yaml/data.js';
import { readYaml } from '../../config/yaml/read.js';
import { child, type Node, objectsIn, pairsOf, textOf } from '../../config/yaml/tree.js';
import { checkTextFits } from '../limits.js';
import { type Mappings, SECTIONS } from '../model.js';
import { readConfigMap } from './config-map-manifest.js';
import { type DynamicFileRules, parseDynamicFile } from './dynamic-file.js';
import { readIdentityMapping } from './identity-mapping.js';
import { knownKey, locateIn, Reader, unreadable } from './reader.js';
import { parseConfigMappings, readServerConfig } from './server-config.js';
import { readSettings } from './settings.js';

export interface MappingFile extends Mappings {
  /** For a file that is a server config, parses it for its other keys. */
  readonly settings?: () => YamlData;
}

/**
 * Every source in a file: each aws-auth manifest, server config and dynamic file, then all
 * IAMIdentityMappings as one. Other documents are passed over. Faults are findings, never thrown.
 */
export function parseMappingFile(
  text: string,
  source: string,
  options?: DynamicFileRules,
): MappingFile[] {
  if (isDynamicFile(text)) return [parseDynamicFile(text, source, options)];
  checkTextFits(text, source);
  const locate = locateIn(text, source);
  let documents: Node[];
  try {
    documents = readYaml(text).filter(({ type }) => type !== 'null');
  } catch (fault) {
    return [unreadable('EKSConfigMap', fault, text, locate)];
  }

  const [first] = documents;
  if (documents.length === 1 && first && isServerConfig(first)) {
    // The two Go parsers differ only in how they merge maps.
    const mappings = text.includes('<<')
      ? parseConfigMappings(text, locate)
      : readServerConfig(first, text, locate);
    return [{ ...mappings, settings: () => readSettings(first, text, source) }];
  }

  const sources: Mappings[] = [];
  let objects: Reader | undefined;
  for (const object of documents.flatMap(objectsIn)) {
    const kind = textOf(child(object, 'kind'));
    if (kind === 'IAMIdentityMapping') {
      objects ??= new Reader('CRD', locate);
      readIdentityMapping(objects, object);
    } else if (kind === 'ConfigMap') sources.push(...readConfigMap(object, text, locate));
    else if (isServerConfig(object)) sources.push(readServerConfig(object, text, locate));
  }
  return objects ? [...sources, objects.mappings] : sources;
}

/** Goes by the first key that tells, so that a file with a syntax error is still recognised. */
function isDynamicFile(text: string): boolean {
  if (!text.trimStart().startsWith('{')) return false;
  const telling =
    /"(?:(map(?:Roles|Users|Accounts)|LastUpdatedDateTime|Version)|apiVersion|kind|data|server)"\s*:/i;
  return telling.exec(text)?.[1] !== undefined;
}

function isServerConfig(node: Node): boolean {
  if (child(node, 'kind')) return false;
  return pairsOf(node).some(({ key }) => knownKey(key, ['server', 'clusterID', ...SECTIONS]));
}
