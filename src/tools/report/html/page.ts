// Trust: nothing in the report. All of it goes through `html`, and should that ever fail, the page's
// content security policy lets only our own scripts and style run, and allows no request at all.
import { createHash } from 'node:crypto';
import type { AccessReport } from '../model.js';
import { html, Markup } from './markup.js';
import { EARLY_SCRIPT, SCRIPT } from './script.js';
import { type PageSection, sectionsOf } from './sections.js';
import { STYLE } from './style.js';

const NAMED_CLUSTERS = 5;

export function formatPage(report: AccessReport, version: string): string {
  const { clusters, takenAt } = report;
  const names = clusters.map(({ name }) => name);
  const where = names.length > NAMED_CLUSTERS ? `${names.length} clusters` : names.join(', ');
  const sections = sectionsOf(report);
  const policy = `default-src 'none'; script-src ${hashOf(EARLY_SCRIPT)} ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; base-uri 'none'; form-action 'none'`;
  const when = `${new Date(takenAt).toISOString().slice(0, 16).replace('T', ' at ')} UTC`;
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Access report: ${where}</title>
      <style>${new Markup(STYLE)}</style>
      <script>${new Markup(EARLY_SCRIPT)}</script>
    </head>
    <body>
      <header><div class="wide">
        <h1>Access report</h1>
        <p>${where} · read on <time datetime="${takenAt}">${when}</time></p>
        ${figures(report)}
      </div></header>
      <div class="bar"><div class="wide">
        <nav aria-label="Sections">
          ${sections.map((it) => html`<a href="#${it.id}">${it.title} ${badge(it)}</a>`)}
        </nav>
        ${searchForm(names)}
      </div></div>
      <main class="wide">${incompleteWarning(report)}${sections.map(section)}</main>
      <footer class="wide">Made by iamkube ${version}. A path is possible and not proved: admission
        control may block a step. IAM policies are not evaluated, so this page does not say who in AWS
        may change a cluster's access.</footer>
      <script>${new Markup(SCRIPT)}</script>
    </body>
    </html>
  `.source;
}

function figures({ findings, principals, workloadRoles, unknown }: AccessReport): Markup {
  const chosen = principals.filter(({ isBuiltIn }) => !isBuiltIn);
  const withLevel = (level: string): number =>
    chosen.filter(({ access }) => access.some((it) => it.level === level)).length;
  const grave = findings.filter(({ severity }) => severity === 'critical' || severity === 'high');
  const figure = (count: number, label: string, isAlarming = false): Markup =>
    html`<li${isAlarming && count > 0 && html` class="alarm"`}><b>${format(count)}</b> ${label}</li>`;
  return html`<ul class="figures">
    ${figure(grave.length, 'critical or high findings', true)}
    ${figure(withLevel('admin'), 'admins, besides built-in')}
    ${figure(withLevel('path-to-admin'), 'with a path to admin', true)}
    ${figure(new Set(workloadRoles.map(({ roleArn }) => roleArn)).size, 'AWS roles open to pods')}
    ${figure(unknown.length, 'unknown')}</ul>`;
}

function searchForm(clusters: readonly string[]): Markup {
  const options = clusters.map((name, at) => html`<option value="${at}">${name}</option>`);
  const choice = html`<select id="cluster" aria-label="Cluster">
    <option value="">All clusters</option>${options}</select>`;
  return html`<search><span id="status" role="status"></span>
    <input id="search" type="search" aria-label="Search" aria-keyshortcuts="/"
      placeholder="Search (press /)" autocomplete="off" spellcheck="false">
    ${clusters.length > 1 && choice}</search>`;
}

function incompleteWarning({ clusters }: AccessReport): Markup | undefined {
  const names = clusters.filter(({ isComplete }) => !isComplete).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return html`<p class="warning"><b>This report is incomplete.</b> Parts of ${names.join(', ')}
    could not be read, so there may be more admins and findings. See the section Unknown.</p>`;
}

function section(it: PageSection): Markup {
  const empty = html`<p class="empty">None in what was read.</p>`;
  return html`<section id="${it.id}" data-list aria-labelledby="${it.id}-title">
    <h2 id="${it.id}-title">${it.title} ${badge(it)}</h2>
    <p class="soft">${it.about}</p>
    <div class="card">${it.count > 0 ? it.body : empty}<p class="no-match" hidden>No match.</p></div>
    <button class="more" type="button" hidden></button></section>`;
}

function badge({ id, count }: PageSection): Markup {
  return html`<span class="count" data-count="${id}">${format(count)}</span>`;
}

function format(count: number): string {
  return count.toLocaleString('en-US');
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}
