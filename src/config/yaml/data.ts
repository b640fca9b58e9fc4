// A YAML or JSON file as plain data, for the readers that check it against a schema.
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { lineFinder } from '../lines.js';
import { type ReadOptions, readYaml } from './read.js';
import { MAX_DEPTH, type Node, plainScalar, SyntaxFault, TOO_DEEP, valueOfScalar } from './tree.js';

export type KeyPath = readonly PropertyKey[];
export type Fail = (offset: number, message: string) => IamKubeError;

export interface YamlData {
  /** The content as plain data; null for an empty file. */
  readonly value: unknown;
  /** An error that names the file and the line of the key at `path`, or of its nearest parent. */
  errorAt(path: KeyPath, message: string): IamKubeError;
}

export interface DataOptions {
  /** Reads every scalar but null as its source text, so that account 012345678901 keeps its zero. */
  scalarsAsText?: boolean;
  /** Takes the last of a repeated key, as kubectl does. Default: a repeated key is refused. */
  lastKeyWins?: boolean;
  /** Reads `!Sub x` as `{'!Sub': x}`. Default: such a tag is ignored, as in Go. */
  keepsTags?: boolean;
}

/** Parses a file of one document. `source` names it in errors. */
export function parseYaml(
  text: string,
  source: string,
  options: ReadOptions & DataOptions = {},
): YamlData {
  const fail = failIn(text, source);
  return dataOf(readDocument(text, fail, options), fail, options);
}

/** The one document of a text, which empty ones may follow. */
export function readDocument(text: string, fail: Fail, options?: ReadOptions): Node {
  const [root = plainScalar('', 0), ...others] = readDocuments(text, fail, options);
  const second = others.find(({ type }) => type !== 'null');
  if (second) throw fail(second.offset, 'expected one YAML document');
  return root;
}

/** As `readYaml`, but a fault is an error that names its file and line. */
export function readDocuments(text: string, fail: Fail, options?: ReadOptions): Node[] {
  try {
    return readYaml(text, options);
  } catch (fault) {
    throw fault instanceof SyntaxFault ? fail(fault.offset, fault.message) : fault;
  }
}

export function dataOf(root: Node, fail: Fail, options: DataOptions = {}): YamlData {
  function convert(node: Node, depth: number): unknown {
    // Aliases can nest deeper than the text does.
    if (depth > MAX_DEPTH) throw fail(node.offset, TOO_DEEP);
    if (node.tag && options.keepsTags) {
      return { [node.tag]: convert({ ...node, tag: undefined }, depth) };
    }
    if (node.type === 'list') return node.items.map((item) => convert(item, depth + 1));
    if (node.type !== 'map') {
      return options.scalarsAsText && node.type !== 'null' ? node.text : valueOfScalar(node);
    }
    const data = new Map<string, unknown>();
    for (const { key, offset, value } of node.pairs) {
      if (data.has(key) && !options.lastKeyWins) throw fail(offset, 'this key is given twice');
      data.set(key, convert(value, depth + 1));
    }
    return Object.fromEntries(data);
  }

  return {
    value: convert(root, 0),
    errorAt: (path, message) => fail(offsetOf(root, path, root.offset), message),
  };
}

/** An error never quotes the line, which may hold a secret. */
export function failIn(text: string, source: string): Fail {
  const find = lineFinder(text);
  return (offset, message) => {
    const { line, column } = find(offset);
    const details = { source, line, column, fault: printable(message) };
    return new IamKubeError('file-invalid', `${source}:${line}:${column}: ${details.fault}`, {
      details,
    });
  };
}

/** What a message about the value at `path` starts with, such as `users[0].name: `. */
export function labelOf(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return path.length > 0 ? `${parts.join('').replace(/^\./, '')}: ` : '';
}

/** The offset of the key or item at `path`, or else of its nearest parent. */
function offsetOf(node: Node, [step, ...rest]: KeyPath, nearest: number): number {
  const pair = node.type === 'map' ? node.pairs.findLast(({ key }) => key === step) : undefined;
  if (pair) return offsetOf(pair.value, rest, pair.offset);
  const item = node.type === 'list' && typeof step === 'number' && node.items[step];
  return item ? offsetOf(item, rest, item.offset) : nearest;
}
