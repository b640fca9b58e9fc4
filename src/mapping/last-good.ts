// A typo must neither lock everyone out nor delay a revocation. Broken text is trusted only to
// take access away: it can drop a last good entry, and can never add or change one. A name keeps
// an entry only where it could still be that entry's subject: not in a comment, not as part of a
// longer name, and not as a username, a group or a setting.
import { withoutPath } from '../aws/arn.js';
import { type Entry, type Mappings, SECTIONS } from './model.js';
import { permissionSetOf } from './subject.js';
import type { Work } from './work.js';

/** JSON has no comments, but whoever writes one there means to take the entry out. */
const COMMENT = /(?<![^\s,[\]{}])(?:#[^\n\r\x85\u2028\u2029]*|\/\/.*|\/\*[\s\S]*?(?:\*\/|$))/;
const ANCHOR_OR_TAG = /(?<!\S)[&!][\w!-]+/;
/** Taken whole, so that `role/admin2` does not keep `role/admin` alive, nor a role its account. */
const ARN = /arn:[\w-]+:(?:iam|sts)::[^\s"'[\]{}]+/;
/** A name may hold a comma, but an account ID ends at one. */
const WORD = /\d{12}(?=,)|\w[\w+=,.@-]*/;
const MARK = /[\n\r[,:-]/;
const TOKEN = new RegExp(
  `${COMMENT.source}|${ANCHOR_OR_TAG.source}|(${ARN.source}|${WORD.source})|(${MARK.source})`,
  'gi',
);

/** The entries of `previous` that still count although their section is broken in `next`. */
export function* keepLastGood(previous: readonly Entry[], next: Mappings): Work<Entry[]> {
  const kept: Entry[] = [];
  const namesByText = new Map<string, Set<string>>();
  for (const section of SECTIONS) {
    const text = next.broken[section];
    if (text === undefined) continue;
    const names = namesByText.get(text) ?? (yield* subjectsIn(text));
    namesByText.set(text, names);
    for (const entry of previous) {
      if (entry.section === section && isNamed(entry, names)) kept.push(entry);
      yield;
    }
  }
  return kept;
}

/** Each subject that the text names, after its key and in lower case: `rolearn arn:…`. */
function* subjectsIn(text: string): Work<Set<string>> {
  const names = new Set<string>();
  /** The word before this one, and the marks between the two. */
  let [before, marks] = ['', ''];
  /** The key of the list that the text is in. In aws-auth, that key is outside the text. */
  let list = 'mapaccounts';
  let sso: { accountid?: string; permissionsetname?: string } = {};

  for (const [, token, mark = ''] of text.matchAll(TOKEN)) {
    yield;
    if (!token) {
      if (!marks.endsWith(mark)) marks += mark;
      continue;
    }
    const word = token.toLowerCase().replaceAll('\\/', '/').replace(/,$/, '');
    if (before.endsWith('accounts') || /^:[\n\r[]/.test(marks)) list = before;
    if (before === 'sso') sso = {};

    // The first word is no other key's value, so it may be a subject that lost its own key.
    if (!before) for (const key of ['rolearn', 'userarn']) names.add(`${key} ${word}`);
    if (before === 'rolearn' || before === 'userarn' || before === 'userid') {
      names.add(`${before} ${word}`);
      // Under strict user IDs an entry remembers its role without the path.
      if (word.includes(':role/')) names.add(`pathless ${withoutPath(word)}`);
    } else if (before === 'accountid' || before === 'permissionsetname') {
      sso[before] = word;
      names.add(`sso ${sso.accountid} ${sso.permissionsetname}`);
    } else if (list === 'mapaccounts' && (!before || before === list || /[^:]/.test(marks))) {
      names.add(`account ${word}`);
    }
    [before, marks] = [word, ''];
  }
  return names;
}

function isNamed(entry: Entry, names: ReadonlySet<string>): boolean {
  const subject = entry.subject.toLowerCase();
  const arnKey = entry.section === 'mapRoles' ? 'rolearn' : 'userarn';
  if (entry.match === 'account') return names.has(`account ${subject}`);
  if (entry.match === 'sso') {
    const { account, name } = permissionSetOf(entry);
    return names.has(`sso ${account} ${name.toLowerCase()}`);
  }
  if (entry.match !== 'user-id') return names.has(`${arnKey} ${subject}`);
  const arn = entry.requiredArn;
  const hasArn = !arn || names.has(`${arnKey} ${arn}`) || names.has(`pathless ${arn}`);
  return hasArn && names.has(`userid ${subject}`);
}
