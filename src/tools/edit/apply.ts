import { isDeepStrictEqual } from 'node:util';
import type { Planner } from '../../access/aws-auth/edit.js';
import { IamKubeError } from '../../core/error.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/conflict.js';
import type { ConfigMap } from '../../kube/types.js';
import { AWS_AUTH_PATH } from '../../mapping/formats/aws-auth.js';
import { type AccessDiff, type DiffOptions, diffAccess } from '../diff/diff.js';

const MAX_ATTEMPTS = 30;

/** What an edit would do. */
export interface Proposal extends AccessDiff {
  readonly pieces: readonly string[];
}

export interface ApplyOptions extends DiffOptions {
  /** Asked before writing, and again if someone else's edit changes what this one would do. */
  approve(proposal: Proposal): Promise<boolean>;
  /** Wraps each call to the cluster, to show progress. */
  during<T>(label: string, call: Promise<T>): Promise<T>;
}

/** Edits aws-auth by compare-and-swap. Resolves to whether the edit was approved and written. */
export function applyEdit(
  client: Pick<KubeClient, 'get' | 'patch'>,
  plan: Planner,
  options: ApplyOptions,
): Promise<boolean> {
  let approved: Proposal | undefined;
  return retryOnConflict('aws-auth', MAX_ATTEMPTS, async () => {
    const current = await options.during('Reading aws-auth', client.get<ConfigMap>(AWS_AUTH_PATH));
    if (!current) {
      const fix = 'kubectl -n kube-system create configmap aws-auth';
      const message = `the cluster has no aws-auth; if it does read one, run: ${fix}`;
      throw new IamKubeError('mapping-none-found', message);
    }
    const { data, before, after, pieces } = plan(current.data ?? {});
    // An edit names its caller and groups outright, so a change of admins is meant.
    const diff = diffAccess([before], [after], { ...options, allowAdminChange: true });
    const proposal = { ...diff, pieces };
    if (!isDeepStrictEqual(proposal, approved)) {
      if (!(await options.approve(proposal))) return false;
      approved = proposal;
    }
    // Only the keys that change are sent, and only this version may take them.
    const patch = { metadata: { resourceVersion: current.metadata.resourceVersion }, data };
    await options.during('Writing aws-auth', client.patch(AWS_AUTH_PATH, patch));
    return true;
  });
}
