import { rmSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFile } from '../../../test-support/scratch.js';
import { Sources } from '../../config/sources.js';
import { silentLogger } from '../../core/log.js';
import { followAgentAccounts, parseAgentAccounts } from './agent-accounts.js';

const listing = (name) => `{"identities":[{"namespace":"team","serviceAccount":"${name}"}]}`;

test.each([
  [listing('a'), ['team/a']],
  ['{\r\n\t"Identities": [{"Namespace": "007", "serviceaccount": "a "}]\r\n}', ['007/a']],
  ['{"identities":null}', []],
  ['{}', []],
  ['', []],
])('reads %j', (text, expected) => {
  expect([...parseAgentAccounts(text, 'f')]).toEqual(expected);
});

test.each([
  ['{"identities":[\n{"namespace":"a"}]}', 'f:2:1: identities[0].serviceAccount: '],
  ['{\n"identity":[]}', 'f:2:1: unknown key "identity"'],
  [listing('*'), 'identities[0].serviceAccount: is not a Kubernetes name'],
  ['{"identities":[', 'f:1:15: this quote or bracket is never closed'],
])('names the fault of %j', (text, message) => {
  expect(() => parseAgentAccounts(text, 'f')).toThrow(message);
});

test('a broken file keeps only the accounts that it still names, and a deleted one none', async () => {
  const item = (name) => `- namespace: team\n  serviceAccount: ${name}\n`;
  const file = scratchFile('config', `identities:\n${['a', 'b', 'c'].map(item).join('')}`);
  const sources = new Sources(silentLogger);
  const accounts = followAgentAccounts(sources, file);
  onTestFinished(() => sources.close());
  const becomes = (...names) =>
    vi.waitFor(() => expect([...accounts.current]).toEqual(names), 10_000);

  writeFileSync(
    file,
    `identities: [\n${item('a')}${item('b').replace(/^/gm, '# ')}\n${item('cc')}`,
  );
  await becomes('team/a');
  expect(accounts.fault).toContain(`${file}:`);
  writeFileSync(file, listing('b'));
  await becomes('team/b');
  rmSync(file);
  await becomes();
});

test('names the first of very many faulty items', () => {
  const text = `{"identities":[${'{},'.repeat(300_000)}{}]}`;
  expect(() => parseAgentAccounts(text, 'f')).toThrow('f:1:16: identities[0].namespace');
});

test('refuses aliases that expand to too many values', () => {
  const text = `a: &a [${'1,'.repeat(1000)}]\nidentities: [${'*a,'.repeat(1000)}]`;
  expect(() => parseAgentAccounts(text, 'f')).toThrow(/^f:2:\d+: .*600,?000/);
});

test('refuses a file of over 1 MiB', () => {
  const file = scratchFile('config', listing('a').padEnd(1024 * 1024 + 1));
  expect(() => followAgentAccounts(new Sources(silentLogger), file)).toThrow('1 MiB');
});
