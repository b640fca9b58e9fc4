// The functions of Kubernetes' CEL that the library lacks, or has with JavaScript's meaning: its
// `matches` backtracks, its `lowerAscii` folds the Kelvin sign to k, and it counts UTF-16 units.
import { isDeepStrictEqual } from 'node:util';
import { RE2JS } from '@bufbuild/re2';
import type { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import type { Meter } from './meter.js';

/** The library's functions cannot be replaced, so ours are registered, and called, under a prefix. */
export const OWN_PREFIX = 'own_';

const MAX_PATTERN_LENGTH = 1024;
const patterns = new LRUCache<string, RE2JS>({
  max: 256,
  memoMethod: (pattern) => new RE2JS(pattern),
});

export function compilePattern(pattern: string): RE2JS {
  if (pattern.length > MAX_PATTERN_LENGTH) throw new Error('the pattern is too long');
  return patterns.memo(pattern);
}

type Functions = Record<string, (...args: never[]) => unknown>;

/** Returns the names of the functions that it has added. */
export function registerFunctions(environment: Environment, meter: Meter): Set<string> {
  const names = new Set<string>();
  const functions = { ...textFunctions(meter), ...listFunctions(meter), ...urlFunctions };
  environment.registerType('URL', URL);
  for (const [signature, handler] of Object.entries(functions)) {
    const renamed = signature.replace(/\w+(?=\()/, (name) => {
      names.add(name);
      return OWN_PREFIX + name;
    });
    environment.registerFunction(renamed, handler as (...args: unknown[]) => unknown);
  }
  return names;
}

function textFunctions(meter: Meter): Functions {
  function matches(text: string, pattern: string): boolean {
    meter.spend((text.length / 10) * (pattern.length / 4));
    return compilePattern(pattern).test(text);
  }
  function join(parts: unknown[], separator = ''): string {
    if (parts.some((part) => typeof part !== 'string')) throw new Error('join takes only strings');
    meter.spend((parts.length * separator.length) / 10);
    return parts.join(separator);
  }
  function replace(text: string, from: string, to: string, limit = -1n): string {
    const parts = from === '' ? ['', ...text, ''] : text.split(from);
    return join(limit < 0n ? parts : atMost(parts, Number(limit) + 1, from), to);
  }
  return {
    'string.matches(string): bool': matches,
    'matches(string, string): bool': matches,
    'list.join(): string': join,
    'list.join(string): string': join,
    'string.replace(string, string): string': replace,
    'string.replace(string, string, int): string': replace,
    'string.split(string): list<string>': split,
    'string.split(string, int): list<string>': split,
    'string.substring(int): string': substring,
    'string.substring(int, int): string': substring,
    'string.charAt(int): string': (text: string, at: bigint) => [...substring(text, at)][0] ?? '',
    'string.indexOf(string): int': indexOf,
    'string.indexOf(string, int): int': indexOf,
    'string.lastIndexOf(string): int': (text: string, part: string) =>
      codePointsBefore(text, text.lastIndexOf(part)),
    'string.lowerAscii(): string': (text: string) =>
      text.replace(/[A-Z]+/g, (s) => s.toLowerCase()),
    'string.upperAscii(): string': (text: string) =>
      text.replace(/[a-z]+/g, (s) => s.toUpperCase()),
    'string.trim(): string': trim,
  };
}

function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator === '' ? [...text] : text.split(separator);
  return limit < 0n ? parts : atMost(parts, Number(limit), separator);
}

/** As Go's SplitN: what is past the limit stays, unsplit, in the last part. */
function atMost(parts: string[], count: number, separator: string): string[] {
  if (parts.length <= count) return parts;
  return count === 0 ? [] : [...parts.slice(0, count - 1), parts.slice(count - 1).join(separator)];
}

function substring(text: string, start: bigint, end?: bigint): string {
  const characters = [...text];
  const [from, to] = [Number(start), Number(end ?? characters.length)];
  if (from < 0 || from > to || to > characters.length) throw new Error('index out of range');
  return characters.slice(from, to).join('');
}

function indexOf(text: string, part: string, start = 0n): bigint {
  return codePointsBefore(text, text.indexOf(part, substring(text, 0n, start).length));
}

function codePointsBefore(text: string, index: number): bigint {
  return BigInt(index < 0 ? -1 : [...text.slice(0, index)].length);
}

/** Unlike JavaScript, Go does not count a byte order mark as space. */
function trim(text: string): string {
  const characters = [...text];
  const isText = (character: string): boolean => !/\p{White_Space}/u.test(character);
  return characters
    .slice(characters.findIndex(isText), characters.findLastIndex(isText) + 1)
    .join('');
}

function listFunctions(meter: Meter): Functions {
  function equalTo(wanted: unknown): (item: unknown) => boolean {
    // In CEL, 1 and 1.0 are the same member of a list.
    const plain = (value: unknown): unknown => (typeof value === 'bigint' ? Number(value) : value);
    return (item) => {
      meter.charge(item);
      return isDeepStrictEqual(plain(item), plain(wanted));
    };
  }
  const contains = (list: unknown[], part: unknown[]): boolean =>
    part.every((item) => list.some(equalTo(item)));
  return {
    'sets_contains(list, list): bool': contains,
    'sets_equivalent(list, list): bool': (a: unknown[], b: unknown[]) =>
      contains(a, b) && contains(b, a),
    'sets_intersects(list, list): bool': (a: unknown[], b: unknown[]) =>
      a.some((item) => b.some(equalTo(item))),
    'list.indexOf(dyn): int': (list: unknown[], item: unknown) =>
      BigInt(list.findIndex(equalTo(item))),
    'list.lastIndexOf(dyn): int': (list: unknown[], item: unknown) =>
      BigInt(list.findLastIndex(equalTo(item))),
    'list.distinct(): list': (list: unknown[]) =>
      list.filter((item, index) => list.findIndex(equalTo(item)) === index),
  };
}

/**
 * Go keeps a URL as written, where the WHATWG parser tidies it: drops a default port, folds case,
 * resolves `..`. A URL that it would change is an error, so that no rule passes on the tidied form.
 */
function url(text: string): URL {
  const parsed = new URL(text);
  if (parsed.href === text || parsed.href === `${text}/`) return Object.assign(parsed, { text });
  throw new Error('the URL is not in its normal form');
}

const urlFunctions: Functions = {
  'url(string): URL': url,
  'isURL(string): bool': (text: string) => URL.canParse(text) && Boolean(url(text)),
  'URL.getScheme(): string': ({ protocol }: URL) => protocol.slice(0, -1),
  'URL.getHost(): string': ({ host }: URL) => host,
  'URL.getHostname(): string': ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, ''),
  'URL.getPort(): string': ({ port }: URL) => port,
  'URL.getEscapedPath(): string': ({ href, pathname, text }: URL & { text: string }) =>
    href === text ? pathname : '',
  'URL.getQuery(): map<string, list<string>>': ({ searchParams: query }: URL) =>
    new Map([...new Set(query.keys())].map((key) => [key, query.getAll(key)])),
};
