import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readServiceAccount } from '../../workload/irsa/annotations.js';
import { DEFAULT_SETTINGS } from '../../workload/irsa/settings.js';
import { createAdmitter } from './admit.js';
import { newPodOf } from './new-pod.js';
import {
  accountWith,
  applyPatch,
  attempt,
  junk,
  prefixed,
  ROLE,
  reviewOf,
} from './webhook.fixture.js';

const mostly = (good) => fc.oneof({ weight: 12, arbitrary: good }, { weight: 1, arbitrary: junk });
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const named = (...names) =>
  mostly(fc.array(some({ name: fc.constantFrom(...names), extra: junk }), { maxLength: 3 }));
const containers = mostly(
  fc.array(
    some({
      name: mostly(fc.constantFrom('a', 'b')),
      env: named('A', 'AWS_ROLE_ARN', 'AWS_REGION', 'AWS_STS_REGIONAL_ENDPOINTS'),
      volumeMounts: named('own', 'aws-iam-token'),
      future: junk,
    }),
    { maxLength: 2 },
  ),
);
const pods = some({
  metadata: mostly(
    some({ labels: junk, annotations: mostly(fc.constant(prefixed({ 'skip-containers': 'b' }))) }),
  ),
  spec: mostly(
    fc.record(
      {
        serviceAccountName: mostly(fc.constantFrom('reports', 'agent')),
        containers,
        initContainers: containers,
        volumes: named('own', 'aws-iam-token'),
        nodeSelector: junk,
        os: junk,
      },
      { noNullPrototype: true },
    ),
  ),
});

const cached = accountWith({ 'role-arn': ROLE, 'sts-regional-endpoints': 'true' });
const admit = createAdmitter(
  {
    accounts: { live: true, cached: () => cached },
    agentAccounts: { current: new Set(['team/agent']) },
  },
  { ...DEFAULT_SETTINGS, region: 'eu-west-1' },
);

test('any pod is refused with a cause, or patched once without losing a field', async () => {
  await fc.assert(
    fc.asyncProperty(pods, async (drawn) => {
      // As off the wire: two fields that drew the same junk must not share one list.
      const pod = JSON.parse(JSON.stringify(drawn));
      const newPod = attempt(() => newPodOf(reviewOf(pod)));
      if (!newPod) return;
      const { patch } = await admit(newPod);
      for (const { path } of patch.filter((it) => !/\/(-|0)$/.test(it.path))) {
        const replaced = path
          .split('/')
          .slice(1)
          .reduce((node, key) => node[key], pod);
        expect(replaced ?? undefined).toBeUndefined();
      }
      const again = await admit({ ...newPod, pod: applyPatch(pod, patch) });
      expect(again.patch).toEqual([]);
    }),
  );
});

test('any annotations give a token that kube-apiserver accepts, and one-line faults', () => {
  const value = fc.oneof(fc.string({ unit: 'binary' }), fc.bigInt().map(String));
  const keys = ['role-arn', 'audience', 'token-expiration', 'sts-regional-endpoints'];
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom(...keys), value), (values) => {
      const {
        audience,
        expirationSeconds: seconds,
        faults = [],
      } = readServiceAccount(prefixed(values));
      expect(audience).not.toBe('');
      expect(Number.isInteger(seconds) && seconds >= 600 && seconds <= 2 ** 32).toBe(true);
      for (const { message } of faults) expect(message).not.toMatch(/\p{Cc}/u);
    }),
  );
});
