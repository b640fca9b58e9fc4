// Translates mappings into EKS access entries. An access entry replaces the row of its principal,
// so a row is exported whole or not at all: the others stay in aws-auth, and are listed.

import { entryOfRow, whyNoAccessEntry } from '../../access/plan/wanted.js';
import { accessEntryFor, type EksAuthentication } from '../../access/read/overrides.js';
import { parseArn } from '../../aws/arn.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { loadMappings } from '../../mapping/load.js';
import {
  asReason,
  brokenFaults,
  type Entry,
  findingAt,
  isError,
  type MappingFinding,
  type Mappings,
} from '../../mapping/model.js';
import { isForSso } from '../lint/well-known.js';

export interface AccessEntrySpec {
  readonly principalArn: string;
  /** Set when the ARN lacks a path that the role is known to have, so that IAM must be asked. */
  readonly lookUpRole?: string;
  readonly type: string;
  readonly username?: string;
  readonly kubernetesGroups: readonly string[];
  /** To associate for the whole cluster. */
  readonly policyArn?: string;
}

export interface ExportResult {
  readonly accessEntries: readonly AccessEntrySpec[];
  readonly notCarriedOver: readonly MappingFinding[];
}

/** With `eks`, rows whose principal has an access entry already are left out too. */
export function toAccessEntries(source: Mappings, eks?: EksAuthentication): ExportResult {
  const [fault] = brokenFaults(source);
  if (fault) throw new IamKubeError(fault.code, asReason(fault).message);
  const { entries, index, findings } = loadMappings(source, { ssoRoleMatch: true });
  const notCarriedOver = findings.filter(isError);
  // People often list a role twice, with its path and without. An access entry needs the path.
  const fullArns = new Map<string, string>();
  for (const { match, key, subject } of entries) {
    if (match === 'role-with-path') fullArns.set(key, subject);
  }

  const accessEntries: AccessEntrySpec[] = [];
  for (const entry of index.winners.values()) {
    const exists = eks && accessEntryFor(eks, entry.key);
    const result = exists
      ? 'it has an access entry already, which decides in place of this row'
      : (whyNoAccessEntry(entry) ?? translate(entry, fullArns.get(entry.key)));
    if (typeof result === 'string') {
      const message = `${quote(entry.subject)}: ${result}`;
      notCarriedOver.push(findingAt(entry, 'warning', 'not-exportable', message));
    } else accessEntries.push(result);
  }
  return { accessEntries, notCarriedOver };
}

/** The access entry that grants just what the row does, or why there is none. */
function translate(entry: Entry, fullArn: string | undefined): AccessEntrySpec | string {
  // aws-auth ignores case, but IAM needs at least the fixed parts in lower case.
  const principalArn = (fullArn ?? entry.subject).replace(/^[^/]+/, (head) => head.toLowerCase());
  const { resource = '' } = parseArn(principalArn) ?? {};
  const lookUpRole = isForSso(entry) && !fullArn ? resource.slice('role/'.length) : undefined;
  const wanted = entryOfRow(principalArn, entry.username || undefined, entry.groups);
  if (typeof wanted === 'string') return wanted;
  const { type, username, groups: kubernetesGroups, policies } = wanted;
  const policyArn = policies[0]?.policyArn;
  return { principalArn, lookUpRole, type, username, kubernetesGroups, policyArn };
}
