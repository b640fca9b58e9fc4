import {
  type Document,
  type DocumentOptions,
  isMap,
  isNode,
  isScalar,
  type ParseOptions,
  parseAllDocuments,
  parseDocument,
  type SchemaOptions,
} from 'yaml';
import { IamKubeError, messageOf } from '../verdict/error.js';
import { printable } from '../verdict/quote.js';
import { lineFinder } from './lines.js';

/** Bounds what aliases may expand to, so that a small file cannot fill memory. */
const MAX_ALIAS_COUNT = 1000;

export type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  readonly document: Document;
  /** The content as plain data; null for an empty file. */
  readonly value: unknown;
  /** An error that names the file and the line of the key at `path`, or of its nearest parent. */
  errorAt(path: KeyPath, message: string): IamKubeError;
}

export interface YamlOptions {
  /** Reads every scalar but null as its source text, so that account 012345678901 keeps its zero. */
  scalarsAsText?: boolean;
  /** Where to count lines, if the text is a copy of this one with parts blanked out. */
  original?: string;
}

/** Parses one YAML or JSON document. `source` names it in errors. */
export function parseYaml(text: string, source: string, options: YamlOptions = {}): YamlFile {
  return toFile(parseDocument(text, settings(options)), options.original ?? text, source);
}

/** As `parseYaml`, for a file of any number of documents. */
export function parseYamlDocuments(
  text: string,
  source: string,
  options: YamlOptions = {},
): YamlFile[] {
  return parseAllDocuments(text, settings(options)).map((document) =>
    toFile(document, options.original ?? text, source),
  );
}

function settings({ scalarsAsText }: YamlOptions): ParseOptions & DocumentOptions & SchemaOptions {
  return {
    merge: true,
    // The pretty form quotes the line, which may hold a secret.
    prettyErrors: false,
    logLevel: 'error',
    ...(scalarsAsText && { schema: 'failsafe', customTags: ['null'] }),
  };
}

function toFile(document: Document, text: string, source: string): YamlFile {
  const fail = (offset: number, message: string): IamKubeError => {
    const { line, column } = lineFinder(text)(offset);
    return new IamKubeError('file-invalid', `${source}:${line}:${column}: ${printable(message)}`);
  };

  const [error] = document.errors;
  if (error?.code === 'MULTIPLE_DOCS') throw fail(error.pos[0], 'expected one YAML document');
  if (error) throw fail(error.pos[0], error.message);
  try {
    return {
      document,
      value: document.toJS({ maxAliasCount: MAX_ALIAS_COUNT }),
      errorAt: (path, message) => fail(offsetOf(document, path), message),
    };
  } catch (cause) {
    throw fail(0, messageOf(cause));
  }
}

function offsetOf(document: Document, path: KeyPath): number {
  for (let depth = path.length; depth > 0; depth--) {
    const parent = document.getIn(path.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[depth - 1])?.key
      : document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return document.contents?.range?.[0] ?? 0;
}
