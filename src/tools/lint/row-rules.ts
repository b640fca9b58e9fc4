// What lint says about the rows of aws-auth that a live EKS cluster does not go by.
import type { AccessEvaluator } from '../../access/model/evaluator.js';
import { abridged, quote } from '../../core/quote.js';
import { AWS_AUTH, AWS_AUTH_NAME } from '../../mapping/formats/aws-auth.js';
import { MappingIndex } from '../../mapping/lookup.js';
import { commandLine, type LintFinding, type ProgramFlags, warningAt } from './finding.js';

/** One finding for the whole ConfigMap, for a cluster in the mode API. */
export function ignoredRows(evaluator: AccessEvaluator, flags: ProgramFlags): LintFinding[] {
  const { mappings, cluster } = evaluator.picture;
  const rows = mappings.flatMap(({ entries }) => [...new MappingIndex(entries).winners.values()]);
  if (rows.length === 0) return [];
  const lost = rows.flatMap(({ subject }) => (evaluator.identityOf(subject) ? [] : quote(subject)));
  const lacking = lost.length > 0 ? `; there is no access entry for ${abridged(lost, 1)}` : '';
  const message = `the cluster's authentication mode is API, so EKS ignores these rows${lacking}`;

  const object = ['configmap', AWS_AUTH.name, '-n', AWS_AUTH.namespace];
  const save = commandLine(flags, 'kubectl', 'get', ...object, '-o', 'yaml');
  const remove = commandLine(flags, 'kubectl', 'delete', ...object);
  // Appending keeps any earlier copy.
  const fix = `${save} >> aws-auth-${cluster.name}-ignored.yaml && ${remove}`;
  return [warningAt(AWS_AUTH_NAME, 'aws-auth-ignored', message, fix)];
}

/** Gives each hidden row its fix. EKS itself leaves a node's row behind its entry. */
export function withHiddenRowFixes(
  findings: readonly LintFinding[],
  evaluator: AccessEvaluator,
  flags: ProgramFlags,
): LintFinding[] {
  return findings.flatMap((finding) => {
    const { code, subject = '', section } = finding;
    const entry = code === 'access-entry-overrides' && evaluator.identityOf(subject)?.accessEntry;
    if (!entry) return finding;
    if (entry.type !== 'STANDARD') return [];
    const kind = section === 'mapRoles' ? 'role' : 'user';
    const args = [kind, `--${kind}arn=${subject}`, '--force', '--prompt=false'];
    return { ...finding, fix: commandLine(flags, 'iamkube remove', ...args) };
  });
}
