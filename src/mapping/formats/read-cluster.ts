import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { ConfigMap } from '../../kube/types.js';
import type { Mappings } from '../model.js';
import { AWS_AUTH_PATH, parseAwsAuth } from './aws-auth.js';
import {
  IDENTITY_MAPPINGS_PATH,
  type IdentityMappingObject,
  parseIdentityMappings,
} from './identity-mapping.js';

type ClusterSource = 'aws-auth' | 'IAMIdentityMappings';

export interface ClusterMappings {
  /** aws-auth, then the IAMIdentityMappings; each only if there is any. */
  readonly sources: readonly Mappings[];
  /** What the caller may not read. */
  readonly forbidden: readonly ClusterSource[];
}

export async function readClusterMappings(client: KubeClient): Promise<ClusterMappings> {
  const forbidden: ClusterSource[] = [];
  const orNothing = (what: ClusterSource, error: unknown): undefined => {
    if (!hasStatus(error, 403, 404)) throw error;
    if (error.status === 403) forbidden.push(what);
  };
  const configMap = await client
    .get<ConfigMap>(AWS_AUTH_PATH)
    .catch((error: unknown) => orNothing('aws-auth', error));
  const objects = await client
    .list<IdentityMappingObject>(IDENTITY_MAPPINGS_PATH)
    .catch((error: unknown) => orNothing('IAMIdentityMappings', error));

  const sources: Mappings[] = [];
  if (configMap) sources.push(parseAwsAuth(configMap.data));
  if (objects?.length) sources.push(parseIdentityMappings(objects));
  return { sources, forbidden };
}
