// Trust: the pictures. Every judgement in a report is the review's or lint's; here they are only
// gathered and ranked.
import { isVital } from '../../access/model/gaps.js';
import type { Reach, WorkloadRole } from '../../access/review/answer.js';
import { type ClusterGraph, describeHeld } from '../../access/review/cluster-graph.js';
import { sorted } from '../../access/review/paths.js';
import { AccessReview } from '../../access/review/review.js';
import type { Snapshot } from '../../access/snapshot/schema.js';
import { groupBy } from '../../core/group-by.js';
import { subjectOf } from '../../workload/setup/names.js';
import { adminFindings } from './admin-findings.js';
import { type Holder, holdersOf } from './holders.js';
import { type FixOptions, lintFindings } from './lint-findings.js';
import {
  type AccessReport,
  type ReportCluster,
  type ReportFinding,
  type ReportRole,
  SEVERITIES,
} from './model.js';
import { principalsOf } from './principals.js';
import { type Standing, standingKey, standingsOf } from './standings.js';

export function buildReport({ takenAt, clusters }: Snapshot, fixes: FixOptions = {}): AccessReport {
  const review = new AccessReview(clusters);
  const standings = standingsOf(review);
  const holders = review.clusters.flatMap(holdersOf);
  const principals = principalsOf(holders, standings);
  const linted = review.clusters.map((cluster) => lintFindings(cluster, fixes));
  const findings = [
    ...adminFindings(standings, principals),
    ...linted.flatMap((it) => it.findings),
  ];
  const rank = ({ severity }: ReportFinding): number => SEVERITIES.indexOf(severity);
  const withLevel = (level: Standing['level']): Standing['reach'][] =>
    [...standings.byKey.values()]
      .filter((it) => it.level === level)
      .map(({ reach }) => ({ ...reach, through: undefined }));
  return {
    kind: 'AccessReport',
    version: 1,
    takenAt,
    clusters: review.clusters.map(clusterOf),
    admins: withLevel('admin'),
    findings: findings.sort((a, b) => rank(a) - rank(b)),
    principals,
    workloadRoles: review.clusters.flatMap((cluster) => rolesOf(review, cluster)),
    unknown: sorted([
      ...standings.unread,
      ...withLevel('unknown'),
      ...holders
        .filter((it) => standings.byKey.get(standingKey(it))?.level !== 'unknown')
        .flatMap(unknownPolicies),
      ...review.workloadRoles.flatMap(unknownRole),
      ...linted.flatMap((it) => it.unknown),
    ]),
  };
}

function unknownPolicies({ kind, name, cluster, grants }: Holder): Reach[] {
  return grants
    .filter((grant) => grant.kind === 'access-policy' && !grant.rules)
    .map((grant) => ({
      kind,
      name,
      cluster,
      via: [`${describeHeld(grant)}: its rules are unknown`],
    }));
}

function unknownRole({ cluster, serviceAccount: name, via, unknown }: WorkloadRole): Reach[] {
  return unknown ? [{ kind: 'ServiceAccount', name, cluster, via: [via] }] : [];
}

function clusterOf({ label, picture }: ClusterGraph): ReportCluster {
  const { arn, authenticationMode } = picture.cluster;
  const isComplete = !picture.gaps.some((gap) => isVital(gap, picture));
  return { name: label, arn: arn || undefined, authenticationMode, isComplete };
}

function rolesOf(review: AccessReview, { label, picture, accounts }: ClusterGraph): ReportRole[] {
  const arePodsRead = !picture.gaps.some(({ part }) => part === 'pods');
  const pods = groupBy(picture.workloads?.pods ?? [], ({ namespace, serviceAccount: name }) =>
    subjectOf({ namespace, name }),
  );
  return review.workloadRoles
    .filter(({ cluster }) => cluster === label)
    .map((role) => {
      const canCount = arePodsRead && !accounts.get(role.serviceAccount)?.isFamily;
      return { ...role, pods: canCount ? (pods.get(role.serviceAccount)?.length ?? 0) : undefined };
    })
    .sort((a, b) =>
      a.serviceAccount < b.serviceAccount ? -1 : Number(a.serviceAccount > b.serviceAccount),
    );
}
