// The page's lists. Each row is in the page from the start, so it reads without its script too.

import type { Reach } from '../../../access/review/answer.js';
import { codeHelp } from '../../../core/codes.js';
import { abridged } from '../../../core/quote.js';
import type { AccessReport, ClusterAccess, Level, PathStop, ReportFinding } from '../model.js';
import { type Content, html, type Markup } from './markup.js';
import { PAGE_ROWS } from './script.js';

export interface PageSection {
  readonly id: string;
  readonly title: string;
  readonly count: number;
  readonly about: string;
  readonly body: Markup;
}

const KIND_WORDS: Readonly<Record<PathStop['kind'] | Reach['kind'], string>> = {
  AWSRole: 'AWS role',
  AWSUser: 'AWS user',
  AWSAccount: 'AWS account',
  User: 'User',
  Group: 'Group',
  ServiceAccount: 'ServiceAccount',
  Cluster: 'Cluster',
  Source: 'Source',
  Unread: 'Not read',
  Outside: 'Not followed',
};
const LEVEL_WORDS: Readonly<Record<Level, string>> = {
  admin: 'admin',
  'path-to-admin': 'path to admin',
  unknown: 'unknown',
  write: 'write',
  read: 'read',
  none: 'no rights',
};
const SHOWN_NAMESPACES = 2;

/** The attributes by which the script finds a row, and the clusters that it is about. */
type RowMarker = (at: number, ...clusters: (string | undefined)[]) => Markup;

export function sectionsOf(report: AccessReport): PageSection[] {
  const numbers = new Map(report.clusters.map(({ name }, at) => [name, at]));
  const row: RowMarker = (at, ...clusters) => {
    const within = clusters.flatMap((name) => numbers.get(name ?? '') ?? []).join(' ');
    return html`data-row="${within}"${at >= PAGE_ROWS && html` hidden`}`;
  };
  const { findings, admins, principals, workloadRoles, unknown } = report;
  return [
    {
      id: 'findings',
      title: 'Findings',
      count: findings.length,
      about: 'The worst come first. Open one to see its path.',
      body: html`${findings.map((it, at) => finding(it, row(at, it.cluster), at === 0))}`,
    },
    {
      id: 'admins',
      title: 'Admins',
      count: admins.length,
      about: 'They may do everything in a cluster, with no further step.',
      body: reachTable(admins, ['Admin', 'Cluster', 'By'], row),
    },
    {
      id: 'principals',
      title: 'Principals',
      count: principals.length,
      about: 'The most that each may do in each cluster. Open a cell to see why.',
      body: principalTable(report, row),
    },
    {
      id: 'roles',
      title: 'Workload roles',
      count: workloadRoles.length,
      about: 'The AWS roles that ServiceAccounts get, by trust policies and associations.',
      body: roleTable(report, row),
    },
    {
      id: 'unknown',
      title: 'Unknown',
      count: unknown.length,
      about: 'What could not be read or judged. It may hide more access.',
      body: reachTable(unknown, ['What', 'Cluster', 'Why'], row),
    },
  ];
}

function finding(it: ReportFinding, marker: Markup, isOpen: boolean): Markup {
  const { cause, fix } = codeHelp[it.code];
  return html`<details class="finding" ${marker}${isOpen && html` open`}>
    <summary><span class="tag ${it.severity}">${it.severity}</span>
      <span>${it.message}</span> <small>${it.cluster}</small></summary>
    <div><ol class="path" aria-label="Path">${it.path.map(stop)}</ol>
      <div class="advice"><code>${it.code}</code> <p>${withCode(cause)}</p>
        <p><b>Fix.</b> ${withCode(fix)}</p></div>
      ${it.fix && html`<pre>${it.fix}</pre>`}</div></details>`;
}

function stop({ kind, name, via }: PathStop, at: number): Markup {
  return html`<li>${at > 0 && list(via)}
    <span class="stop" data-kind="${kind}"><b>${KIND_WORDS[kind]}</b> <code>${name}</code></span></li>`;
}

function reachTable(reaches: readonly Reach[], titles: readonly string[], row: RowMarker): Markup {
  const rows = reaches.map((it, at) => {
    const also = (it.also ?? []).map((grant) => `also ${grant}`);
    return html`<tr ${row(at, it.cluster)}>${rowHeader(it)}
      <td>${it.cluster}</td> <td>${list([it.via.join(' → '), ...also])}</td></tr>`;
  });
  return table(titles, rows);
}

function principalTable({ clusters, principals }: AccessReport, row: RowMarker): Markup {
  const rows = principals.map((it, at) => {
    const cells = clusters.map(({ name, isComplete }) => {
      const access = it.access.find(({ cluster }) => cluster === name);
      if (access) return accessCell(access);
      return isComplete ? html`<td class="soft">–</td>` : html`<td>${levelTag('unknown')}</td>`;
    });
    const marker = row(at, ...it.access.map(({ cluster }) => cluster));
    return html`<tr ${marker}>${rowHeader(it)}${cells}</tr>`;
  });
  return table(['Principal', ...clusters.map(({ name }) => name)], rows);
}

function accessCell({ level, namespaces, signIn, grants, path }: ClusterAccess): Markup {
  const scope = namespaces?.length
    ? `in ${abridged(namespaces, SHOWN_NAMESPACES)}`
    : 'cluster-wide';
  const reasons = [signIn ?? [], grants, path ? `Path: ${path.join(' → ')}` : []].flat();
  return html`<td><details><summary>${levelTag(level)}
    ${(level === 'write' || level === 'read') && html`<small>${scope}</small>`}</summary>
    ${list(reasons)}</details></td>`;
}

function roleTable({ workloadRoles }: AccessReport, row: RowMarker): Markup {
  const rows = workloadRoles.map(
    (
      it,
      at,
    ) => html`<tr ${row(at, it.cluster)}><th scope="row"><code>${it.serviceAccount}</code></th>
      <td>${it.cluster}</td> <td><code>${it.roleArn}</code></td>
      <td><details><summary>${it.mechanism} ${it.unknown && levelTag('unknown')}</summary>
      ${list([it.via])}</details></td> <td>${it.pods ?? 'not counted'}</td></tr>`,
  );
  return table(['ServiceAccount', 'Cluster', 'AWS role', 'By', 'Pods'], rows);
}

function rowHeader(
  who: Pick<Reach, 'kind' | 'name' | 'subjectCluster'> & { isBuiltIn?: boolean },
): Markup {
  const { kind, name, subjectCluster, isBuiltIn } = who;
  const remarks = [subjectCluster && ` of ${subjectCluster}`, isBuiltIn && ', built in'];
  return html`<th scope="row"><code>${name}</code> <small>${KIND_WORDS[kind]}${remarks}</small></th>`;
}

function table(titles: readonly string[], rows: readonly Markup[]): Markup {
  const head = titles.map((title) => html`<th scope="col">${title}</th>`);
  return html`<table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>`;
}

function levelTag(level: Level): Markup {
  return html`<span class="tag ${level}">${LEVEL_WORDS[level]}</span>`;
}

function list(items: readonly string[]): Markup {
  return html`<ul>${items.map((item) => html`<li>${item} </li>`)}</ul>`;
}

/** The help of a reason code marks commands with backticks. */
function withCode(text: string): Content {
  return text.split('`').map((part, at) => (at % 2 === 1 ? html`<code>${part}</code>` : part));
}
