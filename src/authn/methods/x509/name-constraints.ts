// Trust: nothing in either certificate. The rules are those of Go 1.25's crypto/x509: a CA's
// constraints bind the alternative names of every certificate below it, and never a subject. Go
// reads a few odd forms that are not read here; with those, the chain is refused.
import { isIP } from 'node:net';
import { quote } from '../../../core/quote.js';
import { type Element, elementsOf, membersOf } from '../../../pki/der.js';

const MAX_COMPARISONS = 250_000;
const PERMITTED = 0xa0;
const EXCLUDED = 0xa1;

const DOMAIN = /^[!-\-/-~]+(\.[!-\-/-~]+)*$/;
const MAILBOX = /^([\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*)@([^@]+)$/;
/** A scheme, then a plain host and port or no authority at all, then text that is well escaped. */
const URI =
  /^[a-z][a-z\d+.-]*:(?:\/\/(?:[\w.~-]+@)?([\w.-]+)(?::\d*)?(?=[/?#]|$)|(?!\/\/))(?:[!-$&-~]|%[\da-f]{2})*$/i;

/** One kind of GeneralName. Names and constraints are read as Latin-1, a character for each byte. */
interface GeneralNameKind {
  isConstraint(text: string): boolean;
  isName(text: string): boolean;
  /** Undefined if the name has no part that the constraint could judge. */
  matches(name: string, constraint: string, isExcluded: boolean): boolean | undefined;
}

const EMAIL: GeneralNameKind = {
  isConstraint: (text) => (text.includes('@') ? EMAIL.isName(text) : isDomainConstraint(text)),
  isName: (text) => DOMAIN.test(MAILBOX.exec(text)?.[2] ?? ''),
  matches(name, constraint, isExcluded) {
    const [local, domain = ''] = name.split('@');
    const [wantedLocal, wantedDomain] = constraint.split('@');
    if (wantedDomain === undefined) return isInDomain(domain, constraint, isExcluded);
    return local === wantedLocal && domain.toLowerCase() === wantedDomain.toLowerCase();
  },
};

const DNS: GeneralNameKind = {
  isConstraint: isDomainConstraint,
  isName: (text) => DOMAIN.test(text),
  matches: isInDomain,
};

const URI_HOST: GeneralNameKind = {
  isConstraint: (text) => isDomainConstraint(text) && !isIP(text),
  isName: (text) => URI.test(text) && DOMAIN.test(URI.exec(text)?.[1] ?? 'none'),
  matches(name, constraint, isExcluded) {
    const host = URI.exec(name)?.[1];
    return host && !isIP(host) ? isInDomain(host, constraint, isExcluded) : undefined;
  },
};

/** A constraint is an address and then its mask. */
const IP: GeneralNameKind = {
  isConstraint: (text) =>
    [8, 32].includes(text.length) && /^1*0*$/.test(bitsOf(text).slice(4 * text.length)),
  isName: (text) => [4, 16].includes(text.length),
  matches(name, constraint) {
    const prefix = bitsOf(constraint.slice(name.length)).lastIndexOf('1') + 1;
    const isSameFamily = constraint.length === 2 * name.length;
    return isSameFamily && bitsOf(name).startsWith(bitsOf(constraint).slice(0, prefix));
  },
};

/** By the tag of the GeneralName. Go passes over names of any other kind. */
const KINDS = new Map([
  [0x81, EMAIL],
  [0x82, DNS],
  [0x86, URI_HOST],
  [0x87, IP],
]);

export interface GeneralName {
  readonly kind: GeneralNameKind;
  readonly text: string;
}
export type NameConstraints = Readonly<Record<'permitted' | 'excluded', readonly GeneralName[]>>;

/** The names of known kinds in the value of a subjectAltName extension. */
export function parseAltNames(der: Buffer): GeneralName[] {
  return [...membersOf(elementsOf(der).next().value)].flatMap((it) => nameOf(it) ?? []);
}

/** Undefined if any constraint is malformed or of a kind that is not evaluated. */
export function parseNameConstraints(der: Buffer): NameConstraints | undefined {
  const [outer, surplus] = elementsOf(der);
  const lists = [...membersOf(outer)];
  const [permitted = [], excluded = []] = [PERMITTED, EXCLUDED].map((tag) => {
    const list = lists[0]?.tag === tag ? lists.shift() : undefined;
    const subtrees = list ? [...elementsOf(list.content)] : [];
    return subtrees.map((subtree) => nameOf(membersOf(subtree).next().value));
  });
  const isGood = (name: GeneralName | undefined): name is GeneralName =>
    name?.kind.isConstraint(name.text) ?? false;
  if (surplus || lists.length > 0 || permitted.length + excluded.length === 0) return undefined;
  return permitted.every(isGood) && excluded.every(isGood) ? { permitted, excluded } : undefined;
}

/** Why a CA with these constraints may not vouch for the names, or undefined if it may. */
export function breachOf(
  { permitted, excluded }: NameConstraints,
  names: readonly GeneralName[],
): string | undefined {
  if (names.length * (permitted.length + excluded.length) > MAX_COMPARISONS) {
    return 'has too many name constraints to check';
  }
  for (const { kind, text } of names) {
    const shown = kind === IP ? 'an IP address' : `the name ${quote(text)}`;
    if (!kind.isName(text)) return `has name constraints, and ${shown} below it cannot be read`;
    const results = (constraints: readonly GeneralName[]): (boolean | undefined)[] =>
      constraints
        .filter((it) => it.kind === kind)
        .map((it) => kind.matches(text, it.text, constraints === excluded));
    const allowed = results(permitted);
    if (results(excluded).some((it) => it !== false)) return `excludes ${shown}`;
    if (allowed.length > 0 && !allowed.includes(true)) return `does not permit ${shown}`;
  }
  return undefined;
}

function nameOf(element: Element | undefined): GeneralName | undefined {
  const kind = element && KINDS.get(element.tag);
  return kind && { kind, text: element.content.toString('latin1') };
}

/** An empty constraint covers every domain, and one with a leading dot only those below it. */
function isDomainConstraint(text: string): boolean {
  return text === '' || DOMAIN.test(text.replace(/^\./, ''));
}

function isInDomain(domain: string, constraint: string, isExcluded: boolean): boolean {
  if (constraint === '') return true;
  const labels = domain.toLowerCase().split('.');
  const wanted = constraint.toLowerCase().replace(/^\./, '').split('.');
  if (labels.length < wanted.length + Number(constraint.startsWith('.'))) return false;
  // A wildcard could stand for the excluded name, so Go leaves out the constraint's first label.
  if (isExcluded && domain.startsWith('*') && labels.length > 1) wanted.shift();
  return wanted.every((label, index) => label === labels.at(index - wanted.length));
}

function bitsOf(bytes: string): string {
  return [...bytes].map((byte) => byte.charCodeAt(0).toString(2).padStart(8, '0')).join('');
}
