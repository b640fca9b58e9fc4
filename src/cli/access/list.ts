// `access list`: every principal that the cluster names, those that cannot sign in too.
import { AccessEvaluator } from '../../access/model/evaluator.js';
import { describeGaps, isVital } from '../../access/model/gaps.js';
import type { Grant } from '../../access/model/grants.js';
import type { AccessPicture, AssociatedPolicy } from '../../access/model/picture.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { parseAwsAuth } from '../../mapping/formats/aws-auth.js';
import { asReason, brokenFaults, describePlace, type Entry } from '../../mapping/model.js';
import type { Io } from '../io.js';
import { asJson, asLines, terminalOf } from '../terminal.js';
import type { TargetFlags } from './flags.js';
import { describeCluster, describeGrant, grantReport, ownGrantsOf } from './print.js';
import { pictureOf, withAccessTarget } from './target.js';
import { pictureAsTerraform } from './terraform.js';

interface ListedPrincipal {
  readonly principal: string;
  readonly via: string;
  readonly type?: string;
  readonly username: string;
  readonly groups: readonly string[];
  readonly policies: readonly AssociatedPolicy[];
  readonly grants: readonly Grant[];
}

interface Inactive {
  readonly principal: string;
  readonly via: string;
  readonly reason: string;
}

export async function runList(flags: TargetFlags & { output: string }, io: Io): Promise<void> {
  const picture = await withAccessTarget(flags, io, (target) => pictureOf(target, io));
  if (flags.output === 'terraform') return io.out(pictureAsTerraform(picture));
  const { cluster, gaps } = picture;
  const evaluator = new AccessEvaluator(picture);
  const principals = listedIn(evaluator);
  const inactive = inactiveIn(evaluator);

  if (flags.output === 'json') {
    const listed = principals.map((it) => ({ ...it, grants: it.grants.map(grantReport) }));
    io.out(asJson({ cluster, principals: listed, inactive, unknown: gaps }));
  } else {
    io.out(render(picture, principals, inactive, io));
    io.err(asLines(describeGaps(gaps)));
  }
  // RBAC says what a principal may do, and has no say in who signs in.
  if (gaps.some((gap) => gap.part !== 'rbac' && isVital(gap, picture))) {
    throw new IamKubeError(
      'access-unknown',
      'the list is incomplete, so others may be able to sign in',
    );
  }
}

function listedIn(evaluator: AccessEvaluator): ListedPrincipal[] {
  return evaluator
    .identities()
    .map((identity) => {
      const { principal, via, accessEntry, username, policies = [] } = identity;
      const groups = identity.groups.filter((group) => group !== 'system:authenticated');
      const grants = ownGrantsOf(evaluator, identity);
      return { principal, via, type: accessEntry?.type, username, groups, policies, grants };
    })
    .sort((a, b) => (a.principal < b.principal ? -1 : 1));
}

function inactiveIn(evaluator: AccessEvaluator): Inactive[] {
  const { accessEntries, mappings, cluster } = evaluator.picture;
  function whyInactive(row: Entry): string | undefined {
    if (cluster.authenticationMode === 'API') return 'the cluster ignores aws-auth';
    const identity = evaluator.identityOf(row.subject);
    if (identity?.mapping === row) return undefined;
    if (row.upstreamFault) return row.upstreamFault;
    return identity
      ? `${identity.via} counts in its place`
      : 'it matches nobody; `iamkube lint` says why';
  }
  const stale = {
    'principal-deleted': 'IAM has no such principal',
    'principal-recreated':
      'the principal was deleted and recreated; `iamkube access grant` repairs the entry',
  };
  return [
    ...accessEntries.flatMap((entry) =>
      entry.stale
        ? { principal: entry.principalArn, via: 'access entry', reason: stale[entry.stale] }
        : [],
    ),
    ...mappings
      .flatMap(({ entries }) => entries)
      .flatMap((row) => {
        const reason = whyInactive(row);
        return reason ? { principal: row.subject, via: describePlace(row), reason } : [];
      }),
  ];
}

function render(
  picture: AccessPicture,
  principals: readonly ListedPrincipal[],
  inactive: readonly Inactive[],
  io: Io,
): string {
  const { table, paint } = terminalOf(io);
  const cells = (...texts: string[]): string[] => texts.map((text) => printable(text) || '-');
  const isRbacRead = !picture.gaps.some(({ part }) => part === 'rbac');
  const rows = principals.map(({ principal, via, username, groups, grants }) => {
    const rights = [...grants.map(describeGrant), ...(isRbacRead ? [] : ['RBAC unknown'])];
    return cells(principal, via, username, groups.join(','), rights.join('; '));
  });
  const awsAuth = parseAwsAuth(picture.awsAuth?.data);
  const notes = [
    ...inactive.map(({ principal, via, reason }) => `Inactive: ${principal} (${via}): ${reason}`),
    ...brokenFaults(awsAuth).map((it) => `Inactive: ${asReason(it).message}`),
  ];
  const header = ['PRINCIPAL', 'VIA', 'USERNAME', 'GROUPS', 'RIGHTS'].map((it) =>
    paint('bold', it),
  );
  return asLines(describeCluster(picture)) + table([header, ...rows]) + asLines(notes);
}
