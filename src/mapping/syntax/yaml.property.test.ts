import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { withSlips } from '../slips.fixture.js';
import { JsonReader } from './json.js';
import { scalarOffsets } from './scalar-offsets.js';
import { child, SyntaxFault } from './tree.js';
import { readYaml } from './yaml.js';

/** An empty key or value has no text, so where it is does not matter. */
function opened(node) {
  if (node.type === 'list') return { ...node, items: [...node.items].map(opened) };
  if (node.type !== 'map') return node.type === 'null' ? 'null' : node;
  const pairs = node.pairs.map(({ key, offset, value }) => [key, key && offset, opened(value)]);
  return { pairs, offset: node.pairs[0]?.key && node.offset };
}

function outcome(read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof SyntaxFault) return 'refused';
    throw error;
  }
}

const word = fc.constantFrom(
  ...['a', 'arn:aws:iam::1:role/a,b', 'x:{{Y}}', '012', 'no', '~', '"q # r"', "'s'", '"a\\"b"'],
  ...['[a, "b"]', '[a:b,c]', '[]', '{a: b}', 'a # note', 'a b', ''],
);
const field = fc.oneof(
  fc.tuple(fc.constantFrom('rolearn', '"username"'), word).map(([key, it]) => [`${key}: ${it}`]),
  fc
    .tuple(fc.constantFrom('', '  '), fc.array(word, { maxLength: 2 }))
    .map(([indent, words]) => ['groups:', ...words.map((it) => `${indent}- ${it}`)]),
);
const item = fc
  .oneof(
    word.map((it) => [[it]]),
    fc.array(field, { minLength: 1, maxLength: 3 }),
  )
  .map((fields) => fields.flat().map((line, index) => (index ? '  ' : '- ') + line));
const blockList = fc
  .tuple(fc.array(item, { minLength: 1, maxLength: 3 }), fc.constantFrom('', '  '), fc.boolean())
  .map(([items, indent, nested]) => {
    const lines = items.flat().map((line) => `${indent}${line}\n`);
    return nested ? `list:\n${lines.join('')}other: 1\n` : lines.join('');
  });
const jsonText = fc
  .jsonValue({ maxDepth: 2 })
  .map((it) => JSON.stringify({ list: [{ it }, 'b'] }, null, 1));

test('a list read item by item gives the tree that the whole text does, or the refusal', () => {
  fc.assert(
    fc.property(withSlips(fc.oneof({ arbitrary: blockList, weight: 4 }, jsonText)), (text) => {
      const read = (longList) => outcome(() => readYaml(text, longList).documents.map(opened));
      expect(read(0)).toEqual(read(Number.POSITIVE_INFINITY));
    }),
  );
});

test.each(["a:\n '- \n  - long'\nb: 1\n", 'a: |\n  - long\n  - list\n'])(
  '%j holds no list',
  (text) => {
    expect(child(readYaml(text, 0).documents[0], 'a').type).toBe('text');
  },
);

function plain(node) {
  if (node.type === 'list') return node.items.map(plain);
  if (node.type !== 'map') return node.type === 'text' ? node.text : JSON.parse(node.text);
  return Object.fromEntries(node.pairs.map(({ key, value }) => [key, plain(value)]));
}

test('the JSON reader takes what JSON.parse takes, and nothing else', () => {
  fc.assert(
    fc.property(withSlips(jsonText), (text) => {
      let expected = 'refused';
      try {
        expected = JSON.stringify(JSON.parse(text));
      } catch {}
      const reader = new JsonReader(text);
      const read = () => {
        const value = reader.value();
        reader.end();
        return JSON.stringify(plain(value));
      };
      expect(outcome(read)).toBe(expected);
    }),
  );
});

test('a letter in a string is found at its place in the file, in every style', () => {
  const value = fc.string({ unit: fc.constantFrom(...'abc -:#\n\t"\'\\é'), maxLength: 60 });
  const style = fc.constantFrom('BLOCK_LITERAL', 'BLOCK_FOLDED', 'QUOTE_DOUBLE', 'QUOTE_SINGLE');
  fc.assert(
    fc.property(value, style, (before, defaultStringType) => {
      const options = { defaultStringType, defaultKeyType: 'PLAIN', lineWidth: 25 };
      const file = stringify({ key: `${before}Zz` }, options);
      const { offset, text } = child(readYaml(file).documents[0], 'key');
      expect(scalarOffsets(file, offset, text)(text.indexOf('Z'))).toBe(file.indexOf('Z'));
    }),
  );
});
