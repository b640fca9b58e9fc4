// Trust: `check` sees only credentials that a method has accepted, and believes their facts. It
// must run on every request, outside every cache, and its refusal must be final.
import type { Follower } from '../../config/follower.js';
import { type FileRules, Sources } from '../../config/sources.js';
import { IamKubeError } from '../../core/error.js';
import { type Logger, silentLogger } from '../../core/log.js';
import { type Authenticated, type Refusal, unavailable } from '../../core/verdict.js';
import type { KubeClient } from '../../kube/client.js';
import { Listeners } from '../listeners.js';
import { watchConfigMap } from './config-map.js';
import { crlFormat } from './crl-file.js';
import { limitsByMemory } from './limits.js';
import { listFormat } from './list.js';
import { type RevocationFormat, rulesOf } from './source-rules.js';
import { RevocationTable } from './table.js';

export interface RevocationOptions {
  /** A revocation list, as docs/guides/revocation.md describes it. */
  file?: string | undefined;
  /** A ConfigMap with such a list under the key `revocations`. Needs `cluster`. */
  configMap?: { namespace: string; name: string } | undefined;
  cluster?: KubeClient | undefined;
  /** CRLs in PEM or DER. Needs `clientCaFile`, against which they are verified. */
  crlFiles?: readonly string[] | undefined;
  clientCaFile?: string | undefined;
  logger?: Logger | undefined;
  /** The log names no ARN of these accounts, nor any key if there is one. Default: every account. */
  scrubbedAccounts?: ReadonlySet<string> | undefined;
  /** Follows the files, for a server that reports on all of its sources. Default: its own. */
  sources?: Sources | undefined;
}

export interface RevocationSource {
  readonly name: string;
  readonly entries: number;
  /** Why the latest version is not in force as a whole. */
  readonly fault: string | undefined;
  /** For a CRL file, when its first CRL expires. Infinite if none does. */
  readonly nextUpdateMs?: number | undefined;
}

export interface Revocations {
  /** Why an accepted credential may not be used after all, if it may not. */
  check(verdict: Authenticated): Refusal | undefined;
  /** Calls `listener` after each change, until the returned function is called. */
  onChange(listener: () => void): () => void;
  /** False while a source may hold entries that are not in force. `check` refuses all then. */
  readonly ready: boolean;
  readonly sources: readonly RevocationSource[];
  close(): void;
}

/** Follows revocation lists and CRLs. Rejects if a file is missing or broken at the start. */
export async function watchRevocations(options: RevocationOptions): Promise<Revocations> {
  const { file, configMap, cluster, crlFiles = [], clientCaFile, logger = silentLogger } = options;
  const { sources = new Sources(logger) } = options;
  const limits = limitsByMemory();
  const capacity = { free: limits.entries };
  const followed: Follower<never, RevocationFormat>[] = [];
  const listeners = new Listeners();
  let stopWatching: (() => void) | undefined;

  function close(): void {
    stopWatching?.();
    for (const follower of followed) sources.stop(follower);
  }

  function rules(format: RevocationFormat, maxBytes?: number): FileRules<RevocationFormat> {
    const onChange = (): void => listeners.notify(logger, 'revocation listener failed');
    return { ...rulesOf(format, { ...options, logger, maxBytes }), onChange };
  }

  try {
    if (file !== undefined) {
      const format = listFormat(new RevocationTable(file, capacity));
      followed.push(
        sources.followFiles('revocation-file', [file], rules(format, limits.listBytes)),
      );
    }
    for (const path of crlFiles) {
      if (!clientCaFile) throw new IamKubeError('usage', 'a CRL needs the client CA file');
      const format = crlFormat(new RevocationTable(path, capacity));
      const paths = [path, clientCaFile];
      followed.push(sources.followFiles('client-crl-file', paths, rules(format, limits.crlBytes)));
    }
    if (configMap) {
      if (!cluster) throw new IamKubeError('usage', 'a revocation ConfigMap needs a cluster');
      const name = `ConfigMap ${configMap.namespace}/${configMap.name}`;
      const format = listFormat(new RevocationTable(name, capacity));
      const follower = sources.follow(
        { kind: 'revocation-configmap', name },
        format,
        rules(format),
      );
      followed.push(follower);
      stopWatching = watchConfigMap(cluster, configMap, follower);
    }
  } catch (error) {
    close();
    throw error;
  }

  const formats = followed.map(({ current }) => current);
  return {
    check: (verdict) => checkAll(formats, verdict),
    onChange: (listener) => listeners.add(listener),
    get ready() {
      return formats.every(({ table }) => table.isComplete);
    },
    get sources() {
      return followed.map(({ current: { table, nextUpdateMs }, fault }) => {
        return { name: table.source, entries: table.size, fault, nextUpdateMs: nextUpdateMs?.() };
      });
    },
    close,
  };
}

/** A denial by any source comes before a doubt about another. */
function checkAll(
  formats: readonly RevocationFormat[],
  verdict: Authenticated,
): Refusal | undefined {
  const refusals = formats.flatMap(({ check }) => check(verdict) ?? []);
  const refusal = refusals.find(({ kind }) => kind === 'denied') ?? refusals[0];
  const source = formats.find(({ table }) => !table.isComplete)?.table.source;
  if (refusal || source === undefined) return refusal;
  return unavailable('revocations-unavailable', `the revocations in ${source} are not loaded`);
}
