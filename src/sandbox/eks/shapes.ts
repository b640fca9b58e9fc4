// The sandbox's state, in the shapes of EKS's replies.
import { parseArn, roleArnOf } from '../../aws/arn.js';
import type { KubeClient } from '../../kube/client.js';
import type { EksCluster, Update } from './cluster.js';
import type { PolicyAssociation, StoredEntry } from './entries.js';

/** What DescribeCluster says of the API server. */
export interface ControlPlane {
  endpoint: string;
  /** PEM. */
  certificateAuthority: string;
  /** Such as `1.34`. */
  version: string;
  oidcIssuer?: string;
  /** Reviews pods' tokens for EKS Auth. Without it, no token is valid. */
  apiServer?: KubeClient;
}

export function clusterShape(cluster: EksCluster, plane: ControlPlane): object {
  const { name, arn, createdAt } = cluster;
  const owner = parseArn(arn);
  return {
    name,
    arn,
    createdAt,
    status: cluster.isUpdating ? 'UPDATING' : 'ACTIVE',
    version: plane.version,
    platformVersion: 'eks.1',
    endpoint: plane.endpoint,
    certificateAuthority: { data: btoa(plane.certificateAuthority) },
    identity: plane.oidcIssuer && { oidc: { issuer: plane.oidcIssuer } },
    roleArn: owner && roleArnOf(owner, 'eks-cluster'),
    resourcesVpcConfig: { endpointPublicAccess: true, endpointPrivateAccess: false },
    accessConfig: { authenticationMode: cluster.mode },
    computeConfig: cluster.autoMode ? { enabled: true } : undefined,
    tags: {},
  };
}

export function updateShape({ id, status, mode, createdAt }: Update): object {
  const params = [{ type: 'AuthenticationMode', value: `"${mode}"` }];
  return { id, status, type: 'AccessConfigUpdate', params, createdAt, errors: [] };
}

export function entryShape(clusterName: string, entry: StoredEntry): object {
  const { principalId, policies, clientRequestToken, ...shown } = entry;
  return { accessEntry: { clusterName, ...shown } };
}

export function associationShape({ namespaces, ...rest }: PolicyAssociation) {
  const accessScope = { type: namespaces ? 'namespace' : 'cluster', namespaces: namespaces ?? [] };
  return { ...rest, accessScope };
}
