// Trust: nothing that was not read. A plan needs --force if it may take away the last admin, a
// node's role or what a row gave. An admin counts as remaining only if it is known to sign in.
import { parsePrincipal } from '../../aws/arn.js';
import type { Reason } from '../../core/verdict.js';
import type { AccessChange } from '../model/difference.js';
import { AccessEvaluator, ANYTHING } from '../model/evaluator.js';
import { type MappedIdentity, principalKey } from '../model/identities.js';
import { readPicture } from '../read/picture.js';
import { resolveArns } from '../read/principal.js';
import type { Draft } from './draft.js';
import { NODE_TYPES } from './wanted.js';

const NODE_GROUPS = new Set(Object.values(NODE_TYPES).flatMap(({ groups }) => groups));

export async function hazardsOf(
  draft: Draft,
  after: AccessEvaluator,
  effects: readonly AccessChange[],
): Promise<Reason[]> {
  const hazards: Reason[] = [];
  const losers = new Set(
    effects.filter(({ lost }) => lost.length > 0).map((it) => principalKey(it.principal)),
  );
  let mayLoseAdmin = false;
  for (const principal of draft.principals) {
    const [was, is] = [draft.before.identityOf(principal), after.identityOf(principal)];
    if (!was || !isReduced(was, is)) continue;
    const mayLose = losers.has(principalKey(principal)) || draft.gapIn('rbac');
    if (was.mapping && is?.accessEntry && mayLose && !after.isAdmin(is)) {
      const message = `the entry of ${principal} would replace ${was.via}, and may give less`;
      hazards.push({ code: 'row-rights-lost', message });
    }
    if (isNodeLost(was, is)) {
      const message = `nodes that use ${was.principal} could no longer act as nodes`;
      hazards.push({ code: 'node-role-lost', message });
    } else if (draft.before.decide(was, ANYTHING).kind !== 'denied' && !(is && after.isAdmin(is))) {
      mayLoseAdmin = true;
    }
  }
  if (mayLoseAdmin && !(await hasKnownAdmin(draft, after))) {
    const message = 'no admin is known to be left who can sign in';
    hazards.push({ code: 'last-admin-lost', message });
  }
  return hazards;
}

/** This goes by names and not by rights, which are unknown where RBAC could not be read. */
function isReduced(was: MappedIdentity, is: MappedIdentity | undefined): boolean {
  const clusterWide = ({ policies = [] }: MappedIdentity): string[] =>
    policies.filter(({ namespaces }) => !namespaces).map(({ policyArn }) => policyArn);
  return (
    is?.username !== was.username ||
    was.groups.some((group) => !is.groups.includes(group)) ||
    clusterWide(was).some((policyArn) => !clusterWide(is).includes(policyArn))
  );
}

/** For an identity that is reduced. A node's entry has nothing to spare, not even Auto Mode's policy. */
function isNodeLost(was: MappedIdentity, is: MappedIdentity | undefined): boolean {
  if (was.accessEntry && was.accessEntry.type !== 'STANDARD') return true;
  if (!was.groups.includes('system:nodes')) return false;
  return (
    is?.username !== was.username ||
    was.groups.some((group) => NODE_GROUPS.has(group) && !is.groups.includes(group))
  );
}

/** The draft has only its own principals' entries, so the others are read here. */
async function hasKnownAdmin({ target, before }: Draft, after: AccessEvaluator): Promise<boolean> {
  const read = new Set(before.picture.accessEntries.map(({ principalArn }) => principalArn));
  const rest = await readPicture(target, { only: (principalArn) => !read.has(principalArn) });
  const whole = new AccessEvaluator({
    ...after.picture,
    accessEntries: [...rest.accessEntries, ...after.picture.accessEntries],
    gaps: [...rest.gaps, ...after.picture.gaps],
  });
  const admins = whole
    .identities()
    .filter((it) => whole.isAdmin(it) && parsePrincipal(it.principal))
    // An entry that was not read may hide a row.
    .filter(
      (it) =>
        it.accessEntry ||
        !whole.signInGaps(it.principal).some(({ part }) => part === 'access-entries'),
    )
    .map(({ principal }) => principal)
    .filter((principal) => !whole.picture.gaps.some((gap) => gap.principalArn === principal));
  // A row outlives its role just as an entry does, and a user's row matches only with its path.
  return [...(await resolveArns(target, admins))].some(
    ([written, { exists, arn }]) => exists && principalKey(arn) === principalKey(written),
  );
}
