import { type Env, IS_WINDOWS } from '../../core/env.js';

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

/**
 * Splits a command as the AWS CLI does on Windows, by the rules of Microsoft's C runtime: only
 * double quotes group, and backslashes are special only before one.
 */
export function windowsWords(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let isQuoted = false;
  for (const [piece, slashes] of text.matchAll(/(\\*)"|\\+|./gs)) {
    if (slashes !== undefined) {
      const isEscaped = slashes.length % 2 === 1;
      word = (word ?? '') + slashes.slice(0, slashes.length >> 1) + (isEscaped ? '"' : '');
      if (!isEscaped) isQuoted = !isQuoted;
    } else if (isQuoted || !' \t'.includes(piece)) {
      word = (word ?? '') + piece;
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (isQuoted) return undefined;
  return word === undefined ? words : [...words, word];
}

/** Splits the command of a credential_process as the AWS CLI does on this system. */
export const commandWords = IS_WINDOWS ? windowsWords : shellWords;

/** Writes one word so that it can be pasted into a shell. */
export function shellQuote(word: string): string {
  return /^[\w+=,.@:/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The `NAME=value` words that give a pasted command those of these variables that are set. */
export function shellAssignments(env: Env, names: readonly string[]): string[] {
  return names.filter((name) => env[name]).map((name) => `${name}=${shellQuote(env[name] ?? '')}`);
}
