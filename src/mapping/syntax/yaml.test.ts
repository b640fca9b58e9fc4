import { expect, test } from 'vitest';
import { finish } from '../work.js';
import { child } from './tree.js';
import { eachDocument, readYaml, readYamlInSteps } from './yaml.js';

const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');
const GROUPS = `[${Array(100).fill('g')}]`;

// Each has more tokens than may be parsed in one piece.
test.each([
  ['a flow list', `list: [\n${lines(1700, (n) => `  {name: n${n}, groups: ${GROUPS}},`)}]\n`],
  ['a list of anchors', `list:\n${lines(1700, (n) => `- &e${n} {name: n${n}, g: ${GROUPS}}`)}`],
  [
    'a flow list of anchors',
    `list: [\n${lines(1700, (n) => `  {name: &e${n} n${n}, same: *e${n}, g: ${GROUPS}},`)}]\n`,
  ],
])('%s is read in pieces', { timeout: 120_000 }, (_, text) => {
  const [root] = finish(readYamlInSteps(text));
  const names = Array.from(child(root, 'list').items, (item) => child(item, 'name'));
  expect(names).toHaveLength(1700);
  expect(names.at(-1)).toEqual({ type: 'text', text: 'n1699', offset: text.indexOf('n1699') });
});

test('an alias after a long list finds an anchor inside it', () => {
  const [root] = readYaml(`list:\n${lines(2000, (n) => `- &e${n} n${n}`)}other: *e1234\n`);
  expect(child(root, 'other').text).toBe('n1234');
});

test('an anchor ends with its document', () => {
  expect(() => readYaml('a: &x b\n---\nc: *x\n')).toThrow(/has no anchor/);
});

test('a typo before a very long list is named, and not the length of the list', () => {
  const text = `server:\n  mapRoles\n${lines(2000, () => `  - groups: ${GROUPS}`)}`;
  expect(() => readYaml(text)).toThrow(
    expect.objectContaining({ offset: text.indexOf('mapRoles') }),
  );
});

test('a long JSON list inside a string stays text', () => {
  const json = JSON.stringify(Array(3000).fill('abc'), null, 1).replaceAll('\n', '\n  ');
  expect(child(readYaml(`a: 'b: ${json}'\n`)[0], 'a').type).toBe('text');
});

test('documents are read only as they are asked for', () => {
  const documents = eachDocument(`${lines(2000, (n) => `name: n${n}\n---`)}[`);
  expect(child(documents.next().value, 'name').text).toBe('n0');
  expect(() => [...documents]).toThrow(/must end with/);
});

test('a long JSON list in a comment stays a comment', () => {
  const old = JSON.stringify(Array(3000).fill('abc'));
  const [root] = readYaml(`{a: [[b, # was: ${old}\n c], d]}\n`);
  expect(Array.from(child(root, 'a').items, ({ type }) => type)).toEqual(['list', 'text']);
});

test('a list that is commented out does not keep a very long one from being read in pieces', () => {
  const old = JSON.stringify(Array(3000).fill('abc'));
  const [root] = readYaml(`# list: ${old}\nlist:\n${lines(2000, () => `- groups: ${GROUPS}`)}`);
  expect([...child(root, 'list').items]).toHaveLength(2000);
});

test('a dash before a no-break space starts no list', () => {
  expect(readYaml('-\u00a0word\n', 0)[0].text).toBe('-\u00a0word');
});
