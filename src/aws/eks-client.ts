import { EKSClient } from '@aws-sdk/client-eks';
import { clientConfig } from './client-config.js';
import type { AwsContext } from './credentials/resolve.js';
import type { EksCluster } from './eks.js';
import { fail } from './iam-client.js';
import { actionOf, createPacer } from './pacing.js';
import { fieldCheck } from './replies.js';

/** One cluster, and a client from `createEks`. */
export interface EksApi {
  readonly cluster: EksCluster;
  readonly client: EKSClient;
}

export const present = fieldCheck('EKS', 'eks-request-failed');

/**
 * A client for many calls at once, whose every failure is an IamKubeError that names the IAM
 * action. Call its `destroy` when done.
 */
export function createEks(aws: AwsContext, region?: string): EKSClient {
  const eks = new EKSClient(clientConfig(aws, 'eks', region));
  const paced = createPacer();
  eks.middlewareStack.add(
    (next, context) => (args) =>
      next(args).catch((cause: unknown) => fail(actionOf('eks', context), cause)),
    { step: 'initialize' },
  );
  // By this step the SDK has chosen a write's idempotency token, so every attempt sends the same.
  eks.middlewareStack.add(
    (next, context) => (args) => paced(actionOf('eks', context), () => next(args)),
    { step: 'build' },
  );
  return eks;
}
