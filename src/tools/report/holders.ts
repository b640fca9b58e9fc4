// Everyone whom a cluster names: the AWS principals that sign in, and the subjects of its bindings.

import type { Grant } from '../../access/model/grants.js';
import type { Actor } from '../../access/review/answer.js';
import { kindOf } from '../../access/review/aws-graph.js';
import type { ClusterGraph } from '../../access/review/cluster-graph.js';
import { AUTHENTICATED } from '../../kube/names.js';

export interface Holder extends Actor {
  readonly cluster: string;
  /** How an AWS principal signs in, and as whom. */
  readonly signIn?: string;
  /** Without what everyone who signs in holds, which stands under `system:authenticated`. */
  readonly grants: readonly Grant[];
}

export function holdersOf({
  label: cluster,
  evaluator,
  sessions,
  subjects,
}: ClusterGraph): Holder[] {
  const principals = Array.from(sessions.values(), (identity): Holder => {
    const { principal: name, accessEntry, mapping, username } = identity;
    const groups = identity.groups.filter((group) => group !== AUTHENTICATED);
    // With no line number, which would move whenever a row above it is added.
    const signIn = `${accessEntry ? identity.via : mapping?.source}, as ${username}`;
    const grants = evaluator.grantsOf({ ...identity, groups });
    return { kind: kindOf(name), name, cluster, signIn, grants };
  });
  const bound = Array.from(evaluator.boundSubjects(), ([key, grants]): Holder[] => {
    const actor = subjects.get(key)?.actor;
    return actor ? [{ ...actor, cluster, grants }] : [];
  });
  return [...principals, ...bound.flat()];
}
