// What YAML, JSON and Kubernetes objects are all read into. Offsets count from the text's start.

export interface Scalar {
  readonly type: 'text' | 'number' | 'boolean' | 'null';
  /** Numbers too are kept as written, so that account 012345678901 keeps its zero. */
  readonly text: string;
  readonly offset: number;
}

export interface List {
  readonly type: 'list';
  readonly items: readonly Node[];
  readonly offset: number;
}

export interface Pair {
  readonly key: string;
  readonly offset: number;
  readonly value: Node;
}

export interface Dict {
  readonly type: 'map';
  /** In order, repeated keys included, and with `<<` merged in. */
  readonly pairs: readonly Pair[];
  readonly offset: number;
}

export type Node = (Scalar | List | Dict) & {
  /** A tag of the file's own, such as `!Sub`. Go ignores these. */
  readonly tag?: string;
};

/** Kubernetes reads YAML with `yaml.v2`, and viper with `yaml.v3`. */
export type Dialect = 'yaml.v2' | 'yaml.v2-strict' | 'yaml.v3' | 'json';

export const MAX_DEPTH = 100;
export const TOO_DEEP = `nested more than ${MAX_DEPTH} deep`;

/** The message never quotes the text, which may hold a secret. */
export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

/** The value of the last pair with exactly this key. */
export function child(node: Node | undefined, key: string): Node | undefined {
  return pairsOf(node).findLast((pair) => pair.key === key)?.value;
}

/** Empty for anything but a map. */
export function pairsOf(node: Node | undefined): readonly Pair[] {
  return node?.type === 'map' ? node.pairs : [];
}

export function textOf(node: Node | undefined): string | undefined {
  return node?.type === 'text' ? node.text : undefined;
}

/** The Kubernetes objects of a document. `kubectl get` wraps several in a List. */
export function objectsIn(document: Node): Dict[] {
  const items = child(document, 'items');
  if (items?.type === 'list') return items.items.flatMap(objectsIn);
  return document.type === 'map' ? [document] : [];
}

/** The tree of data that has no text, such as an object from the Kubernetes API. */
export function treeOf(value: unknown, depth = 0): Node {
  const offset = 0;
  if (value === null || value === undefined || depth > MAX_DEPTH) return plainScalar('', offset);
  if (Array.isArray(value)) {
    return { type: 'list', items: value.map((item) => treeOf(item, depth + 1)), offset };
  }
  if (typeof value === 'object') {
    const pairs = Object.entries(value).map(([key, item]) => {
      return { key, offset, value: treeOf(item, depth + 1) };
    });
    return { type: 'map', pairs, offset };
  }
  if (typeof value === 'string') return { type: 'text', text: value, offset };
  return { type: typeof value === 'boolean' ? 'boolean' : 'number', text: String(value), offset };
}

// YAML 1.1 as Go reads it, where `no` is a boolean and `1_000` a number.
const NULL = /^(?:|~|null|Null|NULL)$/;
const TRUE = /^(?:[yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)$/;
const FALSE = /^(?:[nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$/;
const OTHER_BASE = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;

/** A YAML scalar written without quotes. */
export function plainScalar(text: string, offset: number): Scalar {
  if (numberIn(text) !== undefined) return { type: 'number', text, offset };
  if (TRUE.test(text) || FALSE.test(text)) return { type: 'boolean', text, offset };
  return { type: NULL.test(text) ? 'null' : 'text', text, offset };
}

/** What Go makes of a scalar. */
export function valueOfScalar({ type, text }: Scalar): string | number | boolean | null {
  if (type === 'number') return numberIn(text) ?? Number.NaN;
  if (type === 'boolean') return TRUE.test(text);
  return type === 'null' ? null : text;
}

/** A number too large for Go's types, such as the commit ID 1e9999, is text there. */
function numberIn(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return Number(text.replace(/\.inf/i, 'Infinity'));
  const digits = text.replaceAll('_', '');
  const [, sign, inOtherBase] = OTHER_BASE.exec(digits) ?? [];
  const size = Number(inOtherBase?.replace(/^0(?=\d)/, '0o'));
  if (size < 2 ** 64) return sign === '-' ? -size : size;
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}
