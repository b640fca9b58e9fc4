// `lint` on a live cluster: its mappings, who can sign in, and the roles of its pods.
import { AccessEvaluator } from '../../access/model/evaluator.js';
import { describeGaps, isInherent } from '../../access/model/gaps.js';
import { Gaps } from '../../access/read/gaps.js';
import { AccessTarget } from '../../access/read/target.js';
import { readWorkloads } from '../../access/read/workloads.js';
import { type LintFinding, programFlags } from '../../tools/lint/finding.js';
import type { LintOptions } from '../../tools/lint/lint.js';
import { lintGaps, lintPicture, sourcesInForce } from '../../tools/lint/picture.js';
import type { LintInput } from '../../tools/lint/read-file.js';
import { pictureOf } from '../access/target.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import { type ClusterFlags, readCluster, withCluster } from './cluster.js';
import { eksLookupFor } from './eks.js';

export interface LintReport extends LintInput {
  readonly findings: readonly LintFinding[];
  /** For a live cluster, what no call can show, and so no right would mend. */
  readonly unknown?: readonly string[];
}

export function lintCluster(flags: ClusterFlags & LintOptions, io: Io): Promise<LintReport> {
  return withCluster(flags, io, async (kube) => {
    const lookup = eksLookupFor(kube, flags, io);
    const target =
      flags.authenticationMode === 'CONFIG_MAP'
        ? new AccessTarget(kube, lookup.aws)
        : await terminalOf(io).progress('Asking EKS', AccessTarget.ofContext(kube, lookup));
    return lintTarget(target, flags, io).finally(() => target.close());
  });
}

async function lintTarget(
  target: AccessTarget,
  flags: ClusterFlags & LintOptions,
  io: Io,
): Promise<LintReport> {
  const { eks, eksFault } = target;
  if (eksFault) throw eksFault;
  // Elsewhere the mappings are the only way in, so there is nothing to lint without them.
  const notEks = { ...flags, authenticationMode: 'CONFIG_MAP' };
  const required = eks ? undefined : (await readCluster(notEks, io)).sources;
  const more = new Gaps();
  const [read, workloads] = await Promise.all([
    pictureOf(target, io),
    eks && readWorkloads(target, more, { onlyAssociatedPods: true }),
  ]);
  const gaps = [...read.gaps.filter(({ part }) => !(required && part === 'mappings')), ...more.all];
  const picture = { ...read, mappings: required ?? read.mappings, workloads, gaps };
  const { name: context } = target.kube.connection.context;
  const programs = programFlags({ ...flags, context, region: eks?.cluster.region });
  const options = { ...flags, cannotAskEks: flags.authenticationMode !== undefined };
  return {
    sources: sourcesInForce(picture),
    lists: [],
    accessEntries: picture.accessEntries.filter(({ stale }) => !stale).length,
    unknown: describeGaps(gaps.filter((gap) => isInherent(gap, picture))),
    findings: [
      ...lintPicture(new AccessEvaluator(picture), programs, options),
      ...lintGaps(picture),
    ],
  };
}
