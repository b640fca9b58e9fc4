import { setTimeout as sleep } from 'node:timers/promises';
import { IamKubeError } from '../core/error.js';
import { silentLogger } from '../core/log.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import { createCertificate } from '../pki/certificate.js';
import {
  type IrsaWebhook,
  type IrsaWebhookOptions,
  startIrsaWebhook,
} from '../servers/pod-admission/server.js';
import { annotationNames, SKIP_LABEL } from '../workload/irsa/annotations.js';
import { admitTrialPod } from '../workload/live-pods.js';
import type { Cluster } from './cluster.js';
import { LOOPBACK } from './loopback.js';

const NAME = 'pod-identity-webhook';
const NAMESPACE = '/api/v1/namespaces/default';
const TIMEOUT_MS = 60_000;

/** Runs the IRSA webhook in this process. It resolves once the cluster sends new pods to it. */
export async function attachIrsaWebhook(
  { admin, ca }: Pick<Cluster, 'admin' | 'ca'>,
  options: Partial<IrsaWebhookOptions> = {},
): Promise<IrsaWebhook> {
  const certificate = await createCertificate({
    commonName: NAME,
    hosts: [LOOPBACK],
    usages: ['serverAuth'],
    issuer: ca,
    lifetimeMs: 7 * 86_400_000,
  });
  const webhook = await startIrsaWebhook({
    client: admin,
    address: LOOPBACK,
    port: 0,
    certificate,
    namespace: 'default',
    logger: silentLogger,
    ...options,
  });
  try {
    await registerIrsaWebhook(admin, { url: `${webhook.url}/mutate`, caBundle: btoa(ca.cert) });
    await waitForInjection(admin, options.settings?.annotationPrefix);
    return webhook;
  } catch (error) {
    await webhook.close();
    throw error;
  }
}

export function registerIrsaWebhook(
  admin: KubeClient,
  clientConfig: { url: string; caBundle?: string },
): Promise<unknown> {
  return admin.create('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', {
    metadata: { name: NAME },
    webhooks: [
      {
        name: `${NAME}.amazonaws.com`,
        clientConfig,
        rules: [
          { operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] },
        ],
        objectSelector: { matchExpressions: [{ key: SKIP_LABEL, operator: 'DoesNotExist' }] },
        failurePolicy: 'Fail',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
}

/** kube-apiserver learns of a webhook a moment after it is stored; a dry run shows when. */
export async function waitForInjection(admin: KubeClient, prefix?: string): Promise<void> {
  const name = 'irsa-probe';
  const annotations = { [annotationNames(prefix).roleArn]: 'arn:aws:iam::111122223333:role/probe' };
  await admin.create(`${NAMESPACE}/serviceaccounts`, { metadata: { name, annotations } });
  try {
    for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
      const made = await admitTrialPod(admin, { namespace: 'default', name }).catch((error) => {
        // The call itself fails until the API server has the CA bundle too.
        if (!hasStatus(error, 500)) throw error;
      });
      if (made?.spec.containers?.[0]?.env) return;
    }
    throw new IamKubeError('program-failed', 'kube-apiserver does not call the IRSA webhook');
  } finally {
    await admin.call('DELETE', `${NAMESPACE}/serviceaccounts/${name}`);
  }
}
