import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { withSlips } from '../slips.fixture.js';
import { JsonReader } from './json.js';
import { scalarOffsets } from './scalar-offsets.js';
import { readSimpleDocument, readSimpleItem } from './simple-block.js';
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
  ...['&x a', '&x [b]', '&y {a: b}', '*x', '*y', '{<<: *y}', 'R&D', '{a: [b], "c":"d"}'],
);
const field = fc.oneof(
  fc.tuple(fc.constantFrom('rolearn', '"username"'), word).map(([key, it]) => [`${key}: ${it}`]),
  fc
    .tuple(fc.constantFrom('', '  '), fc.array(word, { maxLength: 2 }))
    .map(([indent, words]) => ['groups:', ...words.map((it) => `${indent}- ${it}`)]),
  fc
    .tuple(fc.constantFrom('', ' ', '  ', '- ', '  - '), fc.constantFrom('', '  ', '    '), word)
    .map(([first, second, it]) => ['spec:', `${first}a.b/c-1: ${it}`, `${second}y:`, '    - z']),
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

const longFlowList = fc
  .tuple(
    fc.constantFrom('', 'list: ', 'list:\n  '),
    fc.array(fc.oneof(word, fc.constantFrom("it's", 'a: b', '"]"')), { maxLength: 5 }),
    fc.constantFrom(',', ', ', ',\n  ', ', # a, ]\n  '),
  )
  .map(([key, words, comma]) => `${key}[first${comma}${words.join(comma)}]\n`);
const blockMap = fc
  .array(field, { minLength: 1, maxLength: 3 })
  .map((fields) => `${fields.flat().join('\n')}\n`);
const documents = fc
  .tuple(
    fc.constantFrom('', '---\n', '# note\n---\n', '%YAML 1.1\n---\n'),
    fc.array(fc.oneof(blockMap, blockList, fc.constant('')), { minLength: 1, maxLength: 3 }),
    fc.constantFrom('---\n', '--- # note\n', '...\n---\n'),
  )
  .map(([head, all, marker]) => head + all.join(marker));

const readWhole = (text) => readYaml(text, Number.POSITIVE_INFINITY);

test.each([
  ['a block list', fc.oneof({ arbitrary: blockList, weight: 4 }, jsonText)],
  ['a flow list', longFlowList],
  ['a stream of documents', documents],
])('%s read in pieces gives the tree that the whole text does, or the refusal', (_, texts) => {
  fc.assert(
    fc.property(withSlips(texts), (text) => {
      // The package judges these by what is around them: an indented empty key, and a tab that ends
      // a document.
      fc.pre(!/^[ \t]+:|\t\s*\n---/m.test(text));
      const whole = outcome(() => readWhole(text).map(opened));
      expect(outcome(() => readYaml(text, 0).map(opened))).toEqual(whole);
    }),
  );
});

const flowWord = fc.constantFrom('a', 'a:b', 'a/b@c', '012', 'no', '"q, r: s"', "'[s]'", '""');
const gap = fc.constantFrom('', ' ');
const flow = (open, part, close) =>
  fc
    .tuple(fc.array(part, { minLength: 1, maxLength: 3 }), gap, gap)
    .map(([parts, pad, space]) => open + pad + parts.join(`,${space}`) + pad + close);
const flowList = flow('[', flowWord, ']');
const flowKey = fc.constantFrom('a: ', '"b": ', '"c":', 'null: ');
const flowPair = fc.tuple(flowKey, fc.oneof(flowWord, flowList)).map((it) => it.join(''));
const flowItem = fc
  .tuple(fc.constantFrom('- ', '  - ', '- k: '), fc.oneof(flow('{', flowPair, '}'), flowList))
  .map((it) => `${it.join('')}\n`);

test('whatever the short cut takes, the `yaml` package reads as the same tree', () => {
  const blockItem = item.map((lines) => `${lines.join('\n')}\n`);
  let taken = 0;
  fc.assert(
    fc.property(withSlips(fc.oneof(blockItem, flowItem)), (text) => {
      const node = readSimpleItem(text, 0);
      if (!node) return;
      taken++;
      expect(readWhole(text).map((list) => list.items.map(opened))).toEqual([[opened(node)]]);
    }),
  );
  expect(taken).toBeGreaterThan(0);
});

test('the short cut takes a manifest', () => {
  const text = '---\nkind: K\nmetadata:\n  labels:\n    a.io/b: c\nspec:\n  groups:\n  - g\n';
  expect([opened(readSimpleDocument(text, 0))]).toEqual(readWhole(text).map(opened));
});

test.each([
  '- {rolearn: arn:aws:iam::1:role/a, username: "u:{{SessionName}}", groups: [a, b]}\n',
  '- {"rolearn":"a","groups":["b"]}\r\n',
  '  - rolearn: a # note\n    groups:\n    - b\n\n    username: u:{{SessionName}}\n',
])('the short cut takes %j', (text) => {
  expect(readSimpleItem(text, 0).type).toBe('map');
});

test('an alias in a long list means the last anchor before it', () => {
  const [list] = readYaml('- &x one\n- *x # first\n- &x two\n- *x # second\n', 0);
  expect([...list.items].map(({ text }) => text)).toEqual(['one', 'one', 'two', 'two']);
});

test.each(["a:\n '- \n  - long'\nb: 1\n", 'a: |\n  - long\n  - list\n'])(
  '%j holds no list',
  (text) => {
    expect(child(readYaml(text, 0)[0], 'a').type).toBe('text');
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
      const { offset, text } = child(readYaml(file)[0], 'key');
      expect(scalarOffsets(file, offset, text)(text.indexOf('Z'))).toBe(file.indexOf('Z'));
    }),
  );
});
