// Trust: the picture. A grant only adds. A new access entry replaces its principal's row of
// aws-auth, so it is made only where its first call can carry all that the row gave. A principal
// that was made again may be someone else, so a grant that names rights gives it no others.
import { parseArn } from '../../aws/arn.js';
import { IamKubeError } from '../../core/error.js';
import { ownGroupsOf, principalKey } from '../model/identities.js';
import type { AccessEntry, AccessPicture, AssociatedPolicy } from '../model/picture.js';
import { EVERYTHING, rulesOfPolicy } from '../model/policies.js';
import { permissionSetName } from '../model/principal-name.js';
import type { ResolvedPrincipal } from '../read/principal.js';
import type { Draft } from './draft.js';
import { deleteEntry, liveEntryOf, setEntry } from './entry-changes.js';
import { brokenSectionsNaming, setMapping } from './mapping-changes.js';
import {
  defaultUsername,
  joinPolicies,
  union,
  type WantedAccess,
  whyNotInEntry,
} from './wanted.js';

export interface Rights {
  readonly policies: readonly AssociatedPolicy[];
  readonly groups: readonly string[];
}

/** The stale entries that the principal had before it was made again, under any path or suffix. */
export function formerEntriesOf({ accessEntries }: AccessPicture, arn: string): AccessEntry[] {
  const lineage = (it: string): string =>
    permissionSetName(it) ? `${parseArn(it)?.account} ${permissionSetName(it)}` : principalKey(it);
  return accessEntries.filter((it) => it.stale && lineage(it.principalArn) === lineage(arn));
}

/** `former` comes from the first reading, as a plan that is half made has deleted some of it. */
export async function draftGrant(
  draft: Draft,
  principal: ResolvedPrincipal,
  rights: Rights & { readonly username?: string },
  former: readonly AccessEntry[],
): Promise<void> {
  const { arn: principalArn } = principal;
  draft.concerns(principalArn);
  requireExisting(draft, principal);
  const identity = draft.before.identityOf(principalArn);
  const namesRights = rights.policies.length + rights.groups.length > 0;
  if (!identity && !namesRights && former.length === 0) {
    throw new IamKubeError('usage', 'say what to grant, with --policy or --group');
  }

  const rowFault = identity?.mapping && whyNotInEntry(identity.username, ownGroupsOf(identity));
  if (draft.mode === 'CONFIG_MAP' || rowFault) {
    if (draft.mode !== 'CONFIG_MAP') {
      draft.notes.add(
        `${principalArn} stays in aws-auth, as an access entry would lose rights: ${rowFault}.`,
      );
    }
    const groups = union(identity?.mapping?.groups ?? [], rights.groups);
    return setMapping(draft, { ...rights, principalArn, type: 'STANDARD', groups });
  }

  const live = liveEntryOf(draft, principalArn);
  const row = identity?.mapping && { ...identity, groups: ownGroupsOf(identity) };
  const type = (live ?? former[0])?.type ?? 'STANDARD';
  const inherited = namesRights ? [] : former;
  const held = [...(live ? [live] : []), ...inherited.filter((it) => it.type === type)];
  const chosenName = inherited.find(
    (it) => it.username !== defaultUsername(it.principalArn),
  )?.username;
  const isStandard = type === 'STANDARD';
  const wanted: WantedAccess = {
    principalArn,
    type,
    username: rights.username ?? (isStandard ? ((live ?? row)?.username ?? chosenName) : undefined),
    groups: union(
      row?.groups ?? [],
      isStandard ? held.flatMap((it) => it.groups) : [],
      rights.groups,
    ),
    policies: joinPolicies([...held.flatMap((it) => it.policies), ...rights.policies]),
    tags: former[0]?.tags,
  };
  if (!live) await checkUnreadRow(draft, wanted);
  setEntry(draft, wanted);
  if (!namesRights) deleteFormerEntries(draft, principalArn);
  else if (former.length > 0) {
    draft.notes.add(
      `${principalArn} does not get what its stale entry had. To carry that over, first grant with no --policy or --group.`,
    );
  }
  if (row) {
    draft.notes.add(`The entry takes the place of ${row.via}, and keeps its username and groups.`);
  }
}

/** `setEntry` has deleted those of the same name. A permission set's former roles have others. */
function deleteFormerEntries(draft: Draft, principalArn: string): void {
  for (const entry of formerEntriesOf(draft.before.picture, principalArn)) {
    if (principalKey(entry.principalArn) !== principalKey(principalArn)) deleteEntry(draft, entry);
  }
  if (draft.entriesOf(principalArn).some(({ stale }) => stale)) {
    const advice = 'If this is interrupted, grant again what the stale entry is shown to have had';
    draft.notes.add(`EKS keeps no copy of an entry that is deleted. ${advice}.`);
  }
}

export function requireExisting(draft: Draft, { arn, exists, unchecked }: ResolvedPrincipal): void {
  if (exists === false) throw new IamKubeError('principal-not-found', `IAM has no ${arn}`);
  if (unchecked) draft.notes.add(`${arn} was not looked up in IAM: ${unchecked}.`);
}

/** For a new entry: it may replace a row that could not be read. */
export async function checkUnreadRow(
  draft: Draft,
  { principalArn, policies }: WantedAccess,
): Promise<void> {
  if (draft.mode === 'API') return;
  // No row can have given more than this, and it is how a locked-out admin gets back in.
  if (policies.some((it) => !it.namespaces && rulesOfPolicy(it.policyArn) === EVERYTHING)) return;
  for (const section of brokenSectionsNaming(draft, principalArn)) {
    const message = `${section} of aws-auth is broken, and a new entry would replace any row that ${principalArn} has there`;
    draft.hazards.push({ code: 'aws-auth-unread', message });
  }
  const gap = draft.gapIn('mappings');
  if (!gap) return;
  if (principalKey((await draft.target.refusedCaller()) ?? '') === principalKey(principalArn))
    return;
  const message = `a new entry would replace any row that ${principalArn} has in aws-auth: ${gap.message}`;
  draft.hazards.push({ code: 'aws-auth-unread', message });
}
