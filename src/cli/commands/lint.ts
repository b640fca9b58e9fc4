import { normalize } from 'node:path';
import type { Command } from 'commander';
import { codeOf, IamKubeError, messageOf } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import type { MappingFile } from '../../mapping/formats/any-file.js';
import type { DynamicFileRules } from '../../mapping/formats/dynamic-file.js';
import { describePlace, type Mappings } from '../../mapping/model.js';
import type { LintFinding } from '../../tools/lint/finding.js';
import { filesUnder, isFolder } from '../../tools/lint/folder.js';
import { type LintOptions, lint } from '../../tools/lint/lint.js';
import { type LintInput, readLintFile } from '../../tools/lint/read-file.js';
import { addClusterFlags, type ClusterFlags } from '../audit/cluster.js';
import { lenientFlag } from '../audit/lenient-flag.js';
import type { LintReport } from '../audit/lint-cluster.js';
import { reportFailure } from '../failure.js';
import { addExamples, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { asJson, counted, terminalOf } from '../terminal.js';
import { VERSION } from '../version.js';

interface Flags extends ClusterFlags, LintOptions, DynamicFileRules {
  output: string;
  strict?: boolean;
}

export function define(command: Command, io: Io): void {
  command
    .argument(
      '[file...]',
      'mapping files, eksctl files, revocation lists or folders, or - for stdin (default: the live cluster)',
    )
    .addOption(outputFlag('text', 'json', 'sarif'))
    .option('--strict', 'exit 1 on warnings too')
    .option('--sso-role-match', 'the server has the SSORoleMatch feature gate on')
    .addOption(lenientFlag())
    .option('--user-id-strict', 'the server has dynamicfileUserIDStrict on');
  addExamples(
    addClusterFlags(command),
    'iamkube lint aws-auth.yaml',
    'iamkube lint clusters/',
    'iamkube lint --context prod',
    'helm template ./chart | iamkube lint - -o sarif',
  ).action(async (files: string[], flags: Flags) => {
    const report = await (files.length > 0 ? lintFiles(files, flags, io) : lintLive(flags, io));
    const { findings, unknown } = report;
    if (findings.some(({ severity }) => flags.strict || severity === 'error')) io.setExitCode(1);

    if (flags.output === 'text') return printText(report, io);
    const { toSarif } = await import('../../tools/lint/sarif.js');
    const json =
      flags.output === 'sarif'
        ? toSarif(findings.map(withFixInMessage), VERSION)
        : { findings, unknown };
    io.out(asJson(json));
  });
}

/** The AWS SDK is loaded only here, so that work on files starts quickly. */
async function lintLive(flags: Flags, io: Io): Promise<LintReport> {
  const { lintCluster } = await import('../audit/lint-cluster.js');
  return lintCluster(flags, io);
}

async function lintFiles(paths: readonly string[], flags: Flags, io: Io): Promise<LintReport> {
  const inputs = await readFiles(paths, flags, io);
  const sources = await Promise.all(inputs.flatMap((it) => it.sources).map(withSettingsChecked));
  const lists = inputs.flatMap((it) => it.lists);
  const accessEntries = inputs.reduce((sum, it) => sum + it.accessEntries, 0);
  const findings = lint(sources, flags).concat(lists.flatMap((it) => it.findings));
  return { sources, lists, accessEntries, findings };
}

function withFixInMessage(finding: LintFinding): LintFinding {
  return finding.fix ? { ...finding, message: `${finding.message}\nFix: ${finding.fix}` } : finding;
}

/** The server's code is loaded only for a server config. */
async function withSettingsChecked(source: MappingFile): Promise<Mappings> {
  if (!source.settings) return source;
  const { checkSettings } = await import('../audit/config-settings.js');
  return { ...source, findings: source.findings.concat(checkSettings(source, source.settings)) };
}

/** A file that cannot be read fails the run, but does not hide the findings in the others. */
async function readFiles(paths: readonly string[], flags: Flags, io: Io): Promise<LintInput[]> {
  const inputs: LintInput[] = [];
  const unrelated: unknown[] = [];
  const seen = new Set<string>();
  for (const path of new Set(paths)) {
    const found = isFolder(path)
      ? filesUnder(path, (error) => reportFailure(error, io))
      : undefined;
    let skipped = 0;
    for (const file of found ?? [path]) {
      if (seen.has(normalize(file))) continue;
      seen.add(normalize(file));
      try {
        inputs.push(await readLintFile(file, flags, found !== undefined));
      } catch (error) {
        if (codeOf(error) !== 'mapping-none-found') reportFailure(error, io);
        else if (found) skipped++;
        else unrelated.push(error);
      }
    }
    if (skipped === found?.length) {
      unrelated.push(new IamKubeError('mapping-none-found', `${path}: holds no file to lint`));
    }
  }
  // `lint manifests/*.yaml` also names files that have nothing to do with mappings.
  for (const error of unrelated) {
    if (inputs.length === 0) reportFailure(error, io);
    else io.err(`Skipped ${printable(messageOf(error))}\n`);
  }
  return inputs;
}

function printText({ findings, sources, lists, accessEntries, unknown }: LintReport, io: Io): void {
  if (!unknown && sources.length + lists.length === 0) return;
  const { paint, table } = terminalOf(io);
  const rows = findings.map((finding) => [
    paint('bold', `${printable(describePlace(finding))}:`),
    paint(finding.severity === 'error' ? 'red' : 'yellow', finding.severity),
    paint('dim', finding.code),
    printable(finding.message),
  ]);
  // A fix stands on a line of its own, so that it can be copied whole.
  const lines = table(rows).split('\n');
  const fixOf = ({ fix }: LintFinding): string => (fix ? `    fix: ${printable(fix)}\n` : '');
  io.out(findings.map((finding, index) => `${lines[index]}\n${fixOf(finding)}`).join(''));
  for (const line of unknown ?? []) io.err(`${printable(line)}\n`);

  const dead = findings.filter(({ code }) => code === 'mapping-entry-dead').length;
  const counts = [...sources.map((it) => it.entries.length), ...lists.map((it) => it.entries)];
  const entries = counts.reduce((sum, count) => sum + count, accessEntries - dead);
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const tally = `${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')}`;
  io.err(`${counted(entries, 'usable entry', 'usable entries')}, ${tally}\n`);
}
