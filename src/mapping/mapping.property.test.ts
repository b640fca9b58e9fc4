import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identityOf, manifestOf, role, session } from '../../test-support/mapping.js';
import * as cases from '../../test-support/mapping-cases.js';
import { parseMappingFile } from './formats/any-file.js';
import { parseAwsAuth } from './formats/aws-auth.js';
import { keepLastGood } from './last-good.js';
import { MappingIndex } from './lookup.js';
import { withSlips } from './slips.fixture.js';

const FILES = [
  manifestOf(cases.brokenYaml),
  manifestOf(cases.accountIds),
  `server:\n  mapRoles:\n  - rolearn: ${role('a')}\n    groups: [g]\n`,
  `kind: IAMIdentityMapping\nspec: {arn: "${role('a')}", username: u}\n`,
  JSON.stringify({ mapRoles: [{ rolearn: role('a'), groups: ['g'] }], mapAccounts: [] }),
];

test('a damaged file never throws, and each finding is on one of its lines', () => {
  fc.assert(
    fc.property(withSlips(fc.constantFrom(...FILES)), (text) => {
      for (const { line } of parseMappingFile(text, 'f').flatMap(({ findings }) => findings)) {
        expect(line >= 1 && line <= text.split(/\r\n?|\n/).length).toBe(true);
      }
    }),
    // A lone CR ends a line too.
    { examples: [['{"mapAccounts":[]\r,\n']] },
  );
});

test('a damaged ARN matches the role only if it still has its partition, account and name', () => {
  const caller = identityOf(session('Admin'));
  fc.assert(
    fc.property(withSlips(fc.constantFrom(role('Admin'), role('team/Admin'))), (rolearn) => {
      const { entries } = parseAwsAuth({ mapRoles: JSON.stringify([{ rolearn }]) });
      const matched =
        new MappingIndex(entries, { lenientMappings: true }).find(caller) !== undefined;
      expect(matched).toBe(/^arn:aws:iam::111122223333:role\/([!-)+-~]+\/)?Admin$/.test(rolearn));
    }),
  );
});

test('broken text keeps only entries that were there, and that it still names', () => {
  const { mapRoles } = cases.rolePath;
  const { entries } = parseAwsAuth({ mapRoles });
  fc.assert(
    fc.property(withSlips(fc.constant(mapRoles)), (text) => {
      const lines = text.split('\n').map((line) => line.replace(/(^|\s)#.*/, ''));
      for (const entry of keepLastGood(entries, { broken: { mapRoles: text } })) {
        expect(entries).toContain(entry);
        expect(lines.join().replaceAll('\\/', '/')).toContain(entry.subject);
      }
    }),
  );
});

test('a list with slips in it gives the same verdict at every size', () => {
  const entry = (n) => `- rolearn: ${role(`r${n}`)}\n  username: u${n}\n  groups: [a]\n`;
  const filler = Array.from({ length: 200 }, (_, n) => entry(n + 1)).join('');
  const lists = fc.constantFrom(
    cases.rolePath.mapRoles,
    cases.ssoMatcher.mapRoles,
    `- rolearn: ${role('a')}\n  groups: [\n  a,\n  "b\n  c"\n  ]\n`,
    `- {rolearn: "${role('a')}", groups: &g [a]}\n- {rolearn: "${role('b')}", groups: *g}\n`,
  );
  const verdict = (before, list) => {
    const { entries, findings, broken } = parseAwsAuth({ mapRoles: before + entry(0) + list });
    const own = entries.slice(entries.findIndex(({ subject }) => subject === role('r0')));
    return {
      isBroken: 'mapRoles' in broken,
      entries: own.map(({ subject, username, groups }) => [subject, username, groups]),
      findings: findings.map(({ code, message }) => [code, message]),
    };
  };
  fc.assert(
    fc.property(withSlips(lists), (list) => {
      expect(verdict(filler, list)).toEqual(verdict('', list));
    }),
  );
});
