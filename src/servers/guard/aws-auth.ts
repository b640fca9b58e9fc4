// Sorts what `diff` and `lint` say about a change of aws-auth into refusals and warnings.

import type { ReasonCode } from '../../core/codes.js';
import { IamKubeError } from '../../core/error.js';
import { NODES } from '../../kube/names.js';
import { AWS_AUTH_NAME, type AwsAuthData, parseAwsAuth } from '../../mapping/formats/aws-auth.js';
import {
  allBroken,
  asReason,
  isError,
  type MappingFinding,
  type Mappings,
  SECTIONS,
} from '../../mapping/model.js';
import { AccessTable } from '../../tools/diff/access.js';
import { type DiffOptions, diffAccess, type Hazard } from '../../tools/diff/diff.js';
import { lint } from '../../tools/lint/lint.js';
import type { ConfigMapChange, Objections } from './change.js';

const NODE_FAULTS: readonly ReasonCode[] = ['node-entry-incomplete', 'template-unknown'];

export type AwsAuthRules = Pick<DiffOptions, 'adminGroups' | 'lenientMappings'>;

export function checkAwsAuth(change: ConfigMapChange, rules: AwsAuthRules): Objections {
  const [before, after] = [read(change.before?.data), read(change.after?.data)];
  const { hazards } = diffAccess([before], [after], rules);
  const [oldFindings, findings] = [lint([before], rules), lint([after], rules)];
  const mended = mendedNodes(oldFindings, findings, after);

  function isRefused({ code, details: { section, subject } = {} }: Hazard): boolean {
    if (code === 'admin-changed') return false;
    if (code === 'node-role-lost') return !mended.has(subject);
    if (code === 'last-admin-lost') return !signsInElsewhere(change.writer, before, rules);
    // Text that was broken already may be mended in steps.
    return !section || before.broken[section] === undefined;
  }

  const uncompared = SECTIONS.filter((section) => {
    return section in before.broken && before.broken[section] !== after.broken[section];
  });
  return {
    refusals: hazards.filter(isRefused),
    warnings: [
      // Broken sections are among the findings.
      ...hazards.filter((hazard) => !hazard.details?.section && !isRefused(hazard)),
      ...uncompared.map((section) => ({
        code: 'guard-not-compared' as const,
        message: `${section} was broken, so callers that it has lost are not known`,
      })),
      ...findingsToShow(oldFindings, findings).map(asReason),
    ],
  };
}

/** Data that is over the parser's limits counts as broken, as it does on a server. */
function read(data: AwsAuthData | undefined): Mappings {
  try {
    return parseAwsAuth(data);
  } catch (error) {
    if (!(error instanceof IamKubeError)) throw error;
    const message = 'it has more entries and problems than memory allows';
    return allBroken('EKSConfigMap', AWS_AUTH_NAME, '', { code: error.code, message });
  }
}

/**
 * Whether the writer is an AWS principal whose identity does not come from aws-auth, as with an EKS
 * access entry. No edit can lock such a writer out, so it can always undo this one.
 */
function signsInElsewhere(
  { groups, extra }: ConfigMapChange['writer'],
  before: Mappings,
  { lenientMappings }: AwsAuthRules,
): boolean {
  const arn = extra?.canonicalArn?.[0];
  // A broken section may still serve the writer its last good entry.
  if (!arn || Object.keys(before.broken).length > 0) return false;
  const row = new AccessTable([before], lenientMappings).ofArn(arn);
  return !row || row.groups.some((group) => !group.includes('{{') && !groups.includes(group));
}

/** The node roles whose faulty entry is put right, which `diff` may take for a harmful rename. */
function mendedNodes(
  oldFindings: MappingFinding[],
  findings: MappingFinding[],
  { entries }: Mappings,
): Set<string | undefined> {
  const faults = oldFindings.filter(({ code }) => NODE_FAULTS.includes(code));
  const wasFaulty = new Set(faults.map(({ subject }) => subject));
  const isFaulty = new Set(findings.map(({ subject }) => subject));
  const nodes = entries
    .filter(({ groups }) => groups.includes(NODES))
    .map(({ subject }) => subject);
  return new Set(nodes.filter((subject) => wasFaulty.has(subject) && !isFaulty.has(subject)));
}

/** What is new, and then the old errors. Old warnings would only bury the rest. */
function findingsToShow(before: MappingFinding[], after: MappingFinding[]): MappingFinding[] {
  const keyOf = ({ code, section, subject }: MappingFinding): string =>
    `${code} ${section} ${subject}`;
  const known = new Set(before.map(keyOf));
  const isNew = (finding: MappingFinding): boolean => !known.has(keyOf(finding));
  return [
    ...after.filter(isNew),
    ...after.filter((finding) => isError(finding) && !isNew(finding)),
  ];
}
