// `access report`.
import type { AccessPicture } from '../../access/model/picture.js';
import { formatCsv } from '../../tools/report/csv.js';
import { formatPage } from '../../tools/report/html/page.js';
import { type AccessReport, SEVERITIES, type Severity } from '../../tools/report/model.js';
import { buildReport } from '../../tools/report/report.js';
import { reportSarif } from '../../tools/report/sarif.js';
import type { Io } from '../io.js';
import { asJson, counted, type Style } from '../terminal.js';
import { VERSION } from '../version.js';
import { deliver } from './deliver.js';
import type { SourceFlags } from './flags.js';
import { loadSnapshot } from './pictures.js';
import { AnswerPrinter, failIfIncomplete } from './print-reach.js';

interface ReportFlags extends SourceFlags {
  output: 'text' | 'json' | 'sarif' | 'csv' | 'html';
  file?: string;
  failOn?: Severity;
}

const STYLES: Readonly<Record<Severity, Style | undefined>> = {
  critical: 'red',
  high: 'red',
  medium: 'yellow',
  low: undefined,
};

export async function runReport(flags: ReportFlags, io: Io): Promise<void> {
  const { output, file, failOn } = flags;
  const snapshot = await loadSnapshot(flags, io);
  const report = buildReport(snapshot, flags);
  const out = (text: string): void => deliver(text, file, io);
  if (output === 'json') out(asJson(report));
  else if (output === 'sarif') out(asJson(reportSarif(report, VERSION)));
  else if (output === 'csv') out(formatCsv(report));
  else if (output === 'html') out(formatPage(report, VERSION));
  else {
    const env = file ? { ...io.env, NO_COLOR: '1' } : io.env;
    printText(report, snapshot.clusters, { ...io, env, out });
  }

  const failing = failOn ? SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1) : [];
  if (report.findings.some(({ severity }) => failing.includes(severity))) io.setExitCode(1);
  failIfIncomplete(snapshot.clusters);
}

function printText(report: AccessReport, pictures: readonly AccessPicture[], io: Io): void {
  const { clusters, takenAt, admins, findings, workloadRoles, unknown } = report;
  const printer = new AnswerPrinter(io, pictures);
  const heading = (title: string, { length }: readonly unknown[]): void =>
    printer.heading(length > 0 ? `${title} (${length})` : `${title}: none found in what was read`);
  printer.line(
    `Access to ${clusters.map(({ name }) => name).join(', ')}, read at ${takenAt}`,
    'bold',
  );

  heading('Admins', admins);
  for (const admin of admins) printer.row(admin);

  heading('Findings', findings);
  for (const { severity, code, cluster, message, path, fix } of findings) {
    printer.line(`  ${printer.where(cluster)}${severity} ${code} ${message}`, STYLES[severity]);
    for (const step of path.flatMap(({ via }) => via)) printer.line(`    → ${step}`);
    if (fix) printer.line(`    fix: ${fix}`);
  }

  heading('Workload roles', workloadRoles);
  for (const { cluster, serviceAccount, via, pods, unknown: isUnknown } of workloadRoles) {
    const running = pods === undefined ? '' : ` (${counted(pods, 'pod')})`;
    printer.line(`  ${printer.where(cluster)}${serviceAccount}${running}`, 'cyan');
    printer.line(`    → ${isUnknown ? 'perhaps ' : ''}${via}`);
  }

  printer.section('Unknown', unknown, 'yellow');
  printer.print();
}
