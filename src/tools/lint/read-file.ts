import { MAX_FILE_BYTES } from '../../authn/revocation/limits.js';
import { decodeText } from '../../config/read.js';
import { overLimit } from '../../config/read-bytes.js';
import { type MappingFile, parseMappingFile } from '../../mapping/formats/any-file.js';
import type { DynamicFileRules } from '../../mapping/formats/dynamic-file.js';
import { noMappingsIn, readInput } from '../../mapping/formats/read-file.js';
import { MAX_MAPPING_FILE_BYTES } from '../../mapping/limits.js';
import { looksLikeList } from '../revocations/list.js';
import type { LintedConfig } from './eksctl.js';
import { type LintedList, lintListFile, lintManifestLists } from './revocations.js';

export interface LintInput {
  readonly sources: readonly MappingFile[];
  readonly lists: readonly LintedList[];
  /** How many usable access entries there are. */
  readonly accessEntries: number;
}

/** A folder also holds templates and other programs' files, which would read as broken mappings. */
const TELLTALE =
  /aws-auth|map(?:Roles|Users|Accounts)|IdentityMapping|accessConfig|clusterID|revocations/i;

/**
 * The mappings, eksctl configs and revocation lists in a file; `-` is standard input. Throws if it
 * has none. `isFound` is for a file that was not named, but found in a folder.
 */
export async function readLintFile(
  path: string,
  options: DynamicFileRules,
  isFound = false,
): Promise<LintInput> {
  const file = readInput(path, MAX_FILE_BYTES);
  if (isFound && !TELLTALE.test(decodeText(file.bytes))) throw noMappingsIn(file);
  if (looksLikeList(file)) return { sources: [], lists: [lintListFile(file)], accessEntries: 0 };
  if (file.bytes.length > MAX_MAPPING_FILE_BYTES) {
    throw overLimit(file.path, MAX_MAPPING_FILE_BYTES);
  }
  const text = decodeText(file.bytes);
  const configs = await lintConfigs(text, file.path);
  const sources = [...parseMappingFile(text, file.path, options), ...configs.map((it) => it.rows)];
  const lists = lintManifestLists(text, file.path);
  if (sources.length + lists.length === 0) throw noMappingsIn(file);
  return { sources, lists, accessEntries: configs.reduce((sum, it) => sum + it.accessEntries, 0) };
}

/** The schema library is loaded only for a file of eksctl's. */
async function lintConfigs(text: string, source: string): Promise<LintedConfig[]> {
  if (!text.includes('ClusterConfig')) return [];
  return (await import('./eksctl.js')).lintClusterConfigs(text, source);
}
