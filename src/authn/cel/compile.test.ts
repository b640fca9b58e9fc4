// What each function returns is compared with kube-apiserver in e2e/differential/config-cases.ts.
import { expect, test } from 'vitest';
import { compile } from './compile.js';

const evaluate = (source, claims = {}) => compile(source, 'claims').evaluate(claims);

test.each([
  ['1 - (2 - 3) * -(4 + 1)', -4n],
  ['!(true && false) ? (false ? 1 : 2) : 3', 2n],
  [String.raw`r'\d"' + "\"\u00e9" + '''a'b'''`, `\\d""éa'b`],
  ['{"k": [0x10, 2]}["k"][0]', 16n],
  ['cel.bind(x, 2, x * x)', 4n],
  ['[1, 2, 3].map(n, n > 1, n * 2)', [4n, 6n]],
  ['[1, 2].exists_one(n, n == 2)', true],
  ['type(1.5e0) == double && size(b"ab") == 2 && 1u < 2u', true],
  ['sets.equivalent([1, 2], [2.0, 1.0, 1.0])', true],
  ['" \\t".trim() + "\\ufeffa ".trim()', '\ufeffa'],
  ['isURL("https://example.com") && !isURL("example")', true],
  ['url("https://[::1]:8/a").getHostname() + url("https://a.b").getEscapedPath()', '::1'],
])('rewriting keeps the meaning of %s', (source, value) => {
  expect(evaluate(source)).toEqual(value);
});

test.each([
  'claims.s.matches("^(a+)+$")',
  'matches(claims.s, "^(a+)+$")',
  '[claims.s].exists(s, s.matches("^(a+)+$"))',
])('%s does not backtrack', (source) => {
  // JavaScript's own engine would never finish this.
  expect(evaluate(source, { s: `${'a'.repeat(5000)}!` })).toBe(false);
});

test('a pattern that RE2 refuses stops the compilation', () => {
  expect(() => compile('claims.s.matches("(?=a)")', 'claims')).toThrow();
  expect(() => compile(`claims.s.matches("${'a'.repeat(1025)}")`, 'claims')).toThrow('too long');
});

const large = { l: Array(5000).fill('x'), s: 'x'.repeat(20_000) };
const doubling = (seed, step) =>
  Array.from({ length: 40 }).reduce((inner) => `cel.bind(v, ${inner}, ${step})`, seed);
test.each([
  ['nested loops', 'claims.l.map(a, claims.l.map(b, claims.l.map(c, 1)))'],
  [
    'loops that swallow errors',
    'claims.l.exists(a, claims.l.exists(b, claims.l.exists(c, false))) || true',
  ],
  ['a search in a loop', 'claims.l.all(a, !("y" in claims.l))'],
  ['set functions', 'sets.intersects(claims.l, claims.l.map(a, "y"))'],
  ['replace', 'claims.s.replace("", claims.s)'],
  ['join', 'claims.l.join(claims.s)'],
  ['a string that doubles', doubling('"x"', 'v + v')],
  ['a list that doubles', doubling('dyn(1)', 'dyn([v, v])')],
])('the cost limit stops %s', (_, source) => {
  expect(() => evaluate(source, large)).toThrow('costs more than 1000000');
  expect(evaluate('size(claims.l.filter(a, a.startsWith("x")))', large)).toBe(5000n);
});

test.each([
  'claims.l.exists(a, claims.m.exists(b, claims.missing))',
  'claims.l.all(a, claims.m.all(b, claims.missing))',
  'claims.l.map(a, claims.m.map(b, claims.missing || true))',
  'claims.l.map(a, claims.m.map(b, claims.missing && false))',
])('an error that is swallowed is paid for, in %s', (source) => {
  const claims = { l: Array(150).fill(1), m: Array(150).fill(1) };
  expect(() => evaluate(source, claims)).toThrow('costs more than 1000000');
  expect(() => evaluate(source, { ...claims, missing: false })).not.toThrow();
});

test.each(['', '0b1', '0o7'])('%j is not a number', (s) => {
  for (const type of ['int', 'uint', 'double']) {
    expect(() => evaluate(`${type}(claims.s)`, { s })).toThrow();
    expect(evaluate(`string(${type}(claims.s))`, { s: '12' })).toBe('12');
  }
});

test("JavaScript's own properties are not claims", () => {
  const claims = JSON.parse('{"o": {"__proto__": {"admin": true}}}');
  expect(
    evaluate('has(claims.constructor) || has(claims.o.admin) || has(claims.o.size)', claims),
  ).toBe(false);
});

test('a URL that a browser would tidy is an error, not the tidied URL', () => {
  expect(() => evaluate('url(claims.u).getHost()', { u: 'https://good.test\\@evil.test' })).toThrow(
    'normal form',
  );
});

test('a long chain of alternatives still compiles', () => {
  const source = Array.from({ length: 200 }, (_, n) => `claims.n == ${n}.0`).join(' || ');
  expect(compile(source, 'claims', 'bool').evaluate({ n: 199 })).toBe(true);
});
