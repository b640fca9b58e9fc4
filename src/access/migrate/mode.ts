// Raises a cluster's authentication mode, which nothing can lower again.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  DescribeClusterCommand,
  DescribeUpdateCommand,
  type Update,
  UpdateClusterConfigCommand,
} from '@aws-sdk/client-eks';
import type { EksApi } from '../../aws/eks-client.js';
import { backoffMs } from '../../core/backoff.js';
import { IamKubeError } from '../../core/error.js';
import type { PlannedChange } from '../../core/plan.js';
import type { AuthenticationMode } from '../model/picture.js';

export function raiseMode(eks: EksApi, mode: AuthenticationMode, timeoutMs: number): PlannedChange {
  const effect = mode === 'API' ? 'ignores aws-auth for good' : 'takes access entries for good';
  return {
    action: 'update',
    summary: `change the authentication mode to ${mode}`,
    details: [`this cannot be undone: the cluster ${effect}`],
    apply: () => changeMode(eks, mode, timeoutMs),
  };
}

/** The reader goes by the mode that the cluster had when it was found. */
export async function refreshMode({ cluster, client }: EksApi): Promise<void> {
  const reply = await client.send(new DescribeClusterCommand({ name: cluster.name }));
  cluster.authenticationMode =
    reply.cluster?.accessConfig?.authenticationMode ?? cluster.authenticationMode;
}

async function changeMode(
  eks: EksApi,
  authenticationMode: AuthenticationMode,
  timeoutMs: number,
): Promise<void> {
  const { client, cluster } = eks;
  const { name } = cluster;
  const deadline = Date.now() + timeoutMs;
  let update: Update | undefined;
  try {
    const accessConfig = { authenticationMode };
    ({ update } = await client.send(new UpdateClusterConfigCommand({ name, accessConfig })));
  } catch (error) {
    // The update of a run that was killed may have ended since the plan was made.
    await refreshMode(eks);
    if (cluster.authenticationMode === authenticationMode) return;
    throw error;
  }
  const updateId = update?.id;
  for (let attempt = 0; update?.status === 'InProgress'; attempt++) {
    if (Date.now() >= deadline) {
      const message = `EKS is still changing the mode to ${authenticationMode}; run it again`;
      throw new IamKubeError('setup-timeout', message);
    }
    await sleep(backoffMs(attempt, 100, 5000));
    ({ update } = await client.send(new DescribeUpdateCommand({ name, updateId })));
  }
  if (update?.status === 'Successful') return;
  const causes = update?.errors?.map(({ errorMessage }) => `: ${errorMessage}`).join('') ?? '';
  const message = `the change of mode to ${authenticationMode} ended as ${update?.status}${causes}`;
  throw new IamKubeError('eks-request-failed', message);
}
