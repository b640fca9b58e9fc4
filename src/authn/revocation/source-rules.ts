// Trust: a source that is broken, empty or gone lifts nothing, and whatever parses in it applies.
// A source whose entries cannot all be seen or held is incomplete, and lets no credential pass.
import { isMissing } from '../../config/read.js';
import type { FileContent, FileRules } from '../../config/sources.js';
import { codeOf, messageOf } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import type { Authenticated, Refusal } from '../../core/verdict.js';
import { MAX_FILE_BYTES } from './limits.js';
import { inUtf8 } from './lines.js';
import { logRevocationChanges } from './log.js';
import type { RevocationTable } from './table.js';

/** How one kind of source, a list or a CRL file, fills its table and judges by it. */
export interface RevocationFormat {
  readonly table: RevocationTable;
  /** Puts a whole version in force. At any fault it throws, and changes nothing. */
  replace(files: readonly FileContent[]): void;
  /** Adds whatever parses in a broken version, and lifts nothing. Throws if it is over a limit. */
  add(files: readonly FileContent[]): void;
  check(verdict: Authenticated): Refusal | undefined;
  /** When the first of its CRLs expires. */
  nextUpdateMs?(): number;
}

interface RuleOptions {
  logger: Logger;
  maxBytes?: number;
  scrubbedAccounts?: ReadonlySet<string>;
}

export function rulesOf(
  format: RevocationFormat,
  options: RuleOptions,
): FileRules<RevocationFormat> {
  const { logger, maxBytes = MAX_FILE_BYTES, scrubbedAccounts } = options;
  const { table } = format;
  const { source } = table;
  let logged: ReturnType<RevocationTable['names']>;
  function logChanges(): void {
    const [before, after] = [logged, table.names()];
    if (before && after) logRevocationChanges(logger, source, [before, after], scrubbedAccounts);
    logged = before || table.isComplete ? after : undefined;
  }
  return {
    maxBytes,
    overLimitAdvice: maxBytes < MAX_FILE_BYTES ? ', which memory sets; raise the memory limit' : '',
    parse(files) {
      format.replace(files.map(inUtf8));
      logger.info('revocations loaded', { source, entries: table.size });
      logChanges();
      return format;
    },
    whileBroken(_, files, error) {
      const code = codeOf(error);
      const isUnseen =
        code === 'file-too-large' || (code === 'file-unreadable' && !isMissing(error));
      if (isUnseen) table.isComplete = false;
      try {
        if (files) format.add(files.map(inUtf8));
      } catch {
        table.isComplete = false;
      }
      logger.error('revocations not loaded', { source, fault: messageOf(error) });
      logChanges();
      return format;
    },
  };
}
