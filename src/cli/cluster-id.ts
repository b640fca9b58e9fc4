// This is kept out of go-flags.ts, so that `iamkube token` can use it without loading commander.

import { checkClusterId } from '../aws-token/format.js';
import type { ConfigValue } from '../config/go-config.js';
import type { Env } from '../core/env.js';
import { usageError } from './failure.js';
import type { Flag } from './flag-table.js';

const CLUSTER_ID_VARIABLE = 'KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID';

export const CLUSTER_ID_FLAG: Flag = {
  spec: '-i, --cluster-id <id>',
  description: 'the ID that tokens are bound to',
};

/** From the flag, else the environment, else the config file. */
export function clusterIdFrom(flag: string | undefined, env: Env, config?: ConfigValue): string {
  const id = flag || env[CLUSTER_ID_VARIABLE] || config?.get('clusterID').text();
  if (!id) {
    const fix = `pass --cluster-id, or set ${CLUSTER_ID_VARIABLE} or clusterID in --config`;
    throw usageError(`no cluster ID: ${fix}`);
  }
  checkClusterId(id);
  return id;
}
