import { Command } from 'commander';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addFlags } from './add-flags.js';
import { readFlags } from './flag-table.js';
import { GET_TOKEN_FLAGS } from './token/get-token.js';
import { TOKEN_FLAGS } from './token/token.js';

test.each([
  ['token', TOKEN_FLAGS],
  ['eks get-token', GET_TOKEN_FLAGS],
])('whatever the fast reader takes for %s, commander reads the same way', (_, table) => {
  const command = addFlags(new Command().exitOverride(), table);
  const defaults = { ...command.opts() };
  const names = table.flatMap(({ spec }) => spec.split(/,? /).filter((word) => word[0] === '-'));
  const value = fc.constantFrom('x', '', 'true', 'false', 'json', '--', '-r', '--cache', '--help');
  const flag = fc.tuple(fc.constantFrom(...names, '--rol', '-r,'), value, fc.nat(2));
  const words = flag.map(([name, text, form]) => [[name], [name, text], [`${name}=${text}`]][form]);
  fc.assert(
    fc.property(fc.array(words, { maxLength: 3 }), (flags) => {
      const values = readFlags(table, flags.flat());
      if (!values) return;
      expect(command.parse(flags.flat(), { from: 'user' }).opts()).toEqual({
        ...defaults,
        ...values,
      });
    }),
  );
});
