import { parseDynamicFile } from '../formats/dynamic-file.js';
import { fileFailed } from './broken-file.js';
import { followFile, reportArrival } from './follow-file.js';
import type { Source, Stop } from './source.js';

export interface DynamicFileOptions {
  path: string;
  /** Matches callers on `userid`, so that a role made again under its old name gets nothing. */
  userIdStrict?: boolean;
}

export function followDynamicFile(source: Source, options: DynamicFileOptions): Promise<Stop> {
  const { path, userIdStrict } = options;
  return followFile(path, {
    async onText(text) {
      source.reached();
      if (text === undefined) return source.clear();
      // The file that is there at the start may be of any age.
      const isEdit = source.index !== undefined;
      const report = await source.load(parseDynamicFile(text, path, { userIdStrict }));
      if (isEdit) reportArrival(source.observer, source.mode, report?.mappings.lastUpdatedDateTime);
    },
    onError: (error) => fileFailed(source, path, error),
  });
}
