import { decodeText, readBytes } from '../../config/read.js';
import { overLimit } from '../../config/read-bytes.js';
import type { FileContent } from '../../config/sources.js';
import { IamKubeError } from '../../core/error.js';
import { MAX_MAPPING_FILE_BYTES } from '../limits.js';
import { type MappingFile, parseMappingFile } from './any-file.js';
import type { DynamicFileRules } from './dynamic-file.js';

/** The sources in a file of any format; `-` is standard input. A file with none is an error. */
export function readMappingFile(path: string, options?: DynamicFileRules): MappingFile[] {
  return mappingsIn(readInput(path, MAX_MAPPING_FILE_BYTES), options);
}

/** As `readMappingFile`, for a file that has been read already. */
export function mappingsIn(file: FileContent, options?: DynamicFileRules): MappingFile[] {
  if (file.bytes.length > MAX_MAPPING_FILE_BYTES)
    throw overLimit(file.path, MAX_MAPPING_FILE_BYTES);
  const sources = parseMappingFile(decodeText(file.bytes), file.path, options);
  if (sources.length > 0) return sources;
  throw noMappingsIn(file);
}

export function readInput(path: string, maxBytes: number): FileContent {
  if (path === '-') return { path: 'stdin', bytes: readBytes('/dev/stdin', maxBytes) };
  return { path, bytes: readBytes(path, maxBytes) };
}

export function noMappingsIn({ path }: FileContent): IamKubeError {
  const kinds = 'aws-auth ConfigMap, server config, dynamic file or IAMIdentityMapping';
  return new IamKubeError('mapping-none-found', `${path}: holds no ${kinds}`);
}
