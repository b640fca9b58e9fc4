import { asReason, brokenFaults, type Mappings, type Place } from '../../mapping/model.js';
import type { AccessDiff } from '../../tools/diff/diff.js';
import type { SarifFinding } from '../../tools/lint/sarif.js';
import { describeChange } from './print-diff.js';

/**
 * Places each hazard and change in the new version, which is the one that a review shows.
 * What has no line there, such as an entry that was cut, goes on the first line of `file`.
 */
export function findingsOf(
  diff: AccessDiff,
  next: readonly Mappings[],
  file: string,
): SarifFinding[] {
  const top: Place = { source: file === '-' ? 'stdin' : file, line: 1, column: 1 };
  const entries = new Map(next.flatMap((it) => it.entries).map((entry) => [entry.subject, entry]));
  const placeOf = (subject = ''): Place => entries.get(subject) ?? top;
  const faults = next.flatMap(brokenFaults);

  const hazards = diff.hazards.map(({ code, message, details }): SarifFinding => {
    const fault = faults.find((it) => asReason(it).message === message);
    return fault ?? { ...placeOf(details?.subject), severity: 'error', code, message };
  });
  const changes = diff.changes.map((change): SarifFinding => {
    const message = describeChange(change);
    return { ...placeOf(change.subject), severity: 'note', code: 'access-changed', message };
  });
  return [...hazards, ...changes];
}
