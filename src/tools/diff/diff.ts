import { accessEntryFor, type EksAuthentication, overrideOf } from '../../access/read/overrides.js';
import { matches, wildcards } from '../../aws/trust-policy/pattern.js';
import { quote } from '../../core/quote.js';
import type { Reason } from '../../core/verdict.js';
import { MASTERS, NODES } from '../../kube/names.js';
import {
  asReason,
  type Entry,
  type Mappings,
  SECTIONS,
  type Section,
  whyBroken,
} from '../../mapping/model.js';
import { GRANTED_ADMINS, NODE_GROUPS, NODE_USER_PREFIX } from '../lint/well-known.js';
import { AccessTable, type MappedUser } from './access.js';

export interface MappingChange {
  readonly change: 'gains' | 'loses' | 'changes';
  /** An ARN, an account ID, a user ID or the pattern of a permission set. */
  readonly subject: string;
  readonly before?: MappedUser;
  readonly after?: MappedUser;
}

export interface Hazard extends Reason {
  /** The caller that it is about, or the section that cannot be read. */
  readonly details?: { readonly subject?: string; readonly section?: Section };
}

export interface AccessDiff {
  readonly changes: readonly MappingChange[];
  /** Why the new version would lock people or nodes out, or not do what it seems to. */
  readonly hazards: readonly Hazard[];
}

export interface DiffOptions {
  /** Groups that make an admin, beside system:masters and that of `access grant`. */
  adminGroups?: readonly string[];
  /** Whether callers may become admins, or stop being so. The last admin must stay regardless. */
  allowAdminChange?: boolean;
  /** Whether the server matches entries that are dead on the Go server. */
  lenientMappings?: boolean;
  /** The cluster's access entries, which count in place of mappings. */
  eks?: EksAuthentication;
}

type Row = Omit<MappingChange, 'change'>;

/** Compares who gets in, and as whom. Order, layout and entries that never match do not show. */
export function diffAccess(
  oldSources: readonly Mappings[],
  newSources: readonly Mappings[],
  options: DiffOptions = {},
): AccessDiff {
  const was = new AccessTable(oldSources, options.lenientMappings);
  const is = new AccessTable(newSources, options.lenientMappings);
  const named = new Map<string, Entry>();
  for (const entry of was.entries.concat(is.entries)) {
    named.set(`${entry.key} ${entry.requiredArn ?? ''}`, entry);
  }
  const { eks } = options;
  const all = [...named.values()].map((entry): Row => {
    return { subject: entry.subject, before: was.of(entry), after: is.of(entry) };
  });
  const rows = all.filter(({ subject }) => !(eks && accessEntryFor(eks, subject)));
  const adminGroups = [MASTERS, GRANTED_ADMINS, ...(options.adminGroups ?? [])];
  const about = (some: readonly Row[], check: (row: Row) => Reason | undefined): Hazard[] =>
    some.flatMap((row) => {
      const reason = check(row);
      return reason ? { ...reason, details: { subject: row.subject } } : [];
    });
  return {
    changes: rows.filter(differs).map((row) => ({ change: kindOf(row), ...row })),
    hazards: [
      ...brokenSections(oldSources, newSources),
      ...about(all.filter(differs), ({ subject }) => eks && overrideOf(eks, subject)),
      ...lastAdminLost(rows, adminGroups),
      ...about(rows, nodeLost),
      ...(options.allowAdminChange ? [] : about(rows, (row) => adminChanged(row, adminGroups))),
    ],
  };
}

/** The groups of `access` that `other` lacks. */
export function groupsOnlyIn(access: MappedUser, other: MappedUser): string[] {
  if (access.groups === other.groups) return [];
  const others = new Set(other.groups);
  return [...new Set(access.groups)].filter((group) => !others.has(group));
}

function differs({ before, after }: Row): boolean {
  if (!before || !after) return before !== after;
  return (
    before.username !== after.username ||
    before.notOnEks !== after.notOnEks ||
    groupsOnlyIn(before, after).length + groupsOnlyIn(after, before).length > 0
  );
}

function kindOf({ before, after }: Row): MappingChange['change'] {
  if (before && after) return 'changes';
  return after ? 'gains' : 'loses';
}

/** A section that was broken already, and is left as it was, is not this change's doing. */
function brokenSections(
  oldSources: readonly Mappings[],
  newSources: readonly Mappings[],
): Hazard[] {
  const faults = newSources.flatMap((source) =>
    SECTIONS.flatMap((section) => {
      const text = source.broken[section];
      if (text === undefined || oldSources.some(({ broken }) => broken[section] === text))
        return [];
      return whyBroken(source, section) ?? [];
    }),
  );
  return [...new Set(faults)].map((fault) => ({
    ...asReason(fault),
    details: { section: fault.section },
  }));
}

function lastAdminLost(rows: readonly Row[], adminGroups: readonly string[]): Hazard[] {
  const isAdmin = (access?: MappedUser): boolean =>
    adminGroups.some((it) => access?.groups.includes(it));
  const isEksAdmin = (access?: MappedUser): boolean => isAdmin(access) && !access?.notOnEks;
  const allGo = (counts: typeof isAdmin): boolean =>
    rows.some(({ before }) => counts(before)) && !rows.some(({ after }) => counts(after));

  const inUse = adminGroups.filter((it) => rows.some(({ before }) => before?.groups.includes(it)));
  const none = `no entry would be left in ${inUse.map((group) => quote(group)).join(' or ')}`;
  if (allGo(isAdmin)) return [{ code: 'last-admin-lost', message: none }];
  if (allGo(isEksAdmin)) return [{ code: 'last-admin-lost', message: `on EKS ${none}` }];
  return [];
}

function adminChanged(
  { subject, before, after }: Row,
  adminGroups: readonly string[],
): Reason | undefined {
  // A group with a placeholder, such as `system:{{SessionName}}`, may come out as an admin group.
  const mayBeAdmin = (group: string): boolean => {
    const pattern = wildcards(group.replace(/\{\{\w+\}\}/g, '*'));
    const colons = group.split(':').length;
    return adminGroups.some((it) => it.split(':').length === colons && matches(pattern, it));
  };
  const levelOf = (access?: MappedUser): number => {
    if (!access?.groups.some(mayBeAdmin)) return 0;
    return access.notOnEks ? 1 : 2;
  };
  const rise = levelOf(after) - levelOf(before);
  if (rise === 0) return undefined;
  const message = `${quote(subject)} would ${rise > 0 ? 'become' : 'stop being'} an admin`;
  return { code: 'admin-changed', message };
}

function nodeLost({ subject, before, after }: Row): Reason | undefined {
  if (!before?.groups.includes(NODES)) return undefined;
  const how = howNodeIsLost(before, after);
  return how
    ? { code: 'node-role-lost', message: `the node role ${quote(subject)} ${how}` }
    : undefined;
}

function howNodeIsLost(before: MappedUser, after: MappedUser | undefined): string | undefined {
  if (!after || after.viaAccount) return 'would lose its entry';
  if (after.notOnEks && !before.notOnEks) return 'would no longer match on EKS';
  const group = groupsOnlyIn(before, after).find((name) => NODE_GROUPS.includes(name));
  if (group) return `would leave ${group}`;
  const renamed =
    before.username.startsWith(NODE_USER_PREFIX) && after.username !== before.username;
  return renamed ? 'would get another username, which its running nodes do not have' : undefined;
}
