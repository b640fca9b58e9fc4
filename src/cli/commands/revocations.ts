import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { FaultLine } from '../../authn/revocation/lines.js';
import { readBytes } from '../../config/read.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import { certificateFromDer } from '../../pki/pem.js';
import { wordsFor } from '../../tools/revocations/credential.js';
import {
  lineOf,
  type NewEntry,
  newEntry,
  notStoppedBy,
  withoutTokens,
} from '../../tools/revocations/entry.js';
import { readList, withEntry, withoutEntry } from '../../tools/revocations/list.js';
import { fileStore, type ListStore } from '../../tools/revocations/store.js';
import { withCluster } from '../audit/cluster.js';
import { readCredential } from '../credential-input.js';
import { usageError } from '../failure.js';
import { addExamples, type ContextFlags, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { addRevocationFlags, type RevocationFlags } from '../revocation-flags.js';
import { asJson, counted, terminalOf } from '../terminal.js';

interface Flags extends RevocationFlags, ContextFlags {
  comment?: string;
  create?: boolean;
  approve?: boolean;
  output?: string;
}

const KIND = 'certificate, jwt-id, subject, user, aws-access-key, aws-arn, or token for a file';
const VALUES = 'as in the list, such as NAME [before TIME|now]; or a file, or - for stdin';
const FILE_KINDS = ['token', 'certificate', 'jwt-id', 'subject', 'aws-access-key'];
const MAX_FAULTS_SHOWN = 10;

export function define(command: Command, io: Io): void {
  const subcommand = (name: string, summary: string): Command =>
    addRevocationFlags(command.command(name).description(summary))
      .option('--kubeconfig <file>', 'kubeconfig of the cluster (default: as kubectl)')
      .option('--context <name>', 'context in the kubeconfig (default: the current one)');
  const editor = (name: string, summary: string, edit: typeof add): Command =>
    subcommand(name, summary)
      .argument('<kind>', KIND)
      .argument('<value...>', VALUES)
      .action(async (kind: string, values: string[], flags: Flags) => {
        const entry = newEntry(await wordsFrom(kind.toLowerCase(), values, io), flags.comment);
        await withStore(flags, io, (store) => edit(store, entry, flags, io));
      });

  addExamples(
    editor('add', 'Revoke a credential at once', add)
      .option('--comment <text>', 'why, for the list')
      .option('--create', 'start the list if it is missing or empty'),
    'iamkube revocations add user mallory --revocation-file revocations.txt --create',
    'iamkube revocations add certificate ada.crt --revocation-configmap iamkube/revocations',
    'iamkube revocations add token leaked.txt --revocation-configmap iamkube/revocations',
  );
  addExamples(
    editor('remove', 'Lift a revocation', remove).option(
      '--approve',
      'change a ConfigMap; without it, only show the plan',
    ),
    'iamkube revocations remove user mallory --revocation-configmap iamkube/revocations --approve',
  );
  addExamples(
    subcommand('list', 'Print the entries of a list'),
    'iamkube revocations list --revocation-configmap iamkube/revocations -o json',
  )
    .addOption(outputFlag('text', 'json'))
    .action((flags: Flags) => withStore(flags, io, (store) => list(store, flags, io)));
}

function withStore(flags: Flags, io: Io, use: (store: ListStore) => Promise<void>): Promise<void> {
  const { revocationFile: file, revocationConfigmap: configMap } = flags;
  if (file && !configMap) return use(fileStore(file));
  if (configMap && !file) {
    // It brings the cluster's client, which takes longer to load than a usual file takes to edit.
    return withCluster(flags, io, async (client) => {
      const { configMapStore } = await import('../../tools/revocations/config-map-store.js');
      return use(configMapStore(client, configMap));
    });
  }
  throw usageError('give either --revocation-file or --revocation-configmap');
}

/** A single value that names a file stands for the credential in it. */
async function wordsFrom(kind: string, values: readonly string[], io: Io): Promise<string[]> {
  const [path = ''] = values;
  // A mistyped path must not pass for an ID.
  const isFile =
    kind === 'token' || /^(-$|\.{0,2}\/)|\.(crt|pem|txt|jwt|json)$/.test(path) || existsSync(path);
  if (values.length === 1 && FILE_KINDS.includes(kind) && isFile) {
    const credential = derCertificateIn(path) ?? (await readCredential(path, io));
    return wordsFor(kind, credential, path === '-' ? 'stdin' : path);
  }
  const isNow = values.length > 2 && values.slice(-2).join(' ').toLowerCase() === 'before now';
  return [kind, ...(isNow ? values.with(-1, new Date().toISOString()) : values)];
}

/** In PEM, if the file has the name of a certificate and is in DER. */
function derCertificateIn(path: string): string | undefined {
  try {
    const isNamedSo = /\.(der|cer|crt)$/i.test(path);
    return isNamedSo ? certificateFromDer(readBytes(path)).toString() : undefined;
  } catch {
    return undefined;
  }
}

async function add(store: ListStore, entry: NewEntry, flags: Flags, io: Io): Promise<void> {
  const edit = store.edit((file) => {
    const result = withEntry(file, entry, entry.line);
    // While a list is lost, servers keep its entries or serve nobody. A new one would end both.
    if (result.isNew && !flags.create) throw missingList(store);
    return result;
  });
  const { matches, faults, isNew } = await terminalOf(io).progress('Revoking', edit);
  const [known] = matches;
  const name = printable(store.name);
  if (known) io.out(`Already in ${name}, at line ${known.line}: ${lineOf(known.words)}\n`);
  else io.out(`Added to ${name}: ${entry.line}\n`);
  if (isNew) io.err('This list is new. Check that the servers name it.\n');
  warnIfBroken(store, faults, io);
  io.err(
    `This does not stop:\n${notStoppedBy(entry)
      .map((it) => `- ${it}.\n`)
      .join('')}`,
  );
}

function missingList({ name }: ListStore): IamKubeError {
  const fix =
    'Check its name. If it was lost, restore it, as a new list lifts every earlier revocation. To start one, pass --create';
  const message = `${name} is missing or empty, so nothing was revoked. ${fix}`;
  return new IamKubeError('revocations-missing', message);
}

async function remove(store: ListStore, entry: NewEntry, flags: Flags, io: Io): Promise<void> {
  const isPlan = flags.revocationConfigmap && !flags.approve;
  const planned = withoutEntry(await store.read(), entry);
  const edit = isPlan ? planned : await store.edit((file) => withoutEntry(file, entry));
  const { matches, others = [], faults } = edit;
  for (const { words } of others) io.err(`Still listed: ${lineOf(words)}\n`);
  if (matches.length === 0) {
    throw new IamKubeError('revocation-not-listed', `${store.name} has no entry: ${entry.line}`);
  }
  const done = `${isPlan ? 'Would remove' : 'Removed'} from ${printable(store.name)}`;
  for (const { words } of matches) io.out(`${done}: ${lineOf(words)}\n`);
  warnIfBroken(store, faults, io);
  if (isPlan) io.err('Nothing was changed. Run again with --approve.\n');
}

async function list(store: ListStore, { output }: Flags, io: Io): Promise<void> {
  const { entries, faults } = readList(await store.read());
  if (faults.length > 0) io.setExitCode(1);
  warnIfBroken(store, faults, io);
  if (output === 'text') {
    io.out(entries.map(({ text }) => `${printable(withoutTokens(text.trim()))}\n`).join(''));
    return io.err(`${counted(entries.length, 'entry', 'entries')}\n`);
  }
  const report = {
    entries: entries.map(({ line, text, words: [kind = '', ...rest], cutoffMs }) => {
      const before = new Date(cutoffMs).toJSON() ?? undefined;
      const values = before ? rest.slice(0, -2) : rest;
      const hasToken = withoutTokens(text) !== text;
      return { line, kind: kind.toLowerCase(), values: hasToken ? ['[token]'] : values, before };
    }),
    faults: faults.map(({ line, fault }) => ({ line, fault })),
  };
  io.out(asJson(report));
}

function warnIfBroken({ name }: ListStore, faults: readonly FaultLine[], io: Io): void {
  for (const { line, fault } of faults.slice(0, MAX_FAULTS_SHOWN)) {
    io.err(`${printable(name)}:${line}: ${fault}\n`);
  }
  if (faults.length === 0) return;
  io.err(
    'The list is broken. A running server applies every good line and lifts nothing; one that restarts serves nobody until it is mended.\n',
  );
}
