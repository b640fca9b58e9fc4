// One log line for each reload that changes who may sign in.
import type { Logger } from '../core/log.js';

/** How many of each kind of change are named, and how long a name may be. The rest are counted. */
const MAX_NAMED = 20;
const MAX_LENGTH = 300;

interface ChangeRules<Value> {
  /** Must leave out tokens, and whatever a scrubbed account keeps out of the log. */
  describe(value: Value): string;
  /** Default: `===`. */
  isSame?(before: Value, after: Value): boolean;
}

/** Both maps hold what grants access, by a key that is never logged. */
export function logChanges<Value>(
  logger: Logger,
  source: string,
  [before, after]: readonly [ReadonlyMap<string, Value>, ReadonlyMap<string, Value>],
  { describe, isSame = Object.is }: ChangeRules<Value>,
): void {
  const named = { gained: [] as string[], lost: [] as string[], changed: [] as string[] };
  const counts = { gainedCount: 0, lostCount: 0, changedCount: 0 };
  function note(kind: keyof typeof named, ...values: Value[]): void {
    if (counts[`${kind}Count`]++ >= MAX_NAMED) return;
    named[kind].push(values.map((value) => describe(value).slice(0, MAX_LENGTH)).join(' -> '));
  }
  for (const [key, old] of before) {
    const value = after.get(key);
    if (value === undefined) note('lost', old);
    else if (!isSame(old, value)) note('changed', old, value);
  }
  for (const [key, value] of after) if (!before.has(key)) note('gained', value);
  if (Object.values(counts).some(Boolean)) {
    logger.info('access changed', { source, ...named, ...counts });
  }
}
