// Works out an edit of aws-auth, and proves by parsing the result that it does nothing else.
import { isDeepStrictEqual } from 'node:util';
import { type Node, treeOf } from '../../config/yaml/tree.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import {
  type AwsAuthData,
  itemsOfSection,
  parseAwsAuth,
  parseItem,
} from '../../mapping/formats/aws-auth.js';
import type { RoleMapping, UserMapping } from '../../mapping/identity-mapper.js';
import {
  asReason,
  describePlace,
  type Entry,
  isError,
  type Mappings,
  SECTIONS,
  type Section,
  whyBroken,
} from '../../mapping/model.js';
import { appendItems, removeItems, type TextEdit } from './list-text.js';

/** An entry as it would be written, and the list that it belongs in. */
export type Item =
  | { readonly section: 'mapRoles'; readonly value: RoleMapping }
  | { readonly section: 'mapUsers'; readonly value: UserMapping }
  | { readonly section: 'mapAccounts'; readonly value: string };

export interface Edit {
  /** The new text of the keys that change. */
  readonly data: AwsAuthData;
  readonly before: Mappings;
  readonly after: Mappings;
  /** The text that is added or cut. */
  readonly pieces: readonly string[];
}

type SectionEdit = TextEdit & { readonly section: Section };
/** What the parser makes of one item. One that can never match has a subject, but no entry. */
type ReadItem = { entry?: Entry; subject?: string; fault: string };

/** Plans an edit of whatever the data is now. It runs again when someone else edits first. */
export interface Planner {
  (data: AwsAuthData): Edit;
  /** The ARN or account that the edit is about. */
  readonly subject: string;
}

/** Throws at once, as wrong usage, if the item could never match. */
export function planAddition(item: Exclude<Item, { section: 'mapAccounts' }>): Planner {
  const entry = entryOf(item);
  const plan = (data: AwsAuthData): Edit => {
    const before = parseAwsAuth(data);
    refuseIfBroken(before, item.section);
    // An entry with a path is dead on EKS, and adding the pathless one is the cure.
    const duplicate = before.entries.findLast(
      (other) => other.key === entry.key && (other.match === 'sso' || !other.upstreamFault),
    );
    if (duplicate) {
      const message = `${quote(entry.subject)} has an entry already, at ${describePlace(duplicate)}`;
      throw new IamKubeError('entry-exists', message);
    }
    return editRows(data, new Set(), [item]);
  };
  return Object.assign(plan, { subject: entry.subject });
}

/** Removes every entry for the same caller, or a shadowed one would come to life. */
export function planRemoval({ section, value }: Item): Planner {
  const target = readItem(section, treeOf(value));
  if (!target.subject) throw new IamKubeError('usage', target.fault);
  const written = target.subject.toLowerCase();
  const isTarget = ({ entry, subject }: ReadItem): boolean =>
    entry ? entry.key === target.entry?.key : subject?.toLowerCase() === written;

  const plan = (data: AwsAuthData): Edit => {
    const before = parseAwsAuth(data);
    const edits: SectionEdit[] = [];
    for (const name of SECTIONS) {
      if ((name === 'mapAccounts') !== (section === 'mapAccounts')) continue;
      const text = data[name] ?? '';
      if (name === section || text.toLowerCase().includes(written)) refuseIfBroken(before, name);
      if (!(name in before.broken)) edits.push(...cutItems(name, text, isTarget));
    }
    if (edits.every(({ pieces }) => pieces.length === 0)) {
      throw new IamKubeError('entry-not-found', `${quote(target.subject ?? '')} has no entry`);
    }
    const expected = before.entries.filter(({ key }) => key !== target.entry?.key);
    return checked(data, edits, before, expected);
  };
  return Object.assign(plan, { subject: target.subject });
}

/** Cuts every row that has one of these keys, and then appends the items, in one edit. */
export function editRows(
  data: AwsAuthData,
  keys: ReadonlySet<string>,
  items: readonly Item[],
): Edit {
  const before = parseAwsAuth(data);
  const expected = before.entries.filter(({ key }) => !keys.has(key));
  const edits: SectionEdit[] = [];
  for (const section of SECTIONS) {
    const text = data[section] ?? '';
    const hasKey = before.entries.some((it) => it.section === section && keys.has(it.key));
    const cuts = hasKey ? cutItems(section, text, ({ entry }) => keys.has(entry?.key ?? '')) : [];
    edits.push(...cuts);
    const added = items.filter((it) => it.section === section);
    if (added.length === 0) continue;
    refuseIfBroken(before, section);
    for (const item of added) expected.push(entryOf(item));
    const values = added.map(({ value }) => value);
    edits.push({ section, ...appendItems(cuts[0]?.text ?? text, values) });
  }
  return checked(data, edits, before, expected);
}

/** No edit if no item is to go. */
function cutItems(
  section: Section,
  text: string,
  isCut: (item: ReadItem) => boolean,
): SectionEdit[] {
  const positions = itemsOfSection(text).flatMap((node, position) =>
    isCut(readItem(section, node)) ? [position] : [],
  );
  return positions.length > 0 ? [{ section, ...removeItems(text, new Set(positions)) }] : [];
}

function entryOf({ section, value }: Item): Entry {
  const { entry, fault } = readItem(section, treeOf(value));
  if (!entry) throw new IamKubeError('usage', fault);
  return entry;
}

function readItem(section: Section, node: Node): ReadItem {
  const { entries, findings } = parseItem(section, node);
  const [entry] = entries;
  const finding = findings.find(isError);
  return { entry, subject: entry?.subject ?? finding?.subject, fault: finding?.message ?? '' };
}

export function refuseIfBroken(rows: Mappings, section: Section, how = 'with kubectl edit'): void {
  const fault = whyBroken(rows, section);
  if (fault) throw new IamKubeError(fault.code, `${asReason(fault).message}; correct that ${how}`);
}

function checked(
  data: AwsAuthData,
  edits: readonly SectionEdit[],
  before: Mappings,
  expected: readonly Entry[],
): Edit {
  const changed = Object.fromEntries(edits.map(({ section, text }) => [section, text]));
  const after = parseAwsAuth({ ...data, ...changed });
  const meaning = (entries: readonly Entry[]): unknown =>
    SECTIONS.map((name) =>
      entries
        .filter(({ section }) => section === name)
        .map(({ subject, username, groups }) => [subject, username, groups]),
    );
  const isExact = isDeepStrictEqual(meaning(after.entries), meaning(expected));
  if (!isExact || !isDeepStrictEqual(after.broken, before.broken)) {
    const message = 'this list cannot be edited without changing other entries; use kubectl edit';
    throw new IamKubeError('edit-unsafe', message);
  }
  return { data: changed, before, after, pieces: edits.flatMap(({ pieces }) => pieces) };
}
