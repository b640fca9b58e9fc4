// An entry and a credential each reduce to keys, and a credential is revoked when they share one.
// An entry that could never match is refused, so that a typing mistake cannot pass for protection.
import { hash } from 'node:crypto';
import { parsePrincipal } from '../../aws/arn.js';
import { parseRfc3339 } from '../../core/rfc3339.js';
import type { Authenticated } from '../../core/verdict.js';
import { signatureVariants } from './signature-variants.js';
import type { Revocation } from './table.js';
import type { LineFault } from './words.js';

interface EntryKind {
  readonly usage: string;
  readonly fields: number;
  readonly timed?: boolean;
  /** The values in the form that `keysOf` gives them, or undefined if they are malformed. */
  normalize(first: string, second: string): string | undefined;
}

const KINDS = new Map<string, EntryKind>(
  Object.entries({
    certificate: { usage: 'SHA256-FINGERPRINT', fields: 1, normalize: fingerprintValue },
    'jwt-id': { usage: 'ID', fields: 1, normalize: jwtIdValue },
    subject: { usage: 'ISSUER SUBJECT', fields: 2, timed: true, normalize: subjectValue },
    user: { usage: 'USERNAME', fields: 1, timed: true, normalize: (name: string) => name },
    'aws-access-key': { usage: 'ACCESS-KEY-ID', fields: 1, normalize: accessKeyValue },
    'aws-arn': { usage: 'ARN-OF-A-USER-ROLE-OR-SESSION', fields: 1, normalize: arnValue },
  }),
);

const UNKNOWN_KIND = { fault: `an entry starts with one of ${[...KINDS.keys()].join(', ')}` };
const BAD_TIME = { fault: 'expected a time with its zone, such as 2027-01-31T09:00:00Z' };

/** Reads the words of one line. */
export function parseEntry(words: readonly string[]): Revocation | LineFault {
  const name = words[0]?.toLowerCase() ?? '';
  const kind = KINDS.get(name);
  if (!kind) return UNKNOWN_KIND;
  const end = kind.fields + 1;
  const timed = kind.timed && words.length === end + 2 && words[end]?.toLowerCase() === 'before';
  const value = (timed || words.length === end) && kind.normalize(words[1] ?? '', words[2] ?? '');
  if (!value) {
    return { fault: `expected "${name} ${kind.usage}${kind.timed ? ' [before TIME]' : ''}"` };
  }
  const cutoffMs = timed ? parseRfc3339(words[end + 1] ?? '') : Number.POSITIVE_INFINITY;
  return cutoffMs === undefined ? BAD_TIME : { key: `${name} ${value}`, cutoffMs };
}

/** Every key under which an accepted credential could be listed. */
export function keysOf({ user, credential = {} }: Authenticated): string[] {
  const { certificates = [], jwt, aws } = credential;
  const keys = [`user ${user.username}`];
  for (const [index, { raw }] of certificates.entries()) {
    const issuer = certificates[index + 1];
    // The last certificate is trusted byte for byte, so no variant of it would be accepted.
    const forms = [raw, ...(issuer ? signatureVariants(raw, issuer.publicKey) : [])];
    keys.push(...forms.map((der) => `certificate ${hash('sha256', der)}`));
  }
  if (jwt?.id) keys.push(`jwt-id ${jwtIdValue(jwt.id)}`);
  if (jwt?.subject) keys.push(`subject ${subjectValue(jwt.issuer, jwt.subject)}`);
  if (aws) {
    keys.push(`aws-access-key ${accessKeyValue(aws.accessKeyId)}`);
    keys.push(`aws-arn ${arnValue(aws.arn)}`, `aws-arn ${arnValue(aws.canonicalArn)}`);
  }
  return keys;
}

/** Takes what openssl prints, and the credential ID that Kubernetes logs. */
function fingerprintValue(text: string): string | undefined {
  const hex = text.toLowerCase().replace(/^x509sha256=|:/g, '');
  return /^[0-9a-f]{64}$/.test(hex) ? hex : undefined;
}

function jwtIdValue(text: string): string | undefined {
  // Someone has pasted a whole token in place of its ID.
  if (/^eyJ[\w-]*\.eyJ/.test(text)) return undefined;
  return text.replace(/^(JTI=)+(?=.)/, '');
}

function subjectValue(issuer: string, subject: string): string {
  // People forget the final slash, and some of Google's tokens leave out the scheme.
  return `${JSON.stringify(issuer.replace(/^https:\/\/|\/$/g, ''))} ${subject}`;
}

function accessKeyValue(text: string): string | undefined {
  return /^\w{8,128}$/.test(text) ? text.toUpperCase() : undefined;
}

/** IAM names are unique in an account whatever their case or path, and STS drops a role's path. */
function arnValue(text: string): string | undefined {
  const principal = parsePrincipal(text);
  if (!principal || text.includes('*')) return undefined;
  const { partition, account, type, name, sessionName } = principal;
  return `${partition}:${account}:${type}/${name}${sessionName && `/${sessionName}`}`.toLowerCase();
}
