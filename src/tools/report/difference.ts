// Who gained and lost between two snapshots. A part that only one of them could read is never
// compared, since all that it holds would show as gained or lost.

import { isDeepStrictEqual } from 'node:util';
import { beyond, type GrantChange } from '../../access/model/difference.js';
import { describeGaps, failedReads, isVital } from '../../access/model/gaps.js';
import { principalKey } from '../../access/model/identities.js';
import { type AccessPicture, clusterId } from '../../access/model/picture.js';
import { describeRequest } from '../../access/model/rules.js';
import type { ActorKind, Reach } from '../../access/review/answer.js';
import { kindOf, trustedBy } from '../../access/review/aws-graph.js';
import { describeHeld } from '../../access/review/cluster-graph.js';
import { ensure } from '../../access/review/graph.js';
import { sorted } from '../../access/review/paths.js';
import { AccessReview } from '../../access/review/review.js';
import { unread } from '../../access/review/unread.js';
import { groupBy } from '../../core/group-by.js';
import { abridged } from '../../core/quote.js';
import type { Reason } from '../../core/verdict.js';
import type { Role } from '../../kube/rbac.js';
import { type Holder, holdersOf } from './holders.js';
import { type Standing, standingKey, standingsOf } from './standings.js';

export interface SnapshotDiff {
  readonly changes: readonly HolderChange[];
  /** What makes `diff` fail. */
  readonly hazards: readonly Reason[];
  readonly unknown: readonly Reach[];
}

export interface HolderChange {
  readonly change: 'gains' | 'loses' | 'changes';
  readonly cluster: string;
  readonly kind: ActorKind | 'Outside';
  readonly name: string;
  readonly subjectCluster?: string;
  readonly gained: readonly string[];
  readonly lost: readonly string[];
}

type Who = Pick<HolderChange, 'cluster' | 'kind' | 'name' | 'subjectCluster'>;

/** All that one snapshot says of one principal or subject in one cluster. */
interface Holdings {
  readonly who: Who;
  holder?: Holder;
  standing?: Standing;
  /** The AWS roles that it gets, in words. */
  readonly roles: Set<string>;
}

const SHOWN_REQUESTS = 3;
const STANDING_WORDS: Readonly<Record<Standing['level'], string>> = {
  admin: 'cluster admin',
  'path-to-admin': 'a path to cluster admin',
  unknown: 'what may be a path to cluster admin',
};

export function diffSnapshots(
  old: readonly AccessPicture[],
  next: readonly AccessPicture[],
  { allowAdminChange = false } = {},
): SnapshotDiff {
  const pairs = Array.from(groupBy([...old, ...next], clusterId), ([id, [first]]) => {
    const [was, is] = [old, next].map((side) => side.find((it) => clusterId(it) === id));
    return { name: (first as AccessPicture).cluster.name, was, is, obstacle: obstacleOf(was, is) };
  });
  const compared = pairs.flatMap(({ was, is, obstacle }) =>
    was && is && !obstacle ? { was, is: withSharedRules(is, was) } : [],
  );
  // A principal that only one side names may sign in on the other too, by its account's mapping.
  const named = compared.flatMap(({ was, is }) => [was, is]).flatMap(principalsNamed);
  const heldOn = (side: 'was' | 'is'): ReturnType<typeof heldIn> => {
    const pictures = compared.map((pair) => pair[side]);
    return heldIn(new AccessReview(pictures, named));
  };
  const [before, after] = [heldOn('was'), heldOn('is')];

  const hazards: Reason[] = pairs.flatMap(({ name, obstacle }) =>
    obstacle ? { code: 'access-unknown', message: `${name} was not compared: ${obstacle}` } : [],
  );
  const changes = [...new Map([...before.held, ...after.held])].flatMap(([key, { who }]) => {
    const [was, is] = [before.held.get(key), after.held.get(key)];
    const [gained, lost] = [onlyIn(is, was), onlyIn(was, is)];
    if (gained.length + lost.length === 0) return [];
    const hazard = allowAdminChange ? undefined : adminChange(was?.standing, is?.standing);
    if (hazard) {
      const message = `${who.name} ${hazard} in ${who.cluster}`;
      hazards.push({ code: 'admin-changed', message, details: { subject: who.name } });
    }
    const change = lost.length === 0 ? 'gains' : gained.length === 0 ? 'loses' : 'changes';
    return { change, ...who, gained, lost } as const;
  });
  const passedOver = pairs.flatMap(({ name, obstacle }) =>
    obstacle ? unread('cluster', obstacle, name) : [],
  );
  return {
    changes: sorted(changes),
    hazards,
    unknown: [...passedOver, ...after.unread],
  };
}

function obstacleOf(was?: AccessPicture, is?: AccessPicture): string | undefined {
  if (!was || !is) return `it is only in the ${was ? 'old' : 'new'} snapshot`;
  for (const [side, picture, other] of [
    ['old', was, is],
    ['new', is, was],
  ] as const) {
    const alsoFailed = new Set(failedReads(other).map(({ part }) => part));
    const [gap] = describeGaps(
      failedReads(picture).filter((it) => isVital(it, picture) || !alsoFailed.has(it.part)),
    );
    if (gap) return `the ${side} snapshot lacks a part. ${gap}`;
  }
  return undefined;
}

/** `beyond` knows an unchanged grant by its very list of rules, and then spells out no request. */
function withSharedRules(picture: AccessPicture, other: AccessPicture): AccessPicture {
  const keyOf = ({ metadata }: Role): string => `${metadata.namespace ?? ''}/${metadata.name}`;
  const earlier = new Map(other.roles.map((role) => [keyOf(role), role]));
  const roles = picture.roles.map((role) => {
    const same = earlier.get(keyOf(role));
    return same && isDeepStrictEqual(same.rules, role.rules) ? same : role;
  });
  return { ...picture, roles };
}

function principalsNamed({ accessEntries, mappings }: AccessPicture): string[] {
  const rows = mappings.flatMap(({ entries }) => entries).filter(({ match }) => match === 'arn');
  return [...accessEntries.map((it) => it.principalArn), ...rows.map((it) => it.subject)];
}

function heldIn(review: AccessReview): { held: Map<string, Holdings>; unread: readonly Reach[] } {
  const held = new Map<string, Holdings>();
  const of = ({ cluster, kind, name, subjectCluster }: Who): Holdings => {
    const who = { cluster, kind, name, subjectCluster };
    return ensure(held, standingKey(who), () => ({ who, roles: new Set() }));
  };
  for (const holder of review.clusters.flatMap(holdersOf)) of(holder).holder = holder;
  const { byKey, unread } = standingsOf(review);
  for (const standing of byKey.values()) of(standing.reach).standing = standing;
  for (const { cluster, serviceAccount, roleArn, mechanism, unknown } of review.workloadRoles) {
    const role = `${unknown ? 'perhaps ' : ''}the role ${roleArn}, by ${mechanism}`;
    of({ cluster, kind: 'ServiceAccount', name: serviceAccount }).roles.add(role);
  }
  for (const graph of review.clusters) {
    for (const { principal } of graph.sessions.values()) {
      for (const caller of trustedCallers(review, principal)) {
        const role = `the trust of ${principal}, which signs in`;
        of({ cluster: graph.label, ...caller }).roles.add(role);
      }
    }
  }
  return { held, unread };
}

/** Whom a role's trust policy names, since a new one is a new way in. */
function trustedCallers({ aws }: AccessReview, roleArn: string): Pick<Who, 'kind' | 'name'>[] {
  const trust = aws.roles.get(principalKey(roleArn))?.trust;
  if (!trust) return [];
  const outsiders = [...trustedBy(trust, 'federated'), ...trustedBy(trust, 'service')];
  return [
    ...trustedBy(trust, 'aws').map((name) => ({ kind: kindOf(name), name })),
    ...outsiders.map((name) => ({ kind: 'Outside', name }) as const),
  ];
}

/** What one side holds and the other does not, in words. */
function onlyIn(side: Holdings | undefined, other: Holdings | undefined): string[] {
  if (!side) return [];
  const { holder, standing, roles } = side;
  const othersGrants = other?.holder?.grants ?? [];
  const isKept = ({ grant }: GrantChange): boolean =>
    othersGrants.some((it) => it.via === grant.via && it.namespace === grant.namespace);
  const isNewStanding = standing && standing.level !== other?.standing?.level;
  return [
    ...(isNewStanding ? [describeStanding(standing)] : []),
    ...(holder?.signIn && holder.signIn !== other?.holder?.signIn
      ? [`sign-in by ${holder.signIn}`]
      : []),
    ...beyond(holder?.grants ?? [], othersGrants).map((it) => describeChange(it, isKept(it))),
    ...[...roles].filter((role) => !other?.roles.has(role)),
  ];
}

function describeStanding({ level, reach }: Standing): string {
  return `${STANDING_WORDS[level]}${level === 'admin' ? '' : `: ${reach.via.join(' → ')}`}`;
}

/** A grant that both sides have differs in its role's rules, so those are named. */
function describeChange({ grant, requests }: GrantChange, isKept: boolean): string {
  if (!requests) return `${describeHeld(grant)}, whose rules are unknown`;
  if (!isKept) return describeHeld(grant);
  return `${abridged(requests.map(describeRequest), SHOWN_REQUESTS)}, by ${describeHeld(grant)}`;
}

/** Closing a path harms nobody, but a lost admin may have been the last. */
function adminChange(was: Standing | undefined, is: Standing | undefined): string | undefined {
  if (was?.level === is?.level) return undefined;
  if (was?.level === 'admin') return `loses ${STANDING_WORDS.admin}`;
  const isLess = !is || (is.level === 'unknown' && was !== undefined);
  return isLess ? undefined : `gains ${STANDING_WORDS[is.level]}`;
}
