// What EKS accepts in an access entry, and what it fills in. This shares no code with the planner
// in access/, so that a plan which breaks a rule is refused here.

import { ACCESS_POLICIES } from '../../access/model/policies.js';
import type { Principal } from '../../aws/arn.js';
import { NODES } from '../../kube/names.js';
import { eksError } from './errors.js';

export interface KubernetesNames {
  readonly username: string;
  readonly kubernetesGroups: readonly string[];
}

const BY_DNS_NAME = 'system:node:{{EC2PrivateDNSName}}';
const BY_SESSION = 'system:node:{{SessionName}}';

const NODE_TYPES = new Map<string, KubernetesNames>([
  ['EC2_LINUX', { username: BY_DNS_NAME, kubernetesGroups: [NODES] }],
  ['EC2_WINDOWS', { username: BY_DNS_NAME, kubernetesGroups: ['eks:kube-proxy-windows', NODES] }],
  ['FARGATE_LINUX', { username: BY_SESSION, kubernetesGroups: ['system:node-proxier', NODES] }],
  ['HYBRID_LINUX', { username: BY_SESSION, kubernetesGroups: [NODES] }],
  ['HYPERPOD_LINUX', { username: BY_SESSION, kubernetesGroups: [NODES] }],
  ['EC2', { username: BY_SESSION, kubernetesGroups: [NODES] }],
]);

const RESERVED_PREFIXES = ['system:', 'eks:', 'aws:', 'amazon:', 'iam:'];
const AUTO_NODE_POLICY = 'AmazonEKSAutoNodePolicy';

/** The evaluator lacks the rules of all but the first five, so those grant nothing here. */
export const POLICY_NAMES: readonly string[] = [
  ...Object.values(ACCESS_POLICIES).map(({ name }) => name),
  AUTO_NODE_POLICY,
  ...['BlockStorage', 'Compute', 'Hybrid', 'LoadBalancing', 'Networking', 'SecretReader'].map(
    (name) => `AmazonEKS${name}Policy`,
  ),
];

export function checkType(type: string, principal: Principal, clusterAccount: string): void {
  if (principal.path.startsWith('/aws-service-role/')) {
    refuse('The specified principalArn is invalid: service-linked roles are not supported.');
  }
  if (type === 'STANDARD') return;
  const types = [...NODE_TYPES.keys()].join(', ');
  if (!NODE_TYPES.has(type)) refuse(`The type must be one of [STANDARD, ${types}].`);
  if (principal.type !== 'role') {
    refuse(`AccessEntry principalArn must be IAM role when using types [${types}]`);
  }
  if (principal.account !== clusterAccount) {
    refuse(
      `AccessEntry principalArn must be from the same account as the cluster when using types [${types}]`,
    );
  }
}

/** The username and groups of an entry, from those that the request gives. */
export function namesOf(
  type: string,
  principal: Principal,
  { username, kubernetesGroups = [] }: Partial<KubernetesNames>,
): KubernetesNames {
  const fixed = NODE_TYPES.get(type);
  if (fixed) {
    if (!username && kubernetesGroups.length === 0) return fixed;
    refuse(`An access entry of type ${type} takes no username and no Kubernetes groups.`);
  }
  if (username) checkUsername(username);
  for (const group of kubernetesGroups) checkGroup(group);
  const { partition, account, name, canonicalArn } = principal;
  const session = `arn:${partition}:sts::${account}:assumed-role/${name}/{{SessionName}}`;
  return {
    username: username || (principal.type === 'role' ? session : canonicalArn),
    kubernetesGroups: [...new Set(kubernetesGroups)],
  };
}

export function checkPolicyFits(type: string, policyName: string): void {
  if (type === 'STANDARD' || (type === 'EC2' && policyName === AUTO_NODE_POLICY)) return;
  refuse('This operation can only be performed on Access Entries with a type of "STANDARD".');
}

/** Undefined for the whole cluster. */
export function namespacesOf(type: string, namespaces: string[]): string[] | undefined {
  if (type === 'namespace') return namespaces;
  if (namespaces.length === 0) return undefined;
  refuse('accessScope should not include namespaces if the type is not set as namespace');
}

export function checkNamespaces(namespaces: readonly string[]): void {
  if (namespaces.length === 0 || namespaces.includes('')) {
    refuse('At least 1 namespace must be provided if the type is set as namespace');
  }
}

function checkUsername(username: string): void {
  const prefix = reservedPrefixOf(username);
  if (prefix) refuse(`The username must not begin with ${prefix}`);
  const session = username.search(/\{\{SessionName(Raw)?\}\}/);
  if (session >= 0 && !username.slice(0, session).includes(':')) {
    refuse(`The username ${username} is invalid, it needs a colon before the session name`);
  }
}

function checkGroup(group: string): void {
  if (group === '') refuse('A kubernetes group name cannot be empty');
  const prefix = reservedPrefixOf(group);
  if (prefix)
    refuse(`The kubernetes group name ${group} is invalid, it cannot start with ${prefix}`);
}

function reservedPrefixOf(name: string): string | undefined {
  return RESERVED_PREFIXES.find((prefix) => name.startsWith(prefix));
}

function refuse(message: string): never {
  throw eksError('InvalidParameter', message);
}
