import type { ReasonCode } from '../core/codes.js';
import type { Reason } from '../core/verdict.js';

export const BACKEND_MODES = ['MountedFile', 'EKSConfigMap', 'CRD', 'DynamicFile'] as const;
export type BackendMode = (typeof BACKEND_MODES)[number];

const BACKEND_SOURCES: Readonly<Record<BackendMode, string>> = {
  MountedFile: "the server's config file",
  EKSConfigMap: 'the aws-auth ConfigMap',
  CRD: 'the IAMIdentityMapping objects',
  DynamicFile: "the server's dynamic file",
};

/** What a backend reads, for messages: most users have never seen `--backend-mode`. */
export const describeBackend = (mode: BackendMode): string => BACKEND_SOURCES[mode];

export const SECTIONS = ['mapRoles', 'mapUsers', 'mapAccounts'] as const;
export type Section = (typeof SECTIONS)[number];

export interface Place {
  /** A file, or the name of a Kubernetes object. */
  readonly source: string;
  /** Counts from 1; 0 for an object that has no text. */
  readonly line: number;
  readonly column: number;
}

/** Turns an offset in the text being parsed into the place to show. */
export type Locate = (offset: number) => Place;

/** Whom an entry is for. */
export interface Subject {
  /**
   * `role-with-path` is apart from `arn` because STS does not report a role's path.
   * `user-id` is an entry of a dynamic file under strict user IDs.
   */
  readonly match: 'arn' | 'role-with-path' | 'sso' | 'user-id' | 'account';
  /** As written: an ARN, an account ID or a user ID. For a permission set, its role pattern. */
  readonly subject: string;
  /** What the index looks up. Entries with equal keys compete for the same callers. */
  readonly key: string;
  /** For `user-id`, the ARN that the caller must have too: in lower case, with no role path. */
  readonly requiredArn?: string;
  /**
   * Why the Go server never matches this entry, and the fix. Such an entry grants nothing here
   * either, unless `lenientMappings` is on.
   */
  readonly upstreamFault?: string;
}

export interface Entry extends Subject, Place {
  readonly section: Section;
  /** A template. Empty means the caller's canonical ARN; null (a mistyped field) denies. */
  readonly username: string | null;
  /** Templates. */
  readonly groups: readonly string[];
}

export interface MappingFinding extends Place {
  readonly severity: 'error' | 'warning';
  readonly code: ReasonCode;
  readonly message: string;
  readonly section?: Section;
  /** The ARN or account of the entry concerned, as written. */
  readonly subject?: string;
}

/** What the parser makes of one source, whatever its format. */
export interface Mappings {
  readonly mode: BackendMode;
  /** In order of appearance, without those that can never match. */
  readonly entries: readonly Entry[];
  readonly findings: readonly MappingFinding[];
  /** The text of each section that could not be read at all, and so gave no entries. */
  readonly broken: Readonly<Partial<Record<Section, string>>>;
}

export function isError({ severity }: MappingFinding): boolean {
  return severity === 'error';
}

export function describePlace({ source, line, column }: Place): string {
  return line > 0 ? `${source}:${line}:${column}` : source;
}

export function describeFinding(finding: MappingFinding): string {
  return `${describePlace(finding)}: ${finding.severity} ${finding.code} ${finding.message}`;
}

/** A finding about a whole entry. */
export function findingAt(
  entry: Entry,
  severity: MappingFinding['severity'],
  code: ReasonCode,
  message: string,
): MappingFinding {
  const { source, line, column, section, subject } = entry;
  return { source, line, column, severity, code, message, section, subject };
}

export function asReason(finding: MappingFinding): Reason {
  return { code: finding.code, message: `${describePlace(finding)}: ${finding.message}` };
}

/** What a source gives that cannot be parsed at all. */
export function allBroken(
  mode: BackendMode,
  source: string,
  text: string,
  fault: Reason,
): Mappings {
  const findings = [{ source, line: 0, column: 0, severity: 'error', ...fault } as const];
  return {
    mode,
    entries: [],
    findings,
    broken: { mapRoles: text, mapUsers: text, mapAccounts: text },
  };
}

/** The fault that broke a section: one of its own, or one of the whole file. */
export function whyBroken(
  { broken, findings }: Mappings,
  section: Section,
): MappingFinding | undefined {
  if (broken[section] === undefined) return undefined;
  return findings.find((finding) => finding.section === section) ?? findings.at(-1);
}

export function brokenFaults(mappings: Mappings): MappingFinding[] {
  return SECTIONS.flatMap((section) => whyBroken(mappings, section) ?? []);
}
