import { Composer, type CST, type Document, Lexer, Parser, YAMLParseError } from 'yaml';
import { withLineFeeds } from './lines.js';

/** The `yaml` package recurses, and running out of stack inside it can abort the process. */
export const MAX_DEPTH = 100;
export const TOO_DEEP = `nested more than ${MAX_DEPTH} deep`;
const TOO_LONG = 'too much YAML in one piece; only lists may be this long';

export type ComposerOptions = ConstructorParameters<typeof Composer>[0];

/**
 * Each document of the text, and at least one. Faults are in its `errors`, and reading stops where
 * a document is nested too deep or has over `maxTokens`. Repeated keys are left to the caller,
 * because the package's own check takes quadratic time.
 */
export function* yamlDocuments(
  text: string,
  options: ComposerOptions,
  maxTokens = Number.POSITIVE_INFINITY,
): Generator<Document.Parsed> {
  const parser = new Parser();
  let fault: YAMLParseError | undefined;

  function* tokens(): Generator<CST.Token> {
    let count = 0;
    for (const lexeme of new Lexer().lex(withLineFeeds(text))) {
      yield* parser.next(lexeme);
      count = lexeme === '---' && parser.stack.length <= 1 ? 0 : count + 1;
      if (parser.stack.length <= MAX_DEPTH && count <= maxTokens) continue;
      const { offset } = parser;
      const tooMany = count > maxTokens;
      fault = new YAMLParseError(
        [offset, offset],
        'RESOURCE_EXHAUSTION',
        tooMany ? TOO_LONG : TOO_DEEP,
      );
      yield { type: 'document', offset, start: [] };
      return;
    }
    yield* parser.end();
  }

  const composer = new Composer({ ...options, uniqueKeys: false });
  for (const document of composer.compose(tokens(), true, text.length)) {
    if (fault) document.errors.unshift(fault);
    yield document;
  }
}
