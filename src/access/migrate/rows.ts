// Trust: the picture, and IAM for our own account. This file decides each row of aws-auth: it moves
// only if an access entry gives just what the row does, and a row that admits nobody stays dead.
import { parseArn } from '../../aws/arn.js';
import { findUnused } from '../../mapping/index-findings.js';
import { MappingIndex } from '../../mapping/lookup.js';
import { describePlace, type Entry, isError, type Mappings } from '../../mapping/model.js';
import { differenceOf } from '../model/difference.js';
import { AccessEvaluator } from '../model/evaluator.js';
import type { Grant } from '../model/grants.js';
import { type MappedIdentity, principalKey } from '../model/identities.js';
import type { AccessEntry, AccessPicture } from '../model/picture.js';
import { cannotPlan } from '../plan/draft.js';
import { entryOfRow, NODE_TYPES, type WantedAccess, whyNoAccessEntry } from '../plan/wanted.js';
import { type ResolvedPrincipal, resolveArns } from '../read/principal.js';
import type { AccessTarget } from '../read/target.js';

/** IAM cannot show that another account's entry is stale, so only one this young counts as live. */
const FRESH_ENTRY_MS = 30 * 60_000;

export interface KeptRow {
  readonly place: string;
  /** The ARN or account, as written. */
  readonly subject?: string;
  /** A row that is not live admits nobody today. */
  readonly isLive: boolean;
  readonly reason: string;
}

export interface MovedRow {
  readonly row: Entry;
  /** Undefined if the principal has its entry already. */
  readonly wanted?: WantedAccess;
}

export interface RowContext {
  readonly target: AccessTarget;
  readonly before: AccessEvaluator;
  /** By the row's key, why EKS has refused its entry during this run. */
  readonly refused: ReadonlyMap<string, string>;
}

interface Evidence extends RowContext {
  /** The keys of the principals whose entry gives something else than their row would. */
  readonly differing: ReadonlySet<string>;
}

type RowOutcome = Omit<MovedRow, 'row'> | Pick<KeptRow, 'isLive' | 'reason'>;

const stays = (reason: string): RowOutcome => ({ isLive: true, reason });
const dead = (reason: string): RowOutcome => ({ isLive: false, reason });

export async function sortRows(
  { entries, findings }: Mappings,
  context: RowContext,
): Promise<{ moved: MovedRow[]; kept: KeptRow[] }> {
  const index = new MappingIndex(entries);
  const rows = [...index.winners.values()];
  // People often list a role twice, with its path and without. Only that shows another account's path.
  const withPath = new Map(
    entries.filter(({ match }) => match === 'role-with-path').map((it) => [it.key, it.subject]),
  );
  const arns = rows.filter((row) => !whyNoAccessEntry(row)).map(({ subject }) => arnOf(subject));
  const resolved = await resolveArns(context.target, arns);
  const byRowsAlone = new AccessEvaluator({ ...context.before.picture, accessEntries: [] });
  const differing = new Set(
    differenceOf(byRowsAlone, context.before).map(({ principal }) => principalKey(principal)),
  );

  const moved: MovedRow[] = [];
  const kept: KeptRow[] = [];
  for (const row of rows) {
    const fault = whyNoAccessEntry(row);
    const principal = resolved.get(arnOf(row.subject)) as ResolvedPrincipal;
    const verdict = fault
      ? { isLive: row.username !== null, reason: fault }
      : judge(row, principal, withPath.get(row.key), { ...context, differing });
    if (!('reason' in verdict)) moved.push({ row, ...verdict });
    else kept.push({ place: describePlace(row), subject: row.subject, ...verdict });
  }

  // The rows that a moved one shadows go with it, or they would come to life.
  const movedKeys = new Set(moved.map(({ row }) => row.key));
  const unused = findUnused(
    entries.filter(({ key }) => !movedKeys.has(key)),
    index,
  );
  const subjects = new Set(entries.map(({ subject }) => subject));
  const unparsed = findings.filter((it) => isError(it) && !subjects.has(it.subject ?? ''));
  for (const finding of [...unparsed, ...unused]) {
    const { subject, message: reason } = finding;
    kept.push({ place: describePlace(finding), subject, isLive: false, reason });
  }
  return { moved, kept };
}

function judge(
  row: Entry,
  principal: ResolvedPrincipal,
  arnWithPath: string | undefined,
  { before, refused, differing }: Evidence,
): RowOutcome {
  const cluster = parseArn(before.picture.cluster.arn ?? '');
  const { partition, account } = parseArn(principal.arn) ?? {};
  const isOurs = account === cluster?.account;
  if (partition !== cluster?.partition) return dead('it is for another partition');
  if (principal.exists === false) return dead('IAM has no such principal');
  if (isOurs && principal.unchecked) {
    throw cannotPlan({ part: 'principals', message: principal.unchecked });
  }
  // STS reports a user with its path, so a row without the path has never matched.
  if (principalKey(principal.arn) !== row.key) return dead(`IAM has only ${principal.arn}`);

  const { accessEntry, username, groups } = before.identityOf(principal.arn) as MappedIdentity;
  if (accessEntry && !isOurs && !isFresh(accessEntry)) {
    return stays(
      'it counts if its access entry is stale, which IAM does not show for another account; once the entry is known to work, remove the row',
    );
  }
  if (accessEntry) {
    return differing.has(row.key) ? dead('a different access entry decides in its place') : {};
  }

  const principalArn = isOurs ? principal.arn : arnOf(arnWithPath ?? row.subject);
  const wanted = entryOfRow(principalArn, username, groups);
  if (typeof wanted === 'string') return stays(wanted);
  if (wanted.type !== 'STANDARD') {
    if (!isOurs) return stays("a node's access entry needs a role of the cluster's account");
    const grant = changedAsNode(before.picture, row, wanted);
    if (grant)
      return stays(`a node's access entry has other groups, which matters to ${grant.via}`);
  }
  const refusal = refused.get(row.key);
  const hint = isOurs ? '' : '; if its ARN has a path, add a row with that path and migrate again';
  return refusal ? stays(refusal + hint) : { wanted };
}

/** EKS does not list `system:bootstrappers` in a node's entry, so the result must not rest on it. */
function changedAsNode(
  picture: AccessPicture,
  row: Entry,
  wanted: WantedAccess,
): Grant | undefined {
  const { username = '', groups: all = [] } = NODE_TYPES[wanted.type] ?? {};
  const mappings = [{ mode: 'EKSConfigMap' as const, entries: [row] }];
  const cluster = { ...picture.cluster, authenticationMode: 'API_AND_CONFIG_MAP' as const };
  const given = (...accessEntries: AccessEntry[]): AccessEvaluator =>
    new AccessEvaluator({ ...picture, cluster, mappings, accessEntries });
  return [all, all.filter((group) => group !== 'system:bootstrappers')]
    .flatMap((groups) => differenceOf(given(), given({ ...wanted, username, groups })))
    .flatMap(({ lost, gained }) => [...lost, ...gained])[0]?.grant;
}

function isFresh({ createdAt = '' }: AccessEntry): boolean {
  return Date.now() - Date.parse(createdAt) < FRESH_ENTRY_MS;
}

/** aws-auth ignores case, but IAM needs the fixed parts of an ARN in lower case. */
function arnOf(subject: string): string {
  return subject.replace(/^[^/]+/, (head) => head.toLowerCase());
}
