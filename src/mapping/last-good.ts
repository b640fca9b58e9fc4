// A typo must neither lock everyone out nor delay a revocation. Broken text is trusted only to
// take access away: it can drop a last good entry, and can never add or change one.
import { type Entry, type Mappings, SECTIONS } from './model.js';
import { permissionSetOf } from './subject.js';
import type { Work } from './work.js';

/** JSON has no comments, but whoever writes one there means to take the entry out. */
const COMMENT = /(?<!\S)(?:#.*|\/\/.*|\/\*[\s\S]*?(?:\*\/|$))/;
/** Taken whole, so that `role/admin2` does not keep `role/admin` alive, nor a role its account. */
const ARN = /arn:aws[\w-]*:(?:iam|sts)::[^\s"'[\]{}]+/;
const WORD = /\w[\w+=.@-]*/;
const TOKEN = new RegExp(`${COMMENT.source}|(${ARN.source}|${WORD.source})`, 'gi');

/** The entries of `previous` that still count although their section is broken in `next`. */
export function* keepLastGood(previous: readonly Entry[], next: Mappings): Work<Entry[]> {
  const kept: Entry[] = [];
  const wordsByText = new Map<string, Set<string>>();
  for (const section of SECTIONS) {
    const text = next.broken[section];
    if (text === undefined) continue;
    const words = wordsByText.get(text) ?? (yield* wordsOutsideComments(text));
    wordsByText.set(text, words);
    for (const entry of previous) {
      if (entry.section === section && isNamed(entry, words)) kept.push(entry);
      yield;
    }
  }
  return kept;
}

function* wordsOutsideComments(text: string): Work<Set<string>> {
  const words = new Set<string>();
  for (const [, token] of text.matchAll(TOKEN)) {
    yield;
    if (!token) continue;
    const word = token.toLowerCase().replaceAll('\\/', '/');
    words.add(word.endsWith(',') ? word.slice(0, -1) : word);
    // Under strict user IDs an entry remembers its role without the path.
    if (word.indexOf('/') !== word.lastIndexOf('/')) {
      words.add(`pathless:${word.slice(0, word.indexOf('/'))}${word.slice(word.lastIndexOf('/'))}`);
    }
  }
  return words;
}

function isNamed(entry: Entry, words: ReadonlySet<string>): boolean {
  if (entry.match === 'sso') {
    const { account, name } = permissionSetOf(entry);
    return words.has(account) && words.has(name.toLowerCase());
  }
  const { subject, requiredArn: arn } = entry;
  return (
    words.has(subject.toLowerCase()) && (!arn || words.has(arn) || words.has(`pathless:${arn}`))
  );
}
