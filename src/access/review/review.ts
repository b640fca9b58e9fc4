// Trust: the pictures. A review joins them into one graph, from AWS principals through Kubernetes
// rights and ServiceAccounts to AWS roles and back, and answers each question by searching it.
// Admission control is not in a picture, so a path is possible and not proved.
import { parsePrincipal } from '../../aws/arn.js';
import { groupBy } from '../../core/group-by.js';
import type { AccessPicture } from '../model/picture.js';
import type { Attributes } from '../model/rules.js';
import {
  type Answer,
  ONCE_CREATED,
  type Reach,
  type RoleAnswer,
  type WorkloadRole,
} from './answer.js';
import { AwsGraph, isAws } from './aws-graph.js';
import { ClusterGraph } from './cluster-graph.js';
import { goalOf } from './goal.js';
import { type Edge, edgesOf, ensure, holds, type Node, search } from './graph.js';
import { PairedRights } from './paired-rights.js';
import { bestPaths, type Path, reachOf, searchAll, sorted } from './paths.js';
import { addSingleRights } from './single-rights.js';
import { Targets } from './targets.js';
import { unfollowedCallers } from './unfollowed.js';
import { unreadParts } from './unread.js';
import { addWorkloadRoles } from './workload-roles.js';

export class AccessReview {
  readonly clusters: readonly ClusterGraph[];
  readonly aws: AwsGraph;
  /** Each pair of a ServiceAccount and an AWS role that its token gets. */
  readonly workloadRoles: readonly WorkloadRole[];
  readonly #targets = new Map<ClusterGraph, Targets>();

  /** `asked` has the ARNs that questions will be about, which a picture may admit and not name. */
  constructor(pictures: readonly AccessPicture[], asked: readonly string[] = []) {
    this.aws = new AwsGraph(pictures);
    this.clusters = pictures.map((it) => new ClusterGraph(it, labelOf(it, pictures)));
    this.workloadRoles = this.clusters.flatMap((it) => addWorkloadRoles(it, this.aws));
    this.#addSignIns(asked);
    for (const cluster of this.clusters) {
      const targets = new Targets(cluster);
      this.#targets.set(cluster, targets);
      new PairedRights(cluster, targets).add();
      for (const grant of cluster.grants.keys()) addSingleRights(cluster, targets, grant);
    }
  }

  /** Who may make the request, in each cluster. */
  whoCan(request: Attributes): Answer {
    const found: { path: Path; reach: Reach }[] = [];
    for (const [cluster, targets] of this.#targets) {
      const goal = goalOf(cluster, targets, request);
      const directGrantsOf = directGrantFinder(goal);
      for (const path of bestPaths(searchAll([goal], 'backward'), 'backward', 0)) {
        const reach = reachOf(path, cluster.label);
        const isAllowed = path.steps === 0 && path.certainty === 'known';
        const also = isAllowed
          ? directGrantsOf(path.node).filter((it) => it !== reach.via.at(-1))
          : [];
        found.push({ path, reach: also.length > 0 ? { ...reach, also } : reach });
      }
    }
    return this.#answer(found, ({ steps }) => steps === 0);
  }

  /** Who can get the credentials of an AWS role, and the clusters that those open. */
  whoCanAssume(roleArn: string): RoleAnswer {
    const role = this.aws.principal(roleArn);
    const found = bestPaths(searchAll([role], 'backward'), 'backward', 1).map((path) => {
      const reach = reachOf(path);
      const via = [ONCE_CREATED, ...reach.via];
      return { path, reach: this.#isMissing(path) ? { ...reach, via } : reach };
    });
    const answer = this.#answer(
      found,
      (path) => path.steps === 1 && path.certainty === 'known' && !this.#isMissing(path),
      role,
    );
    const unfollowed = unfollowedCallers(this.clusters, this.aws, roleArn);
    return {
      ...answer,
      unknown: sorted([...answer.unknown, ...unfollowed]),
      leadsTo: this.#signInsFrom(role),
    };
  }

  #addSignIns(asked: readonly string[]): void {
    const { aws, clusters } = this;
    const listed = clusters.map((cluster) => ({
      cluster,
      identities: new Map(
        cluster.evaluator.identities().map((it) => [aws.principal(it.principal), it]),
      ),
      // A mapping of an account or a permission set admits principals that it does not name.
      isOpen: cluster.picture.mappings.some(({ entries }) =>
        entries.some(({ match }) => match === 'account' || match === 'sso'),
      ),
    }));
    for (const arn of asked) aws.principal(arn);
    for (const { cluster } of listed.filter(({ isOpen }) => isOpen)) {
      for (const { actor } of cluster.subjects.values()) {
        const name = actor?.kind === 'User' ? actor.name : '';
        if (parsePrincipal(name) && cluster.evaluator.identityOf(name)) aws.principal(name);
      }
    }
    for (const { cluster, identities, isOpen } of listed) {
      for (const node of isOpen ? aws.principals.values() : identities.keys()) {
        const identity =
          identities.get(node) ?? cluster.evaluator.identityOf(node.actor?.name ?? '');
        if (!identity) continue;
        const where = clusters.length > 1 ? ` of ${cluster.label}` : '';
        const source = identity.mapping ? `mapping at ${identity.via}` : identity.via;
        holds(node, cluster.signIn(identity), `${source}${where}`);
      }
    }
  }

  /** The clusters that a role signs in to, itself or by the roles that it may assume. */
  #signInsFrom(role: Node): Reach[] {
    const trails = search([role], { direction: 'forward', worst: 'conditional', within: isAws });
    return this.clusters.flatMap(({ label, sessions, evaluator }) =>
      [...sessions].flatMap(([session, identity]): Reach[] => {
        const signIn = session.incoming[0] as Edge;
        const trail = trails.get(signIn.from);
        if (!trail || !signIn.from.actor) return [];
        const edges = [...edgesOf(trail).reverse(), signIn];
        const certainty = edges.find((it) => it.certainty !== 'known')?.certainty ?? 'known';
        const { actor } = signIn.from;
        const reach = reachOf(
          { node: session, actor, certainty, steps: trail.steps, edges },
          label,
        );
        const admin = evaluator.isAdmin(identity) ? ', who is a cluster admin' : '';
        return [{ ...reach, via: [...reach.via, `user ${identity.username}${admin}`] }];
      }),
    );
  }

  #isMissing({ actor }: Path): boolean {
    if (actor.kind !== 'ServiceAccount') return false;
    const cluster = this.clusters.find(({ label }) => label === actor.cluster);
    return cluster?.accounts.get(actor.name)?.exists === false;
  }

  #answer(
    found: readonly { path: Path; reach: Reach }[],
    isDirect: (path: Path) => boolean,
    asked?: Node,
  ): Answer {
    const nodes = new Set([asked, ...found.map(({ path }) => path.node)]);
    const lists = groupBy(found, ({ path }): keyof Answer => {
      if (path.certainty === 'unknown') return 'unknown';
      return isDirect(path) ? 'allowed' : 'indirect';
    });
    const list = (name: keyof Answer): Reach[] => lists.get(name)?.map((it) => it.reach) ?? [];
    const unread = unreadParts(this.clusters, this.aws, (node) => nodes.has(node));
    return {
      allowed: sorted(list('allowed')),
      indirect: sorted(list('indirect')),
      unknown: sorted([...list('unknown'), ...unread]),
    };
  }
}

/** Finds every grant by which a node is at the goal with no step, since revoking one leaves the rest. */
function directGrantFinder(goal: Node): (node: Node) => string[] {
  const direct = search([goal], { direction: 'backward', worst: 'known', maxSteps: 0 });
  const found = new Map<Node, string[]>();
  for (const { from, steps, certainty, text = '' } of goal.incoming) {
    if (steps === 0 && certainty === 'known') found.set(from, [text]);
  }
  const grantsOf = (node: Node): string[] =>
    ensure(found, node, () => {
      const held = node.outgoing.filter(({ steps, to }) => steps === 0 && direct.has(to));
      return [...new Set(held.flatMap(({ to }) => grantsOf(to)))];
    });
  return grantsOf;
}

/** Accounts and regions often share cluster names. */
function labelOf({ cluster }: AccessPicture, pictures: readonly AccessPicture[]): string {
  const isShared = pictures.some(
    (it) => it.cluster !== cluster && it.cluster.name === cluster.name,
  );
  return (isShared && (cluster.arn || cluster.context)) || cluster.name;
}
