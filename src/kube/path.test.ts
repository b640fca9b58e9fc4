import { expect, test } from 'vitest';
import { apiPath } from './path.js';

test.each([
  ['aws-auth', 'aws-auth'],
  ['system:node', 'system%3Anode'],
  ['a?watch=true#b', 'a%3Fwatch%3Dtrue%23b'],
  ['a b\r\n', 'a%20b%0D%0A'],
  ['...', '...'],
])('%j stays one segment', (name, segment) => {
  expect(apiPath`/api/v1/secrets/${name}/status`).toBe(`/api/v1/secrets/${segment}/status`);
});

test.each(['', '.', '..', 'a/b', '../secrets', 'a%2Fb'])('%j is refused', (name) => {
  expect(() => apiPath`/api/v1/namespaces/${name}`).toThrow(/not the name of a Kubernetes object/);
});
