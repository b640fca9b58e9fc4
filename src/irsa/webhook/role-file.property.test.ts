import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseYaml } from '../../files/yaml.js';
import { parseRoleFile } from './role-file.js';

const word = fc.constantFrom('a', 'b', '', '<<', '":', ':', '\\', '__proto__', 'null');
const quoted = word.map((it) => JSON.stringify(it));
const objectOf = (value) =>
  fc
    .array(fc.tuple(quoted, fc.constantFrom(':', ' : '), value), { maxLength: 2 })
    .map((pairs) => `{${pairs.map((pair) => pair.join('')).join(',')}}`);
const leaf = fc.oneof(quoted, fc.constantFrom('null', 'true', '900', '[]', '["a",1]'));

function outcome(parse) {
  try {
    return JSON.stringify(parse().value);
  } catch (error) {
    return error.message;
  }
}

test('JSON gives what the YAML parser gives, and its error for a repeated key', () => {
  fc.assert(
    fc.property(objectOf(fc.oneof(leaf, objectOf(leaf))), (text) => {
      expect(outcome(() => parseRoleFile(text, 'f'))).toBe(
        outcome(() => parseYaml(text, 'f', { scalarsAsText: true })),
      );
    }),
  );
});
