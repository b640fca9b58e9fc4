import { expect, test } from 'vitest';
import { parsePrincipal } from './arn.js';

const IAM = 'arn:aws:iam::012345678901';
const STS = 'arn:aws:sts::012345678901';

test.each([
  [`${IAM}:root`, { type: 'root', name: '', account: '012345678901' }],
  [`${IAM}:user/a/b/Dana`, { type: 'user', path: '/a/b/', name: 'Dana' }],
  [`${IAM}:role/a:b/Ops`, { type: 'role', path: '/a:b/', name: 'Ops' }],
  [`${STS}:federated-user/Bob`, { type: 'federated-user', name: 'Bob' }],
  [
    `${STS}:assumed-role/Ops/a@b.c`,
    { name: 'Ops', sessionName: 'a@b.c', canonicalArn: `${IAM}:role/Ops` },
  ],
])('%s', (arn, fields) => {
  expect(parsePrincipal(arn)).toMatchObject({ canonicalArn: arn, ...fields });
});

test.each([
  `${IAM}:role/*`,
  `${IAM}:role/`,
  `${IAM}:role/Ops\n`,
  `${IAM}:instance-profile/node`,
  `${IAM}:assumed-role/Ops/s`,
  `${STS}:assumed-role/Ops`,
  `${STS}:assumed-role/a/Ops/s`,
  `${STS}:root`,
  'arn:aws:iam::12345678901:root',
  'arn:aws:iam:us-east-1:012345678901:root',
  'arn:aws-moon:iam::012345678901:root',
])('%j is no principal', (arn) => {
  expect(parsePrincipal(arn)).toBeUndefined();
});
