import { decodeText } from '../../config/read.js';
import { IamKubeError } from '../../core/error.js';
import { parseDynamicFile } from '../formats/dynamic-file.js';
import type { Mappings } from '../model.js';
import { type RunningBackend, reportArrival } from './backend.js';

export interface DynamicFileOptions {
  path: string;
  /** Matches callers on `userid`, so that a role made again under its old name gets nothing. */
  userIdStrict?: boolean;
}

/** Serves the dynamic file. One that is missing or empty holds no mappings. */
export function followDynamicFile(backend: RunningBackend, options?: DynamicFileOptions): void {
  if (!options) {
    throw new IamKubeError('usage', 'DynamicFile needs server.dynamicFilePath in --config');
  }
  const { path, userIdStrict } = options;
  const { mode, context } = backend;
  const rules = { userIdStrict, lenientMappings: context.lenientMappings };

  function parse(bytes: Buffer): Mappings {
    if (bytes.length === 0) {
      context.logger.warn('mappings not found', { backend: mode });
      return { mode, entries: [], findings: [], broken: {} };
    }
    const file = parseDynamicFile(decodeText(bytes), path, rules);
    // The file that is there at the start may be of any age.
    if (backend.loaded) reportArrival(context, mode, file.lastUpdatedDateTime);
    return file;
  }
  backend.followFile(path, parse, true);
}
