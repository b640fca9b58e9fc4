import { type EntryPrincipals, overrideOf } from '../../access/read/overrides.js';
import { gated } from '../../mapping/index-findings.js';
import { loadMappings } from '../../mapping/load.js';
import type { IndexOptions } from '../../mapping/lookup.js';
import { findingAt, type MappingFinding, type Mappings } from '../../mapping/model.js';
import { checkEntry } from './rules.js';

export interface LintOptions extends IndexOptions {
  /** The cluster's access entries, which count in place of mappings. */
  eks?: EntryPrincipals;
}

/** Every finding in the sources, in the order of their files and lines. */
export function lint(sources: readonly Mappings[], options: LintOptions = {}): MappingFinding[] {
  const files = sources.flatMap(({ entries, findings }) => [...findings, ...entries]);
  const order = new Map([...new Set(files.map(({ source }) => source))].map((it, at) => [it, at]));
  const rankOf = ({ source }: MappingFinding): number => order.get(source) ?? 0;
  return withObjectsJoined(sources)
    .flatMap((source) => lintSource(source, options))
    .sort((a, b) => rankOf(a) - rankOf(b) || a.line - b.line || a.column - b.column);
}

function lintSource(source: Mappings, options: LintOptions): MappingFinding[] {
  // With the gate on in any case, so that `sso` entries are checked like the rest.
  const { index, findings } = loadMappings(source, { ...options, ssoRoleMatch: true });
  const all = [...findings];
  for (const entry of index.winners.values()) {
    if (entry.match === 'sso' && !options.ssoRoleMatch) all.push(gated(entry));
    const override = options.eks && overrideOf(options.eks, entry.subject);
    if (override) all.push(findingAt(entry, 'warning', override.code, override.message));
    for (const finding of checkEntry(entry, source.mode)) all.push(finding);
  }
  return all;
}

/** IAMIdentityMappings all land in one cluster, so they can shadow each other across files. */
function withObjectsJoined(sources: readonly Mappings[]): Mappings[] {
  const objects = sources.filter(({ mode }) => mode === 'CRD');
  const joined: Mappings = {
    mode: 'CRD',
    entries: objects.flatMap(({ entries }) => entries),
    findings: objects.flatMap(({ findings }) => findings),
    broken: {},
  };
  return [...sources.filter(({ mode }) => mode !== 'CRD'), joined];
}
