// `diff` of two snapshots, or of one and the live cluster.
import { type AccessPicture, clusterId } from '../../access/model/picture.js';
import { parseSnapshot } from '../../access/snapshot/read.js';
import { decodeText } from '../../config/read.js';
import type { FileContent } from '../../config/sources.js';
import { type SarifFinding, toSarif } from '../../tools/lint/sarif.js';
import {
  diffSnapshots,
  type HolderChange,
  type SnapshotDiff,
} from '../../tools/report/difference.js';
import { asPlainText } from '../../tools/report/sarif.js';
import type { ClusterFlags } from '../audit/cluster.js';
import { formatHazards, MARKS } from '../audit/print-diff.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import { asJson, terminalOf } from '../terminal.js';
import { VERSION } from '../version.js';
import { chosenFrom, loadPictures } from './pictures.js';
import { AnswerPrinter } from './print-reach.js';

export interface DiffFlags extends ClusterFlags {
  output: string;
  allowAdminChange?: boolean;
  adminGroup?: string[];
  lenientMappings?: boolean;
  userIdStrict?: boolean;
}

/** With no `newFile`, the cluster as it is now is the new side. */
export async function runSnapshotDiff(
  oldFile: FileContent,
  newFile: FileContent | undefined,
  flags: DiffFlags,
  io: Io,
): Promise<void> {
  const { kubeconfig, context, profile, clusterName: cluster } = flags;
  if (flags.adminGroup || flags.lenientMappings || flags.userIdStrict || flags.authenticationMode) {
    const names = '--admin-group, --lenient-mappings, --user-id-strict and --authentication-mode';
    throw usageError(`${names} are for mapping files, not snapshots`);
  }
  const read = ({ bytes, path }: FileContent): readonly AccessPicture[] =>
    chosenFrom([parseSnapshot(decodeText(bytes), path)], newFile ? { context, cluster } : {})
      .clusters;
  const saved = read(oldFile);
  const next = newFile
    ? read(newFile)
    : await loadPictures({ kubeconfig, context, profile, cluster }, io);
  const old = newFile ? saved : saved.filter((it) => next.map(clusterId).includes(clusterId(it)));

  const diff = diffSnapshots(old, next, flags);
  if (diff.hazards.length > 0) io.setExitCode(1);
  if (flags.output === 'text') return printText(diff, next, io);
  const source = (newFile ?? oldFile).path;
  const report = flags.output === 'sarif' ? toSarif(findingsOf(diff, source), VERSION) : diff;
  io.out(asJson(report));
}

function printText(
  { changes, hazards, unknown }: SnapshotDiff,
  pictures: readonly AccessPicture[],
  io: Io,
): void {
  const printer = new AnswerPrinter(io, pictures);
  for (const change of changes) {
    const [mark, style] = MARKS[change.change];
    printer.line(`${mark} ${printer.where(change.cluster)}${whoIs(change)}`, style);
    for (const line of linesOf(change)) printer.line(`    ${line}`);
  }
  if (changes.length === 0) {
    printer.line(
      `No one's access changes${unknown.length > 0 ? ' in what could be compared' : ''}.`,
    );
  }
  printer.section('Unknown', unknown, 'yellow');
  printer.print();
  io.out(formatHazards(hazards, terminalOf(io)));
}

function findingsOf({ changes, hazards }: SnapshotDiff, source: string): SarifFinding[] {
  const top = { source, line: 1, column: 1 };
  const errors = hazards.map(
    ({ code, message }): SarifFinding => ({ ...top, severity: 'error', code, message }),
  );
  const notes = changes.map((change): SarifFinding => {
    const message = `${whoIs(change)}, in ${change.cluster}, ${linesOf(change).join('; ')}`;
    return { ...top, severity: 'note', code: 'access-changed', message };
  });
  return [...errors, ...notes].map(asPlainText);
}

function whoIs({ kind, name, subjectCluster }: HolderChange): string {
  return `${kind} ${name}${subjectCluster ? ` of ${subjectCluster}` : ''}`;
}

function linesOf({ gained, lost }: HolderChange): string[] {
  return [...gained.map((it) => `gains ${it}`), ...lost.map((it) => `loses ${it}`)];
}
