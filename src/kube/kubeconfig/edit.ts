// A kubeconfig may hold the only copy of a key. So an edit is read back before it is saved, replaces
// the file whole or not at all, and starts again if someone else wrote in the meantime.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { withFileLock } from '../../config/lock.js';
import { readTextIfPresent } from '../../config/read.js';
import { cannotWrite, writeAtomic } from '../../config/write.js';
import { parseYaml } from '../../config/yaml/data.js';
import { IamKubeError } from '../../core/error.js';
import { rewriteYaml, toJson } from './edit-yaml.js';
import { firstDocument, type Kubeconfig, type KubeconfigFile, parseKubeconfig } from './schema.js';

/** Some 4,000 EKS clusters. An edit takes about twenty times the file's size in memory. */
const MAX_BYTES = 8 * 1024 * 1024;
/** kubectl holds FILE.lock while it changes FILE. Taking the same lock keeps it out too. */
const LOCK = { noun: 'kubeconfig', code: 'kubeconfig-locked', folderMode: 0o700 } as const;

export interface Edited<T> {
  /** What `change` returned. */
  result: T;
  /** The whole file after the change. */
  text: string;
  /** Whether the file was missing or blank. */
  wasEmpty: boolean;
  before: Kubeconfig;
  after: Kubeconfig;
}

/** One file, with nothing merged in. A missing file is empty. */
export function readKubeconfig(path: string): KubeconfigFile {
  return parseKubeconfig(read(path) ?? '', path);
}

/**
 * Saves what `change` does to the data. It may be called again, with newer data. With `hasSecret`,
 * the file becomes private to its owner, as a new one always is.
 */
export async function editKubeconfig<T>(
  path: string,
  change: (data: Kubeconfig) => T,
  { dryRun, hasSecret }: { dryRun?: boolean; hasSecret?: boolean } = {},
): Promise<Edited<T>> {
  for (;;) {
    const before = read(path);
    const edited = applyChange(before ?? '', path, change);
    if (dryRun || edited.text === (before ?? '')) return edited;
    if (Buffer.byteLength(edited.text) > MAX_BYTES) {
      const message = `${path}: would grow past ${MAX_BYTES / 1024 / 1024} MiB; put the new entries in a file of their own with --kubeconfig`;
      throw new IamKubeError('file-too-large', message);
    }
    const mode = hasSecret || before === undefined ? 0o600 : undefined;
    checkWritable(path);
    const isSaved = await withFileLock(path, LOCK, () => {
      if (read(path) !== before) return false;
      writeAtomic(path, edited.text, { mode });
      return true;
    });
    if (isSaved) return edited;
  }
}

export function applyChange<T>(
  text: string,
  path: string,
  change: (data: Kubeconfig) => T,
): Edited<T> {
  const before = parseKubeconfig(text, path).config;
  const after = structuredClone(before);
  const edited = { result: change(after), text, wasEmpty: !text.trim(), before, after };
  if (isDeepStrictEqual(after, before)) return edited;
  let cause: unknown;
  try {
    const first = firstDocument(text);
    const printed = isJson(text)
      ? `${toJson(after)}\n`
      : rewriteYaml(first, before, after) + text.slice(first.length);
    if (isDeepStrictEqual(parseKubeconfig(printed, path).config, after))
      return { ...edited, text: printed };
  } catch (error) {
    cause = error;
  }
  const fix = '`kubectl config view --raw` prints a copy that can';
  throw new IamKubeError('file-invalid', `${path}: its YAML cannot be edited safely; ${fix}`, {
    cause,
  });
}

function read(path: string): string | undefined {
  return readTextIfPresent(path, MAX_BYTES);
}

/** Whatever reads a JSON kubeconfig may not take YAML. JSON cannot keep a repeated key, though. */
function isJson(text: string): boolean {
  try {
    return JSON.parse(text) !== null && !!parseYaml(text, '');
  } catch {
    return false;
  }
}

/** Renaming would replace even a file that is read-only, or a device. */
function checkWritable(path: string): void {
  if (!existsSync(path)) return;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('is not an ordinary file');
    if ((stats.mode & 0o222) === 0) throw new Error('is read-only');
    accessSync(path, constants.W_OK);
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}
