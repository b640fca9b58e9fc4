const PIECE = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)/gsy;

/**
 * Splits text as Python's `shlex.split` does for the AWS CLI: quotes and backslashes group, and
 * nothing expands or starts a comment. An unclosed quote gives undefined.
 */
export function shellWords(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let length = 0;
  for (const [piece, space, single, double, escaped, plain] of text.matchAll(PIECE)) {
    length += piece.length;
    if (!space) {
      word = (word ?? '') + (single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (length < text.length) return undefined;
  return word === undefined ? words : [...words, word];
}

/** Writes one word so that it can be pasted into a shell. */
export function shellQuote(word: string): string {
  return /^[\w+=,.@:/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
