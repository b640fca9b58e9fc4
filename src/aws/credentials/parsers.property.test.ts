import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseIni } from './ini.js';
import { shellQuote, shellWords } from './shell-words.js';

const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30 });

test('any file parses, or is refused by line without showing a value', () => {
  const pieces = [
    '[a]',
    '[',
    ']',
    '\n',
    '\r',
    ' ',
    '\t',
    'k',
    '=',
    ':',
    '#',
    ';',
    '=SECRET\n',
    '[DEFAULT]',
  ];
  fc.assert(
    fc.property(textOf(...pieces), (text) => {
      try {
        parseIni(Buffer.from(text), 'f');
      } catch (error) {
        expect(error.message).toMatch(/^f:\d+: /);
        expect(error.message).not.toContain('SECRET');
      }
    }),
  );
});

test('a value belongs to its own section and key, however the file is laid out', () => {
  const value = textOf('a', '=', ':', '#', ';', ' ', '[b]', '"').map((text) => text.trim());
  const layout = fc.tuple(
    fc.constantFrom('\n', '\r\n', '\n\n', '\n# k = no\n'),
    fc.constantFrom('=', ' : '),
    fc.constantFrom('', '  '),
  );
  fc.assert(
    fc.property(value, value, layout, (first, second, [newline, equals, indent]) => {
      const lines = ['[a]', `${indent}K${equals}${first}`, '[b]', `${indent}k${equals}${second}`];
      const sections = parseIni(Buffer.from(lines.join(newline)), 'f');
      const found = [...sections].map(([name, keys]) => [name, keys.size, keys.get('k').value]);
      expect(found).toEqual([
        ['a', 1, first],
        ['b', 1, second],
      ]);
    }),
  );
});

test('quoted words split back into themselves, and an unclosed quote is refused', () => {
  fc.assert(
    fc.property(
      fc.array(textOf('a', ' ', "'", '"', '\\', '#', '$', '\n'), { maxLength: 4 }),
      (words) => {
        const line = words.map(shellQuote).join(' ');
        expect(shellWords(line)).toEqual(words);
        expect(shellWords(`${line} "`)).toBeUndefined();
      },
    ),
  );
});
