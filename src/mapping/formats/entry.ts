// Trust: nothing in the entry. This file reads one entry, for every format. A faulty field never
// grants more than the entry would without it, nor more than it does on the Go server.
import { isAccountId } from '../../aws/arn.js';
import { partitionById } from '../../aws/partitions.js';
import { type Dict, type Node, type Pair, textOf } from '../../config/yaml/tree.js';
import { quote } from '../../core/quote.js';
import type { Entry, Section, Subject } from '../model.js';
import { accountSubject, arnSubject, ssoSubject, userIdKey } from '../subject.js';
import type { Reader } from './reader.js';
import { asText, readGroups, readUsername } from './values.js';

/** The first of each is the key of the ARN. */
export const ENTRY_KEYS = {
  mapRoles: ['rolearn', 'username', 'groups', 'sso', 'userid'],
  mapUsers: ['userarn', 'username', 'groups', 'userid'],
  spec: ['arn', 'username', 'groups'],
} as const;

type Keys = (typeof ENTRY_KEYS)[keyof typeof ENTRY_KEYS];
type Fields = Partial<Record<Keys[number], Pair>>;
type UserTemplates = Pick<Entry, 'username' | 'groups'>;

const IGNORED = ', so the entry is ignored';

export function readEntry(reader: Reader, node: Node, section: Section, keys: Keys): void {
  reader.subject = undefined;
  if (node.type !== 'map') {
    reader.wrongType(node, 'this entry', `a map with ${keys[0]}`, ', so it is ignored');
    return;
  }
  reader.subject = textOf(node.pairs.findLast(({ key }) => /^(role|user)?arn$/i.test(key))?.value);
  const fields: Fields = reader.fields(node, keys);
  const arn = fields[keys[0]];
  if (reader.mode === 'EKSConfigMap' && arn && arn.key !== keys[0]) {
    const message = `write "${keys[0]}": older EKS versions were reported to ignore ${quote(arn.key)}`;
    reader.warn(arn, 'mapping-key-case', message);
  }
  const subject = readSubject(reader, node, fields, keys[0]);
  const username = readUsername(reader, given(fields.username));
  const groups = readGroups(reader, given(fields.groups));
  const userId = given(fields.userid);
  if (userId && !reader.userIdStrict && asText(reader, userId) === undefined) {
    reader.wrongType(userId, 'userid', 'text', '');
  }
  if (!subject) return;
  const upstreamFault = subject.upstreamFault ?? whyGoRejects(reader, fields, subject);
  add(reader, node, section, { ...subject, upstreamFault }, { username, groups });
}

/** What makes the Go server drop an entry whose subject is clear, or refuse to start on it. */
function whyGoRejects({ mode }: Reader, fields: Fields, { match }: Subject): string | undefined {
  if (mode !== 'DynamicFile' && match !== 'sso' && textOf(fields.sso?.value) === '') {
    return 'it has an empty sso beside its rolearn; remove the sso key';
  }
  // The Go server does not put a role of its config file in lower case before it parses the ARN.
  const type = /^[^/]*/.exec(textOf(fields.rolearn?.value) ?? '')?.[0] ?? '';
  if (mode === 'MountedFile' && type !== type.toLowerCase()) {
    return `the part of its ARN before the name must be in lower case; write ${quote(type.toLowerCase())}`;
  }
  return undefined;
}

export function readAccount(reader: Reader, node: Node): void {
  reader.subject = 'text' in node ? node.text : undefined;
  const account = readAccountId(reader, node, 'this entry');
  if (!account) return;
  const subject = accountSubject(account);
  const marked = losesZero(reader, node) ? unquoted(subject, account) : subject;
  add(reader, node, 'mapAccounts', marked, { username: '', groups: [] });
}

function add(
  reader: Reader,
  node: Node,
  section: Section,
  who: Subject,
  user: UserTemplates,
): void {
  const { match, subject, key, requiredArn, upstreamFault } = who;
  const { username, groups } = user;
  const { source, line, column } = reader.locate(node.offset);
  // Spreading the parts would take twice the memory for each entry.
  reader.add({
    match,
    subject,
    key,
    requiredArn,
    upstreamFault,
    username,
    groups,
    section,
    source,
    line,
    column,
  });
}

/** A field that is null or empty is as good as absent. */
function given(pair: Pair | undefined): Node | undefined {
  const node = pair?.value;
  return node?.type === 'null' || textOf(node) === '' ? undefined : node;
}

function readSubject(
  reader: Reader,
  map: Dict,
  fields: Fields,
  name: Keys[0],
): Subject | undefined {
  const arn = given(fields[name]);
  const sso = given(fields.sso);
  if (reader.userIdStrict) return readUserId(reader, map, given(fields.userid), arn, name);
  // The Go server ignores sso in a dynamic file, and uses the ARN beside it.
  if (arn && sso && reader.mode !== 'DynamicFile') {
    reader.error(sso, 'mapping-no-subject', `give ${name} or sso, not both; the entry is ignored`);
    return undefined;
  }
  const permissionSet = sso && readSso(reader, sso);
  if (arn) return readArn(reader, arn, name);
  if (sso) return permissionSet;
  reader.error(map, 'mapping-no-subject', `there is no ${name}${IGNORED}`);
  return undefined;
}

function readArn(reader: Reader, node: Node, name: string): Subject | undefined {
  if (node.type !== 'text') {
    reader.wrongType(node, name, 'text', IGNORED);
    return undefined;
  }
  const subject = arnSubject(node.text, reader.mode);
  if ('match' in subject) return subject;
  reader.error(node, subject.code, subject.message);
  return undefined;
}

function readUserId(
  reader: Reader,
  map: Dict,
  id: Node | undefined,
  arn: Node | undefined,
  name: string,
): Subject | undefined {
  if (id?.type !== 'text') {
    const missing = `there is no userid, which dynamicFileUserIDStrict requires${IGNORED}`;
    if (id) reader.wrongType(id, 'userid', 'text', IGNORED);
    else reader.error(map, 'mapping-no-subject', missing);
    return undefined;
  }
  const subject = { match: 'user-id', subject: id.text, key: userIdKey(id.text) } as const;
  if (!arn) return subject;
  const required = readArn(reader, arn, name);
  // An entry with a bad ARN stays, and matches no one: otherwise an earlier duplicate would apply.
  const unmatchable = { ...subject, requiredArn: textOf(arn) ?? '(not text)' };
  if (!required) return unmatchable;
  if (/:assumed-role\//i.test(required.subject)) {
    const message = `${quote(required.subject)} never matches with dynamicFileUserIDStrict: it names a session`;
    reader.error(arn, 'mapping-arn-session', message);
    return unmatchable;
  }
  // Here the Go server does drop a role's path, but only from an ARN that starts in lower case.
  const start =
    required.match === 'role-with-path' ? /^arn:[^A-Z:]+:\w+::\d+:role\// : /^arn:[^A-Z:]+:/;
  const upstreamFault = start.test(required.subject)
    ? undefined
    : `the part of its ARN before the name must be in lower case; write ${quote(required.key)}`;
  return { ...subject, requiredArn: required.key, upstreamFault };
}

function readSso(reader: Reader, node: Node): Subject | undefined {
  const invalid = (at: Node, fault: string): undefined => {
    reader.error(at, 'mapping-sso-invalid', `${fault}${IGNORED}`);
  };
  if (reader.mode === 'DynamicFile') return invalid(node, 'a dynamic file cannot hold sso');
  if (node.type !== 'map') return invalid(node, 'sso is not a map');

  const fields = reader.fields(node, ['permissionSetName', 'accountID', 'partition']);
  const name = asText(reader, fields.permissionSetName?.value) ?? '';
  if (!/^[\w+=,.@-]{1,32}$/.test(name)) {
    return invalid(node, 'permissionSetName is not text of 1 to 32 letters, digits or _+=,.@-');
  }
  const partitionNode = given(fields.partition);
  const partition = partitionById(partitionNode ? (textOf(partitionNode) ?? '') : 'aws');
  if (!partition) return invalid(partitionNode ?? node, 'this is not a known partition');
  const accountNode = given(fields.accountID);
  if (!accountNode) return invalid(node, 'sso has no accountID');
  const account = readAccountId(reader, accountNode, 'accountID');
  if (!account) return undefined;

  const subject = ssoSubject(partition.id, account, name);
  if (partitionNode) {
    const fix = partition.id === 'aws' ? 'remove that key' : "map the role's own ARN";
    return { ...subject, upstreamFault: `it gives a partition; ${fix}` };
  }
  const isLost = accountNode.type === 'number' && reader.mode === 'EKSConfigMap';
  return isLost || losesZero(reader, accountNode) ? unquoted(subject, account) : subject;
}

/** In its config file, the Go server turns a number back into text, less its leading zeros. */
function losesZero({ mode }: Reader, node: Node): boolean {
  return mode === 'MountedFile' && node.type === 'number' && node.text.startsWith('0');
}

function unquoted(subject: Subject, account: string): Subject {
  return { ...subject, upstreamFault: `its account ID has no quotes; write "${account}"` };
}

function readAccountId(reader: Reader, node: Node, name: string): string | undefined {
  if (node.type !== 'text' && node.type !== 'number') {
    reader.wrongType(node, name, 'an account ID', ', so it is ignored');
    return undefined;
  }
  if (!isAccountId(node.text)) {
    const hint = /^\d{9,11}$/.test(node.text) ? '; were leading zeros lost?' : '';
    const message = `${quote(node.text)} never matches: an account ID is 12 digits${hint}`;
    reader.error(node, 'mapping-account-invalid', message);
    return undefined;
  }
  if (node.type === 'number') {
    const message = `write "${node.text}" in quotes: other tools read it as a number, and may change or refuse it`;
    reader.warn(node, 'mapping-account-unquoted', message);
  }
  return node.text;
}
