import fc from 'fast-check';
import { expect, it } from 'vitest';
import { evaluateTrust } from './evaluate.js';
import { readTrustPolicy } from './parse.js';
import { matches, wildcards } from './pattern.js';

class Refused extends Error {}
const read = (value) => readTrustPolicy(value, (_, message) => new Refused(message));
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
const value = textOf('a', 'b', ':', '*', '?', '${', '}', 'k');
const operator = fc
  .tuple(
    fc.constantFrom('', 'ForAnyValue:', 'ForAllValues:'),
    fc.constantFrom('StringEquals', 'StringNotLike', 'ArnLike', 'Bool', 'Null', 'DateLessThan'),
    fc.constantFrom('', 'IfExists'),
  )
  .map((parts) => parts.join(''));
const key = fc.constantFrom('k', 'K', 'absent', 'aws:SourceIp', '__proto__');
const block = fc.dictionary(key, fc.array(value, { maxLength: 2 }), { maxKeys: 2 });
const statement = fc.record({
  Effect: fc.constantFrom('Allow', 'Deny'),
  Principal: fc.record({ Federated: fc.constantFrom('ours', 'theirs') }),
  Action: fc.constantFrom('sts:*', 's3:*'),
  Condition: fc.dictionary(operator, block, { maxKeys: 2 }),
});
const statements = fc.array(statement, { maxLength: 3 });
const decide = (Statement, k) =>
  evaluateTrust(read({ Version: '2012-10-17', Statement }), {
    action: 'sts:AssumeRoleWithWebIdentity',
    caller: { type: 'federated', providerArn: 'ours' },
    context: { k },
  }).decision;

it('matches wildcards as a regular expression would', () => {
  fc.assert(
    fc.property(textOf('a', 'b', '*', '?'), textOf('a', 'b', '*', '😀'), (pattern, text) => {
      const oracle = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'u');
      expect(matches(wildcards(pattern), text)).toBe(oracle.test(text));
    }),
  );
});

it('allows only by an Allow for the caller, whatever the order, and never thanks to a Deny', () => {
  fc.assert(
    fc.property(statements, fc.array(value, { maxLength: 2 }), (all, actual) => {
      const decision = decide(all, actual);
      expect(decide(all.toReversed(), actual)).toBe(decision);
      if (decision !== 'allow') return;
      const grants = all.filter(
        (it) => it.Effect === 'Allow' && it.Principal.Federated === 'ours' && it.Action === 'sts:*',
      );
      expect(decide(grants, actual)).toBe('allow');
    }),
  );
});

it('never allows another value than the one pinned, whatever else the statement says', () => {
  fc.assert(
    fc.property(statement, value, (base, actual) => {
      const Condition = { ...base.Condition, StringEquals: { k: 'pinned' } };
      expect(decide([{ ...base, Condition }], [actual])).toBe('implicit-deny');
    }),
  );
});

it('reads or refuses any value in any place', () => {
  const place = fc.constantFrom('Effect', 'Principal', 'Action', 'NotAction', 'Condition', 'Sid');
  fc.assert(
    fc.property(statement, place, fc.jsonValue({ maxDepth: 2 }), (base, name, junk) => {
      try {
        decide([{ ...base, [name]: junk }], ['a']);
      } catch (error) {
        expect(error).toBeInstanceOf(Refused);
      }
    }),
  );
});
