/** A policy's value, one character an item. Wildcards are symbols, so that text is never one. */
export type Pattern = readonly (string | symbol)[];

const ANY_RUN = Symbol('*');
const ANY_ONE = Symbol('?');

/** Reads `*` and `?` as wildcards. */
export function wildcards(text: string): Pattern {
  return [...text].map((char) => (char === '*' ? ANY_RUN : char === '?' ? ANY_ONE : char));
}

/** The text of a pattern, for the operators to which a wildcard is an ordinary character. */
export function literal(pattern: Pattern): string {
  return pattern.map((item) => (typeof item === 'string' ? item : item.description)).join('');
}

/** Takes at most the product of the two lengths in steps, where a RegExp could take for ever. */
export function matches(pattern: Pattern, text: string): boolean {
  const chars = [...text];
  let at = 0;
  let next = 0;
  let lastRun: { at: number; next: number } | undefined;
  while (at < chars.length) {
    if (pattern[next] === ANY_RUN) {
      lastRun = { at, next: ++next };
    } else if (pattern[next] === ANY_ONE || pattern[next] === chars[at]) {
      at++;
      next++;
    } else if (lastRun) {
      at = ++lastRun.at;
      next = lastRun.next;
    } else {
      return false;
    }
  }
  return pattern.slice(next).every((item) => item === ANY_RUN);
}

/** Each of an ARN's six fields is matched alone, so a wildcard stays within its field. */
export function matchesArn(pattern: Pattern, arn: string): boolean {
  if (pattern.length === 1 && pattern[0] === ANY_RUN) return true;
  let restOfPattern = pattern;
  let rest = arn;
  for (let field = 0; field < 5; field++) {
    const patternEnd = restOfPattern.indexOf(':');
    const end = rest.indexOf(':');
    if (patternEnd < 0 || end < 0) return false;
    if (!matches(restOfPattern.slice(0, patternEnd), rest.slice(0, end))) return false;
    restOfPattern = restOfPattern.slice(patternEnd + 1);
    rest = rest.slice(end + 1);
  }
  return matches(restOfPattern, rest);
}
