// The ways into AWS roles that the graph does not hold, since they rest on what is never read: IAM
// policies, other identity providers and clusters, and instance metadata.
import { parseArn } from '../../aws/arn.js';
import type { Statement, TrustPolicy } from '../../aws/trust-policy/parse.js';
import { POD_IDENTITY_SERVICE } from '../../aws/trust-policy/pod-identity.js';
import { providerName } from '../../aws/trust-policy/web-identity.js';
import { principalKey } from '../model/identities.js';
import type { Actor, Reach } from './answer.js';
import {
  ANYONE,
  type AwsGraph,
  isAws,
  judgeCaller,
  trustedAccounts,
  trustedBy,
} from './aws-graph.js';
import type { ClusterGraph } from './cluster-graph.js';
import { type Node, type SearchOptions, search } from './graph.js';
import { NO_SUCH_ROLE, unread } from './unread.js';

const EC2_NODE_TYPES = ['EC2', 'EC2_LINUX', 'EC2_WINDOWS'];
const CLUSTER_KEYS = ['aws:sourcearn', 'aws:requesttag/eks-cluster-arn'];

/** Who else may get this role, or a role that may assume it. */
export function unfollowedCallers(
  clusters: readonly ClusterGraph[],
  aws: AwsGraph,
  roleArn: string,
): Reach[] {
  const why = aws.isMissingRole(roleArn)
    ? NO_SUCH_ROLE
    : 'the roles of its account were not read, so its trust policy is unknown';
  const ofChain = chainOf(aws.principal(roleArn), 'backward').flatMap(({ actor }) => {
    const arn = (actor as Actor).name;
    const trust = aws.roles.get(principalKey(arn))?.trust;
    return [...(trust ? outsidersOf(arn, trust, clusters) : []), ...podsOnNodesOf(arn, clusters)];
  });
  return aws.roles.has(principalKey(roleArn)) ? ofChain : [unread(roleArn, why), ...ofChain];
}

/**
 * The roles that trust an account which the principal is in or gets into. Only those are listed that
 * lead into a cluster or trust everyone.
 */
export function unfollowedRoles(
  clusters: readonly ClusterGraph[],
  aws: AwsGraph,
  starts: readonly Node[],
  reached: ReadonlyMap<Node, unknown>,
): Reach[] {
  const namesOf = (nodes: readonly Node[]): string[] =>
    nodes.filter(isAws).map(({ actor }) => (actor as Actor).name);
  const callers = namesOf(starts);
  const accountOf = (name: string): string => parseArn(name)?.account ?? name;
  // There may be thousands of these, so only their accounts are compared, and no condition.
  const further = namesOf([...reached.keys()].filter((node) => !starts.includes(node)));
  const furtherAccounts = new Set(further.length > 0 ? [ANYONE, ...further.map(accountOf)] : []);

  return [...aws.roles.values()].flatMap(({ arn, node, trust }): Reach[] => {
    const accounts = trust && !reached.has(node) ? trustedAccounts(trust) : [];
    if (!trust || accounts.length === 0) return [];
    const mayAdmit =
      accounts.some((name) => furtherAccounts.has(accountOf(name))) ||
      callers.some((name) => judgeCaller(trust, name));
    if (!mayAdmit) return [];
    const edges = chainOf(node, 'forward').flatMap(({ outgoing }) => outgoing);
    const opened = clusters.filter(({ sessions }) => edges.some(({ to }) => sessions.has(to)));
    if (opened.length === 0 && !accounts.includes(ANYONE)) return [];
    const via = [
      'its trust policy admits the whole account, so IAM policies that are not read decide',
      ...opened.map(({ label }) => `it leads into ${label}`),
    ];
    return [{ kind: 'AWSRole', name: arn, via }];
  });
}

/** The role, with the roles that it may assume or the principals that may assume it. */
function chainOf(role: Node, direction: SearchOptions['direction']): Node[] {
  return [...search([role], { direction, worst: 'unknown', within: isAws }).keys()];
}

function outsidersOf(arn: string, trust: TrustPolicy, clusters: readonly ClusterGraph[]): Reach[] {
  const issuers = clusters.flatMap(({ picture }) => picture.workloads?.issuer ?? []);
  const isRead = (provider: string): boolean =>
    issuers.some((issuer) => provider.endsWith(`:oidc-provider/${providerName(issuer)}`));
  const named = (kind: Reach['kind'], names: readonly string[], text: string): Reach[] =>
    [...new Set(names)].map((name) => ({
      kind,
      name,
      via: [`the trust policy of ${arn} names it, ${text}`],
    }));
  const isOpenToOtherClusters = trust.statements.some((it) => admitsOtherClusters(it, clusters));
  return [
    ...named(
      'AWSAccount',
      trustedAccounts(trust).filter((name) => name !== ANYONE),
      'so IAM policies that are not read decide who may assume the role',
    ),
    ...named(
      'Outside',
      [
        ...trustedBy(trust, 'federated').filter((provider) => !isRead(provider)),
        ...trustedBy(trust, 'service').filter((name) => name !== POD_IDENTITY_SERVICE),
      ],
      'and who can act through it is not followed',
    ),
    ...named(
      'Outside',
      isOpenToOtherClusters ? [POD_IDENTITY_SERVICE] : [],
      'so a cluster that was not read may have an association with the role',
    ),
  ];
}

/** Whether the statement trusts Pod Identity, with no condition that keeps it to these clusters. */
function admitsOtherClusters(
  { effect, principals, conditions }: Statement,
  clusters: readonly ClusterGraph[],
): boolean {
  if (effect !== 'Allow' || !principals.service.includes(POD_IDENTITY_SERVICE)) return false;
  return !conditions.some(
    ({ operator, key, values }) =>
      /^(?:String|Arn)(?:Equals|Like)$/.test(operator) &&
      CLUSTER_KEYS.includes(key.toLowerCase()) &&
      values.every((arn) => clusters.some(({ picture }) => picture.cluster.arn === arn)),
  );
}

function podsOnNodesOf(arn: string, clusters: readonly ClusterGraph[]): Reach[] {
  return clusters.flatMap(({ label: cluster, evaluator }): Reach[] => {
    const { accessEntry, groups = [] } = evaluator.identityOf(arn) ?? {};
    const isOfInstances = accessEntry
      ? EC2_NODE_TYPES.includes(accessEntry.type)
      : groups.includes('system:nodes');
    const text = `${arn} is a node's role, which pods get from instance metadata unless that is blocked`;
    return isOfInstances
      ? [{ kind: 'Group', name: 'system:serviceaccounts', via: [text], cluster }]
      : [];
  });
}
