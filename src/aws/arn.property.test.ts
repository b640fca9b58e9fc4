import fc from 'fast-check';
import { test } from 'vitest';
import { parsePrincipal } from './arn.js';

const junk = fc.string({ maxLength: 3 });
const mostly = (...values) =>
  fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...values) }, { weight: 1, arbitrary: junk });
const arns = fc
  .tuple(
    mostly('aws', 'aws-cn'),
    mostly('iam', 'sts'),
    mostly(''),
    mostly('111122223333'),
    mostly('root', 'user', 'role', 'assumed-role', 'federated-user'),
    fc.array(mostly('Ops', 'a@b', '*', '', ':', '\n'), { maxLength: 3 }),
  )
  .map(([partition, service, region, account, type, rest]) =>
    ['arn', partition, service, region, account, [type, ...rest].join('/')].join(':'),
  );

test("a principal's fields spell its ARN again, and its name is no pattern", () => {
  fc.assert(
    fc.property(arns, (text) => {
      const principal = parsePrincipal(text);
      if (!principal) return true;
      const { type, partition, account, path, name, sessionName } = principal;
      const service = /-/.test(type) ? 'sts' : 'iam';
      const resource =
        type === 'root' ? type : `${type}${path}${name}${sessionName && `/${sessionName}`}`;
      return (
        text === `arn:${partition}:${service}::${account}:${resource}` && !/[*\s/:]/.test(name)
      );
    }),
  );
});
