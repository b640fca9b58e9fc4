// Trust: a broken section gives no entries of its own. Only `keepLastGood` stands in for it.
import { findUnused } from './index-findings.js';
import { keepLastGood } from './last-good.js';
import { type IndexOptions, MappingIndex } from './lookup.js';
import {
  type Entry,
  isError,
  type MappingFinding,
  type Mappings,
  SECTIONS,
  type Section,
} from './model.js';

/** What a backend serves after one version of its source. */
export interface LoadedMappings {
  readonly index: MappingIndex;
  /** Every entry behind the index, of which a later broken version may keep some. */
  readonly entries: readonly Entry[];
  /** The parser's findings, and the entries that are dead, shadowed or gated. */
  readonly findings: readonly MappingFinding[];
  readonly errorCount: number;
  /** Edits to the remaining entries of these sections have not taken effect. */
  readonly brokenSections: readonly Section[];
  /** How many last good entries stand in for the broken sections. */
  readonly kept: number;
  /** Last good entries that a broken file no longer names. Nothing may take their place. */
  readonly withdrawn: readonly Entry[];
  readonly indexIfWhole: MappingIndex | undefined;
}

/** The servers, the library, `lint` and `export` all judge a source by this. */
export function loadMappings(
  mappings: Mappings,
  options: IndexOptions,
  previous?: LoadedMappings,
): LoadedMappings {
  const kept = keepLastGood(previous?.entries ?? [], mappings);
  const entries = kept.concat(mappings.entries);
  const index = new MappingIndex(entries, options);
  const findings = mappings.findings.concat(findUnused(mappings.entries, index));
  const brokenSections = SECTIONS.filter((section) => section in mappings.broken);
  const errorCount = findings.filter(isError).length;
  const withdrawn = previous ? withdrawnBy(mappings, previous, new Set(kept)) : [];
  const indexIfWhole = withdrawn[0] && new MappingIndex(entries.concat(withdrawn), options);
  const counts = { errorCount, kept: kept.length };
  return { index, entries, findings, brokenSections, withdrawn, indexIfWhole, ...counts };
}

function withdrawnBy(
  { mode, broken }: Mappings,
  previous: LoadedMappings,
  kept: Set<Entry>,
): Entry[] {
  // The Go server keeps the entries of a broken file, but empties a broken section of aws-auth.
  if (mode === 'EKSConfigMap') return [];
  const earlier = previous.withdrawn.concat(previous.entries);
  return earlier.filter((entry) => entry.section in broken && !kept.has(entry));
}
