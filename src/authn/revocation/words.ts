// Splits one line of a revocation list. No message repeats it: someone may have pasted a token.

const MAX_LINE_LENGTH = 4096;
/** Visible ASCII, but for the marks that quote or start a comment. */
const PLAIN_LINE = /^[!$-&(-~]+(?: [!$-&(-~]+)*$/;
const WORD = /\s*(?:#.*$|$|("(?:[^"\\]|\\.)+"|[^\s"'“”‘’\p{C}][^\s"\p{C}]*)(?=\s|$))/uy;

export function wordsOf(line: string): string[] {
  if (line.length > MAX_LINE_LENGTH)
    throw new Error(`the line is over ${MAX_LINE_LENGTH} characters`);
  if (PLAIN_LINE.test(line)) return line.split(' ');
  if (/[\0\ufffd]/.test(line)) throw new Error('is not UTF-8 text; save it as UTF-8');

  // This also drops a BOM, and the CR of a CRLF.
  const text = line.trim();
  // An editor shows these as line ends, so what follows must not vanish into a comment.
  if (/[\r\u2028\u2029]/.test(text))
    throw new Error('has a stray line break; end lines with LF or CRLF');
  const words: string[] = [];
  WORD.lastIndex = 0;
  for (let match = WORD.exec(text); match; match = WORD.exec(text)) {
    const [, word] = match;
    if (!word) return words;
    words.push(word.startsWith('"') ? unquote(word) : word);
  }
  throw new Error('has a stray quote or an invisible character; quote values as in JSON');
}

function unquote(word: string): string {
  try {
    return JSON.parse(word) as string;
  } catch {
    throw new Error('a quoted value is not a JSON string');
  }
}
