// Puts a picture and a plan's effects into words, and into JSON.
import type { GrantChange } from '../../access/model/difference.js';
import type { AccessEvaluator } from '../../access/model/evaluator.js';
import type { Grant } from '../../access/model/grants.js';
import { type MappedIdentity, ownGroupsOf } from '../../access/model/identities.js';
import type { AccessPicture } from '../../access/model/picture.js';
import type { AccessPlan } from '../../access/plan/access-plan.js';

export function describeCluster({
  cluster: { name, arn, authenticationMode },
}: AccessPicture): string {
  return `Cluster ${arn ? `${arn}, in the mode ${authenticationMode}` : name}`;
}

export function describeGrant({ kind, via, namespace, onlyAs }: Grant): string {
  const scope =
    kind === 'access-policy' ? ` ${namespace ? `in ${namespace}` : 'across the cluster'}` : '';
  return `${via}${scope}${onlyAs ? ` (only as ${onlyAs})` : ''}`;
}

/** What an identity holds beyond what everyone who signs in does. */
export function ownGrantsOf(evaluator: AccessEvaluator, identity: MappedIdentity): Grant[] {
  return evaluator.grantsOf({ ...identity, groups: ownGroupsOf(identity) });
}

export function describeEffects({ changes, effects, before, after }: AccessPlan): string[] {
  if (changes.length === 0) return [];
  const anyone = { username: '', groups: ['system:authenticated'] };
  const common = new Set([before, after].flatMap((it) => it.grantsOf(anyone)));
  const lines = (verb: string, grants: readonly GrantChange[]): string[] =>
    grants
      .filter(({ grant }) => !common.has(grant))
      .map(
        ({ grant }) =>
          `    ${verb} ${describeGrant(grant)}${grant.rules ? '' : ', whose rules are unknown'}`,
      );
  if (effects.length === 0) {
    const hasGaps = before.picture.gaps.length > 0;
    return [`Nobody gains or loses${hasGaps ? ', as far as could be read' : ''}.`];
  }
  return [
    'Who gains and loses:',
    ...effects.flatMap(({ principal, before: was, after: is, gained, lost }) => [
      `  ${principal}`,
      ...(was && !is ? [`    loses its sign-in by ${was.via}`] : []),
      ...(is && is.username !== was?.username ? [`    signs in as ${is.username}`] : []),
      ...lines('gains', gained),
      ...lines('loses', lost),
    ]),
  ];
}

/** What a revocation leaves. It says "no way in" only if every way was read. */
export function describeRemainder({ principals, after, hazards }: AccessPlan): string[] {
  return principals.map((principal) => {
    const identity = after.identityOf(principal);
    if (identity) {
      const kept = ownGrantsOf(after, identity).map(describeGrant).join('; ');
      return `${principal} can still sign in, by ${identity.via}${kept && `, and keeps: ${kept}`}.`;
    }
    const [gap] = [
      ...after.signInGaps(principal),
      ...hazards.filter(({ code }) => code === 'aws-auth-unread'),
    ];
    return gap
      ? `${principal} may still have a way in: ${gap.message}.`
      : `This leaves ${principal} no way to sign in.`;
  });
}

export function identityReport({ username, groups, via }: MappedIdentity): object {
  return { username, groups, via };
}

export function grantReport({ kind, via, namespace, onlyAs, rules }: Grant): object {
  return { kind, via, namespace, onlyAs, rulesKnown: rules !== undefined };
}

export function planReport({ before, changes, effects, hazards, notes }: AccessPlan): object {
  const { cluster, gaps } = before.picture;
  return {
    cluster,
    changes,
    effects: effects.map(({ principal, before, after, gained, lost }) => ({
      principal,
      before: before ? identityReport(before) : null,
      after: after ? identityReport(after) : null,
      gained: gained.map(({ grant }) => grantReport(grant)),
      lost: lost.map(({ grant }) => grantReport(grant)),
    })),
    hazards,
    notes,
    unknown: gaps,
  };
}
