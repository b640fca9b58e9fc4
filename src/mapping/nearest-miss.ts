import { type Arn, parseArn } from '../aws/arn.js';
import { quote } from '../core/quote.js';
import { closestWord } from '../core/suggest.js';
import { dead } from './index-findings.js';
import type { CallerIdentity } from './lookup.js';
import {
  type Entry,
  isError,
  type MappingFinding,
  type Mappings,
  type Place,
  SECTIONS,
  whyBroken,
} from './model.js';
import { ssoKeyOf } from './subject.js';

/** What was most likely meant for a caller that has no entry. */
export interface NearestMiss {
  readonly place: Place;
  /** Why it does not match, in one line. */
  readonly message: string;
  /** The fault that keeps it from matching, if it is one that `lint` reports. */
  readonly finding?: MappingFinding;
}

/** An ARN in lower case, with its resource taken apart. */
interface NamedArn extends Arn {
  readonly type: string;
  readonly name: string;
}

/** Looks at every entry, so it is for diagnosis and never for a request. */
export function nearestMiss(
  caller: CallerIdentity,
  sources: readonly Mappings[],
  deadEntry?: Entry,
): NearestMiss | undefined {
  if (deadEntry) return asMiss(dead(deadEntry));
  const me = named(caller.canonicalArn);
  if (!me) return undefined;
  const entries = sources.flatMap((source) => source.entries);
  const errors = sources.flatMap(({ findings }) => findings.filter(isError));
  const fault =
    inBrokenSection(me, sources) ??
    errors.find(({ subject }) => subject && wasMeantFor(me, subject));
  if (fault) return asMiss(fault);
  for (const entry of entries) {
    const message = whyNotMine(me, caller, entry);
    if (message) return { place: entry, message };
  }
  return misspelt(me, entries);
}

function named(text: string): NamedArn | undefined {
  const arn = parseArn(text.trim().toLowerCase());
  if (!arn) return undefined;
  const [type = '', ...rest] = arn.resource.split('/');
  return { ...arn, type, name: (type === 'assumed-role' ? rest.at(-2) : rest.at(-1)) ?? '' };
}

function asMiss(finding: MappingFinding): NearestMiss {
  return { place: finding, message: finding.message, finding };
}

function inBrokenSection(me: NamedArn, sources: readonly Mappings[]): MappingFinding | undefined {
  for (const source of sources) {
    const section = SECTIONS.find((name) =>
      source.broken[name]?.toLowerCase().includes(name === 'mapAccounts' ? me.account : me.name),
    );
    if (section) return whyBroken(source, section);
  }
  return undefined;
}

/** Whether a dead entry's subject, as written, was an attempt to name this caller. */
function wasMeantFor(me: NamedArn, subject: string): boolean {
  if (/^\d+$/.test(subject)) return Number(subject) === Number(me.account);
  const other = named(subject);
  if (!other) return subject.toLowerCase().split('/').at(-1) === me.name;
  if (other.name === me.name) return true;
  if (other.account !== me.account) return false;
  const star = other.name.indexOf('*');
  return star >= 0 && me.name.startsWith(other.name.slice(0, star));
}

function whyNotMine(me: NamedArn, caller: CallerIdentity, entry: Entry): string | undefined {
  const arn = caller.canonicalArn.toLowerCase();
  const subject = quote(entry.subject);
  if (entry.match === 'sso' && entry.key === ssoKeyOf(arn)) {
    return `${subject} would match with --feature-gates=SSORoleMatch=true, which EKS lacks`;
  }
  if (entry.match === 'sso' && arn.startsWith(entry.key.slice(0, -1))) {
    return `${subject} is another permission set: only the hexadecimal suffix may vary`;
  }
  if (entry.requiredArn === arn) {
    return `the ARN matches, but not the user ID ${subject}: was the ${me.type} deleted and recreated?`;
  }
  if (entry.match === 'user-id' && entry.subject === caller.userId) {
    return `the user ID matches, but the entry is for ${quote(entry.requiredArn ?? '')}`;
  }
  const other = named(entry.key);
  if (!other || entry.key === arn) return undefined;
  if (ssoKeyOf(arn) && ssoKeyOf(arn) === ssoKeyOf(entry.key)) {
    return `${subject} is the same permission set with another suffix: its role was deleted and recreated`;
  }
  if (other.name !== me.name) return undefined;
  if (other.partition !== me.partition) return `${subject} is in another partition`;
  if (other.account !== me.account) return `${subject} is in another account`;
  if (other.type !== me.type) return `${subject} is a ${other.type}, and the caller a ${me.type}`;
  return `${subject} has another path, and a user's path is part of its ARN`;
}

function misspelt(me: NamedArn, entries: readonly Entry[]): NearestMiss | undefined {
  const byName = new Map<string, Entry>();
  for (const entry of entries) {
    const other = named(entry.key);
    if (other?.account === me.account && other.name !== me.name) byName.set(other.name, entry);
  }
  const entry = byName.get(closestWord(me.name, [...byName.keys()]) ?? '');
  return entry && { place: entry, message: `${quote(entry.subject)} is spelt differently` };
}
