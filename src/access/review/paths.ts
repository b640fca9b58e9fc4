// Turns searches into answers. A path that is known to work wins over a shorter one that may not.
import type { Actor, HeldGrant, Reach } from './answer.js';
import type { SearchOptions, Trail } from './graph.js';
import { CERTAINTIES, type Certainty, type Edge, edgesOf, type Node, search } from './graph.js';

export interface Path {
  /** Who the path is about: its first node, or after a forward search its last. */
  readonly node: Node;
  readonly actor: Actor;
  readonly certainty: Certainty;
  readonly steps: number;
  /** In the order that they are taken. */
  readonly edges: readonly Edge[];
}

export type Searches = Readonly<Record<Certainty, ReadonlyMap<Node, Trail>>>;

export function searchAll(
  starts: readonly Node[],
  direction: SearchOptions['direction'],
): Searches {
  const upTo = (worst: Certainty): Map<Node, Trail> => search(starts, { direction, worst });
  return { known: upTo('known'), conditional: upTo('conditional'), unknown: upTo('unknown') };
}

/**
 * The best path of each actor. One that gets there in more than `directSteps`, and of which it is
 * unknown whether it can in fewer, has both paths.
 */
export function bestPaths(
  searches: Searches,
  direction: SearchOptions['direction'],
  directSteps = -1,
): Path[] {
  const paths: Path[] = [];
  const fewestSteps = new Map<Actor, number>();
  for (const certainty of CERTAINTIES) {
    for (const [node, trail] of searches[certainty]) {
      const { actor } = node;
      const { steps } = trail;
      if (!actor || !trail.edge) continue;
      const earlier = fewestSteps.get(actor);
      const mayBeDirect = certainty === 'unknown' && steps <= directSteps;
      if (earlier !== undefined && !(mayBeDirect && earlier > directSteps)) continue;
      const edges = direction === 'backward' ? edgesOf(trail) : edgesOf(trail).reverse();
      if (earlier !== undefined && !edges.some((it) => it.certainty === 'unknown')) continue;
      fewestSteps.set(actor, steps);
      paths.push({ node, actor, certainty, steps, edges });
    }
  }
  return paths;
}

/** `cluster` is the one that a request is made to. */
export function reachOf({ actor, certainty, edges }: Path, cluster = actor.cluster): Reach {
  const via: string[] = [];
  const through: NonNullable<Reach['through']>[number][] = [];
  let last = edges[0]?.from.actor;
  for (const { text, to } of edges) {
    if (text) via.push(text);
    if (!to.actor || to.actor === last) continue;
    last = to.actor;
    through.push({ kind: last.kind, name: last.name, after: via.length });
  }
  return {
    kind: actor.kind,
    name: actor.name,
    via,
    through,
    conditional: certainty === 'conditional' || undefined,
    cluster,
    subjectCluster: actor.cluster === cluster ? undefined : actor.cluster,
  };
}

const KIND_ORDER: readonly (Reach | HeldGrant)['kind'][] = [
  ...(['Unread', 'Grant', 'AWSAccount', 'AWSRole', 'AWSUser', 'Outside'] as const),
  ...(['User', 'Group', 'ServiceAccount'] as const),
];

/** By cluster, with AWS principals before Kubernetes subjects. */
export function sorted<T extends Omit<Reach | HeldGrant, 'via'>>(reaches: readonly T[]): T[] {
  const compare = (a = '', b = ''): number => (a < b ? -1 : Number(a > b));
  return reaches.toSorted(
    (a, b) =>
      compare(a.cluster, b.cluster) ||
      KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) ||
      compare(a.name, b.name),
  );
}
