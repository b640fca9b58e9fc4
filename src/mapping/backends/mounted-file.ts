import { statSync } from 'node:fs';
import { ConfigValue } from '../../config/go-config.js';
import { decodeText, readText } from '../../config/read.js';
import { IamKubeError } from '../../core/error.js';
import { parseServerConfig } from '../formats/server-config.js';
import { MAX_MAPPING_FILE_BYTES } from '../limits.js';
import { asReason, type Mappings } from '../model.js';
import type { RunningBackend } from './backend.js';

/** The server's config file, as it was at the start. */
export interface ConfigFile {
  readonly path: string | undefined;
  readonly values: ConfigValue;
  /** Parses them again, so that a running server does not hold its first entries for ever. */
  mappings(): Mappings;
}

/** Throws if the file is broken, as there are no last good entries to fall back on yet. */
export function readConfigFile(path: string | undefined): ConfigFile {
  const text = path ? readText(path, MAX_MAPPING_FILE_BYTES) : '';
  const { mappings, settings } = parseServerConfig(text, path ?? '');
  const { findings, broken } = mappings;
  const fault = findings.find(({ section }) => section && section in broken);
  if (fault) throw new IamKubeError('file-invalid', asReason(fault).message);
  const values = new ConfigValue(settings);
  return { path, values, mappings: () => parseServerConfig(text, path ?? '').mappings };
}

/** Sees an edit's other keys before its entries apply. If it throws, the edit counts as broken. */
export type OnConfigEdit = (values: ConfigValue) => void;

/** Serves the config file's mappings, and follows edits to them. */
export function followMountedFile(
  backend: RunningBackend,
  file: ConfigFile,
  onEdit?: OnConfigEdit,
): void {
  const { path } = file;
  // A pipe can be read only once.
  if (!path || statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    backend.follow(path ?? '', (it: ConfigFile) => it.mappings()).update(file);
    return;
  }
  backend.followFile(path, (bytes) => {
    const text = decodeText(bytes);
    if (backend.loaded && !text.trim()) throw new IamKubeError('file-invalid', `${path}: is empty`);
    const { mappings, settings } = parseServerConfig(text, path);
    onEdit?.(new ConfigValue(settings));
    return mappings;
  });
}
