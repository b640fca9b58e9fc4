// What lint says about entries that are well-formed and do match.

import type { ReasonCode } from '../../core/codes.js';
import { quote } from '../../core/quote.js';
import { closestWord } from '../../core/suggest.js';
import { MASTERS, NODES } from '../../kube/names.js';
import { needsInstance } from '../../mapping/mapper.js';
import {
  type BackendMode,
  type Entry,
  findingAt,
  type MappingFinding,
} from '../../mapping/model.js';
import { PLACEHOLDERS, usesSessionName } from '../../mapping/template.js';
import { upstreamName } from '../../mapping/upstream.js';
import { FARGATE, isForRole, isForSso, NODE_GROUPS, NODE_USER_PREFIX } from './well-known.js';

interface LintRule {
  readonly severity: MappingFinding['severity'];
  readonly code: ReasonCode;
  /** The message, if the entry breaks the rule. */
  check(entry: Entry, mode: BackendMode): string | undefined;
}

const RULES: readonly LintRule[] = [
  { severity: 'error', code: 'template-needs-role', check: templateNeedsRole },
  { severity: 'warning', code: 'role-path-differs', check: deadUpstream },
  { severity: 'warning', code: 'username-missing', check: usernameMissing },
  { severity: 'warning', code: 'session-name-privilege', check: sessionNamePrivilege },
  { severity: 'warning', code: 'template-unknown', check: unknownPlaceholder },
  { severity: 'warning', code: 'group-suspicious', check: suspiciousGroup },
  { severity: 'warning', code: 'node-entry-incomplete', check: incompleteNode },
  { severity: 'warning', code: 'node-role-is-admin', check: nodeIsAdmin },
  { severity: 'warning', code: 'subject-misleading', check: misleadingSubject },
];

const KNOWN_GROUPS = [MASTERS, ...NODE_GROUPS];

export function checkEntry(entry: Entry, mode: BackendMode): MappingFinding[] {
  const findings: MappingFinding[] = [];
  if (entry.match === 'account') return findings;
  for (const { severity, code, check } of RULES) {
    const message = check(entry, mode);
    if (message) findings.push(findingAt(entry, severity, code, message));
  }
  return findings;
}

function templateNeedsRole(entry: Entry): string | undefined {
  const onlySession = /^(?:\{\{SessionName(?:Raw)?\}\})+$/.test(entry.username ?? '');
  if (!(onlySession || needsInstance(entry)) || isForRole(entry) !== false) return undefined;
  const placeholder = onlySession ? entry.username : '{{EC2PrivateDNSName}}';
  return `${quote(entry.subject)} can never sign in: ${placeholder} needs a session name, which only a role has`;
}

function deadUpstream(entry: Entry, mode: BackendMode): string | undefined {
  if (!entry.upstreamFault) return undefined;
  return `only --lenient-mappings lets this entry match; on ${upstreamName(mode)} it never matches: ${entry.upstreamFault}`;
}

function usernameMissing(entry: Entry, mode: BackendMode): string | undefined {
  if (entry.username !== '') return undefined;
  return `there is no username: iamkube uses the caller's ARN, and on ${upstreamName(mode)} it is empty`;
}

function sessionNamePrivilege(entry: Entry): string | undefined {
  const username = entry.username ?? '';
  const group = entry.groups.find(usesSessionName);
  if (!group && !usesSessionName(username)) return undefined;
  if (isForRole(entry) === false || isForSso(entry)) return undefined;

  const chosen = 'whoever assumes the role chooses the session name, and so';
  if (group) return `${chosen} chooses the group ${quote(group)}`;
  if (username.startsWith('{{SessionName')) {
    return `${chosen} can take another user's name; put a prefix before ${quote(username)}`;
  }
  // Only the Fargate service can assume a pod execution role.
  if (username.startsWith('system:') && !entry.groups.includes(FARGATE)) {
    return `${chosen} can sign in under any name of the form ${quote(username)}`;
  }
  return undefined;
}

function unknownPlaceholder({ username, groups }: Entry): string | undefined {
  for (const template of [username ?? '', ...groups]) {
    const [bracketed] = /<[^<>]*>/.exec(template) ?? [];
    if (bracketed) return `the angle brackets of ${quote(bracketed)} are part of the name`;
    for (const [written, name = ''] of template.matchAll(/\{+([^{}]*)\}*/g)) {
      if (PLACEHOLDERS.some((known) => written === `{{${known}}}`)) continue;
      const meant = closestWord(name.trim(), PLACEHOLDERS);
      const advice = meant ? `; did you mean {{${meant}}}?` : '';
      return `${quote(written)} is not a placeholder, and stays as it is${advice}`;
    }
  }
  return undefined;
}

function suspiciousGroup({ groups }: Entry): string | undefined {
  for (const group of groups) {
    if (KNOWN_GROUPS.includes(group)) continue;
    if (/ - |^- ?\w|,(?!\s*\w+=)|^\s|\s$/.test(group)) {
      return `${quote(group)} is one group; check the indentation, commas and spaces`;
    }
    if (group !== group.normalize('NFKC')) {
      return `${quote(group)} holds a look-alike character, such as a no-break space`;
    }
    const meant = /^sys|^eks/i.test(group) ? closestWord(group, KNOWN_GROUPS) : undefined;
    // Other built-in groups share the prefix, so only a slip of a letter or two counts.
    if (meant && closestWord(group.slice(group.indexOf(':') + 1), [meant.replace(/.*:/, '')])) {
      return `${quote(group)} is not a built-in group; did you mean "${meant}"?`;
    }
  }
  return undefined;
}

function incompleteNode({ username, groups }: Entry): string | undefined {
  if (username === null) return undefined;
  // The test is loose, so that it also finds a node entry whose every name was pasted badly.
  if (![username, ...groups].some((name) => /system\W*nodes?(?![\w-])/i.test(name)))
    return undefined;
  const lacks: string[] = [];
  if (!username.startsWith(NODE_USER_PREFIX)) {
    lacks.push(`a username that starts with ${NODE_USER_PREFIX}`);
  }
  if (!groups.includes(NODES)) lacks.push(`the group ${NODES}`);
  if (lacks.length > 0) {
    return `without ${lacks.join(' and ')}, Kubernetes does not treat this caller as a node`;
  }
  const name = username.slice(NODE_USER_PREFIX.length);
  const filled = name.replace(/\{\{(?:EC2PrivateDNSName|SessionName(?:Raw)?|AccountID)\}\}/g, 'x');
  if (/^[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$/.test(filled)) return undefined;
  return `${quote(name)} cannot be the name of a node, so no node can join as ${quote(username)}`;
}

function nodeIsAdmin({ groups }: Entry): string | undefined {
  if (!groups.includes(NODES) || !groups.includes(MASTERS)) return undefined;
  return `a node role is in ${MASTERS}: any pod that reaches the node's credentials is an admin`;
}

function misleadingSubject({ subject, key }: Entry): string | undefined {
  if (key.endsWith(':root')) {
    return `${quote(subject)} is only the account's root user, not everyone in the account`;
  }
  if (key !== subject && /:assumed-role\//i.test(subject)) {
    return `${quote(subject)} matches every session of the role, not only this one`;
  }
  return undefined;
}
