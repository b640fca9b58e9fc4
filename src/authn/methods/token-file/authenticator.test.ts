import { rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { chainWith, codeOf, nameOf } from '../../../../test-support/chain.js';
import { scratchFile } from '../../../../test-support/scratch.js';
import { Sources } from '../../../config/sources.js';
import { silentLogger } from '../../../core/log.js';
import { parseTokenFile, retainRows, userWith } from './rows.js';

const tokens = (text) => scratchFile('tokens.csv', text);
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });

describe('a token stops signing in', () => {
  const write = (text) => (path) => writeFileSync(path, text);
  test.each([
    ['its row is removed', write('b,bob,2\n'), 'bob', false],
    ['its row is replaced by a comment', write('# ada left\nb,bob,2\nn,new,3\n'), 'bob', true],
    ['its row is commented out beside a fault', write('#a,ada,1,g\noops\nb,bob,2'), 'bob', true],
    ['another row breaks in the same edit', write('c,cy,3,"g\nb,bob,2\n'), 'bob', true],
    ['its groups change beside a fault', write('a,ada,1\noops\nb,bob,2\n'), 'bob', true],
    ['a later row overrides it beside a fault', write('a,ada,1,g\na,x,1\noops'), undefined, true],
    ['the file is emptied', write(''), undefined, false],
    ['the file is deleted', (path) => rmSync(path), undefined, true],
    ['the file grows too large', write(`a,ada,1,g${'\n'.repeat(17 << 20)}`), undefined, true],
  ])('when %s', async (_, edit, other, isBroken) => {
    const tokenAuthFile = tokens('a,ada,1,g\nb,bob,2\n');
    const sources = new Sources(silentLogger);
    const chain = await chainWith({ tokenAuthFile, sources, tokenCacheTtlMs: 3_600_000 });
    expect([await nameOf(chain, 'a'), await nameOf(chain, 'b')]).toEqual(['ada', 'bob']);
    edit(tokenAuthFile);
    await eventually(async () => expect(await codeOf(chain, 'a')).toBe('token-unrecognized'));
    expect([await nameOf(chain, 'b'), await nameOf(chain, 'n')]).toEqual([other, undefined]);
    expect(sources.states.map(({ kind, fault }) => [kind, !!fault])).toEqual([
      ['token-file', isBroken],
    ]);
    writeFileSync(tokenAuthFile, 'n,new,3\n');
    await eventually(async () => expect(await nameOf(chain, 'n')).toBe('new'));
    sources.close();
  });
});

test('a broken edit is logged with its line, and without its token', async () => {
  const tokenAuthFile = tokens('a,ada,1');
  const { logs } = await chainWith({ tokenAuthFile });
  writeFileSync(tokenAuthFile, 's3cret"x,cy,3');
  await eventually(() => expect(logs.find(({ error }) => error)?.error).toContain('tokens.csv:1'));
  expect(JSON.stringify(logs)).not.toContain('s3cret');
});

test('a broken file grants exactly what both it and the last good one would', () => {
  const row = fc.tuple(...['abc', 'uv', '12'].map((letters) => fc.constantFrom(...letters)));
  const lines = fc.array(
    row.map((columns) => columns.join()),
    { maxLength: 4 },
  );
  const junk = fc.constantFrom('# left', '"', 'a,u', 'b,u,1,"g', ' ');
  const parse = (some) => parseTokenFile(some.join('\n'), 'tokens.csv', silentLogger);
  fc.assert(
    fc.property(lines, lines, junk, fc.nat(4), (before, after, fault, at) => {
      const broken = after.toSpliced(at, 0, fault);
      expect(() => parse(broken)).toThrow(/^tokens.csv:\d: /);
      const kept = retainRows(parse(before), broken.join('\n'));
      for (const token of 'abc') {
        const [old, next] = [userWith(token, parse(before)), userWith(token, parse(after))];
        const isSame = JSON.stringify(old) === JSON.stringify(next);
        expect(userWith(token, kept)).toEqual(isSame ? old : undefined);
      }
    }),
  );
});

test('a row that is commented out gives no token', async () => {
  const tokenAuthFile = tokens('#token,user,uid\n#old,ada,1\n #spaced,cy,3\nnew#1,bob,2');
  const chain = await chainWith({ tokenAuthFile });
  for (const token of ['#token', '#old', 'old', ' #spaced']) {
    expect(await codeOf(chain, token)).toBe('token-unrecognized');
  }
  expect(await nameOf(chain, 'new#1')).toBe('bob');
  expect(chain.logs.map(({ line }) => line)).toEqual([1, 2, 3]);
});

test.each([
  ['a,ada,1\n# note\n', ':2: expected token,user,uid'],
  ['a,ada,1\n \n', ':2: expected token,user,uid'],
  ['s3cret;ada;1\n', ':1: expected token,user,uid'],
  ['a,ada,1\ns3cret,bob,2, "g1,g2"\n', ':2: a quote'],
  ['s3cret,bob,2,"g1\n', ':1: a quote'],
  ['a,ada,1,"g1\ns3cret,bob,2,g2"\n', ':1: a quote'],
  ['a,ada,1\rs3cret,bob,2', ':1: has a stray CR'],
  ['"s3cret"\0,ada,1', ':1: holds a NUL'],
  ['Token,User,UID\nt,ada,1', ':1: remove the row of column names'],
])('refuses %j', async (text, message) => {
  const error = await chainWith({ tokenAuthFile: tokens(text) }).catch((it) => it);
  expect(error).toMatchObject({ code: 'file-invalid', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('s3cret');
});

test.each([
  [() => '\n'.repeat(500_001), ':500001: has over 500000 lines'],
  [() => `t,u,\n${','.repeat(2 ** 20 + 1)}`, ':2: the line is over 1048576 characters'],
])('refuses what would fill the memory (%#)', async (make, message) => {
  await expect(chainWith({ tokenAuthFile: tokens(make()) })).rejects.toThrow(message);
});

test('warns of lines that do not do what they seem to', async () => {
  const text = 'a,ada,1\na,bob,2\n,cy,3\nd,dee,4,g1,g2\ne, eve,5\nzoë,zoe,6';
  const chain = await chainWith({ tokenAuthFile: tokens(Buffer.from(text, 'latin1')) });
  expect(chain.logs.map(({ line, message }) => `${line} ${message.split(' ')[0]}`)).toEqual([
    '2 repeated',
    '3 empty',
    '4 columns',
    '5 spaces',
    '6 row',
  ]);
  expect(await codeOf(chain, 'zo\ufffd')).toBe('token-unrecognized');
});

test('a row that is skipped still overrides an earlier one for its token', async () => {
  const file = tokens(Buffer.from('a,ada,1,admins\na,ada,1,g\xe4ste\n', 'latin1'));
  expect(await codeOf(await chainWith({ tokenAuthFile: file }), 'a')).toBe('token-unrecognized');
});

test('a reload logs who gained and lost, within bounds and with no token', async () => {
  const tokenAuthFile = tokens('s3cret-a,ada,1\ns3cret-b,bob,2,dev\ns3cret-c,cy,3\n');
  const { logs } = await chainWith({ tokenAuthFile });
  const added = Array.from({ length: 30 }, (_, n) => `s3cret-${n},user-${n},${n}\n`);
  writeFileSync(tokenAuthFile, `s3cret-b,bob,2,admins\ns3cret-c,cy,3\n${added.join('')}`);
  await eventually(() => expect(logs.at(-1)?.message).toBe('access changed'));
  expect(logs.at(-1)).toMatchObject({
    lost: ['ada (uid 1)'],
    changed: ['bob (uid 2) in dev -> bob (uid 2) in admins'],
    gained: { length: 20, 0: 'user-0 (uid 0)' },
    gainedCount: 30,
  });
  expect(JSON.stringify(logs)).not.toContain('s3cret');
});
