import type { Command } from 'commander';
import { isSnapshot } from '../../access/snapshot/read.js';
import { MAX_SNAPSHOT_BYTES } from '../../access/snapshot/schema.js';
import { decodeText } from '../../config/read.js';
import { printable } from '../../core/quote.js';
import { mappingsIn, readInput } from '../../mapping/formats/read-file.js';
import { describeFinding, type Mappings } from '../../mapping/model.js';
import { diffAccess } from '../../tools/diff/diff.js';
import { lint } from '../../tools/lint/lint.js';
import { toSarif } from '../../tools/lint/sarif.js';
import type { DiffFlags } from '../access/snapshot-diff.js';
import { addClusterFlags, readCluster } from '../audit/cluster.js';
import { findingsOf } from '../audit/diff-findings.js';
import { lenientFlag } from '../audit/lenient-flag.js';
import { formatDiff } from '../audit/print-diff.js';
import { addExamples, list, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { asJson, terminalOf } from '../terminal.js';
import { VERSION } from '../version.js';

export function define(command: Command, io: Io): void {
  command
    .usage('[options] [old] <new>')
    .argument('<old>', 'mapping file or snapshot, or - for stdin (left out: the live cluster)')
    .argument('[new]', 'mapping file that would replace it, or a later snapshot')
    .addOption(outputFlag('text', 'json', 'sarif'))
    .option('--admin-group <names>', 'groups that make an admin, beside system:masters', list)
    .option('--allow-admin-change', 'exit 0 even if a caller gains or loses admin')
    .addOption(lenientFlag())
    .option('--user-id-strict', 'the server has dynamicfileUserIDStrict on');
  addExamples(
    addClusterFlags(command),
    'iamkube diff old.yaml new.yaml',
    'iamkube diff aws-auth.yaml --context prod',
    'git show main:aws-auth.yaml | iamkube diff - aws-auth.yaml -o sarif',
    'iamkube diff last-week.json today.json',
  ).action(async (first: string, second: string | undefined, flags: DiffFlags) => {
    // Each is read once, since it may be a pipe.
    const newFile = readInput(second ?? first, MAX_SNAPSHOT_BYTES);
    const oldFile = second ? readInput(first, MAX_SNAPSHOT_BYTES) : undefined;
    if ([oldFile, newFile].some((file) => file && isSnapshot(decodeText(file.bytes)))) {
      const { runSnapshotDiff } = await import('../access/snapshot-diff.js');
      return runSnapshotDiff(oldFile ?? newFile, oldFile && newFile, flags, io);
    }

    const next = mappingsIn(newFile, flags);
    const replaced = ({ mode }: Mappings): boolean => next.some((source) => source.mode === mode);
    const isLive = next.some(({ mode }) => mode === 'EKSConfigMap' || mode === 'CRD');
    const live = oldFile ? undefined : await readCluster(flags, io);
    const old = oldFile
      ? mappingsIn(oldFile, flags)
      : (live?.sources ?? []).filter((source) => !isLive || replaced(source));

    // An entry that cannot be read, or never matches, counts as absent, so the reason is printed.
    for (const finding of [...lint(old, flags), ...lint(next, flags)]) {
      if (finding.severity === 'error') io.err(`${printable(describeFinding(finding))}\n`);
    }
    const { adminGroup: adminGroups, allowAdminChange, lenientMappings } = flags;
    const options = { adminGroups, allowAdminChange, lenientMappings, eks: live?.eks };
    const diff = diffAccess(old, next, options);
    if (diff.hazards.length > 0) io.setExitCode(1);
    if (flags.output === 'text') return io.out(formatDiff(diff, terminalOf(io)));
    const report =
      flags.output === 'sarif' ? toSarif(findingsOf(diff, next, second ?? first), VERSION) : diff;
    io.out(asJson(report));
  });
}
