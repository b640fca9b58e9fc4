import { setTimeout as sleep } from 'node:timers/promises';
import type { SourceState } from '../../config/follower.js';
import type { KubeClient } from '../../kube/client.js';
import type { IndexOptions } from '../lookup.js';
import type { BackendMode } from '../model.js';
import { type BackendContext, NO_ENTRIES, RunningBackend } from './backend.js';
import { followConfigMap } from './config-map.js';
import { followCrd } from './crd.js';
import { type DynamicFileOptions, followDynamicFile } from './dynamic-file.js';
import { logAccessChanges } from './log.js';
import { followModeFile } from './mode-file.js';
import { type ConfigFile, followMountedFile, type OnConfigEdit } from './mounted-file.js';

/** How long a change of modes waits for a new backend, before it goes ahead without it. */
const SWITCH_WAIT_MS = 1000;

export interface BackendSettings extends IndexOptions, Pick<BackendContext, 'reservedPrefixes'> {
  /** In the order that they are asked. */
  modes: readonly BackendMode[];
  configFile: ConfigFile;
  dynamicFile?: DynamicFileOptions;
  /** A file that, while it exists, replaces `modes`. */
  modeFile?: string;
}

interface BackendOptions extends BackendSettings, BackendContext {
  /** Called only when a backend needs the API server. */
  cluster(): KubeClient;
  onConfigEdit?: OnConfigEdit;
}

/** The backends in use, in order. */
export class Backends {
  /** Replaced whole when the modes change, so read it afresh. */
  current: readonly RunningBackend[] = [];
  readonly #options: BackendOptions;
  readonly #running = new Map<BackendMode, RunningBackend>();
  #modeFile: SourceState | undefined;
  /** The latest choice of backends, which `current` may still be waiting for. */
  #wanted: readonly RunningBackend[] = [];

  /** Reads the files. It never waits for the API server, which may be waiting for this server. */
  constructor(options: BackendOptions) {
    this.#options = options;
    const { modes, modeFile } = options;
    try {
      if (modeFile) {
        // Edits to reserved prefixes and scrubbed accounts apply even while this backend is not in use.
        this.#start(['MountedFile']);
        const [start, use] = [this.#start.bind(this), this.#use.bind(this)];
        this.#modeFile = followModeFile(modeFile, { ...options, start, use });
      } else this.#use(modes);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    if (this.#modeFile) this.#options.sources.stop(this.#modeFile);
    this.#stopAllBut([]);
  }

  /** Backends that stay keep their entries, and new ones get a moment to load before they are asked. */
  #use(modes: readonly BackendMode[], switchedOff: readonly BackendMode[] = []): void {
    const next = this.#start(modes);
    this.#wanted = next;
    const swap = (): void => {
      if (this.#wanted !== next) return;
      const before = new Map(this.current.map((backend) => [backend, backend.index]));
      this.current = next;
      for (const backend of next) backend.isSwitchedOff = switchedOff.includes(backend.mode);
      const backends = modes.filter((mode) => !switchedOff.includes(mode));
      this.#options.logger.info('backends in use', { backends });
      for (const it of before.size > 0 ? new Set([...before.keys(), ...next]) : []) {
        const after = next.includes(it) ? it.index : undefined;
        logAccessChanges(this.#options, it.mode, before.get(it) ?? NO_ENTRIES, after ?? NO_ENTRIES);
      }
      this.#stopAllBut([...modes, 'MountedFile']);
    };
    if (this.current.length === 0) swap();
    else {
      const timeout = sleep(SWITCH_WAIT_MS, undefined, { ref: false });
      void Promise.race([Promise.all(next.map(({ tried }) => tried)), timeout]).then(swap);
    }
  }

  #start(modes: readonly BackendMode[]): RunningBackend[] {
    return modes.map((mode) => this.#running.get(mode) ?? this.#follow(mode));
  }

  #follow(mode: BackendMode): RunningBackend {
    const { configFile, onConfigEdit, dynamicFile, cluster } = this.#options;
    const backend = new RunningBackend(mode, this.#options);
    const follow: Record<BackendMode, () => void> = {
      MountedFile: () => followMountedFile(backend, configFile, onConfigEdit),
      EKSConfigMap: () => followConfigMap(backend, cluster()),
      CRD: () => followCrd(backend, cluster()),
      DynamicFile: () => followDynamicFile(backend, dynamicFile),
    };
    follow[mode]();
    this.#running.set(mode, backend);
    return backend;
  }

  #stopAllBut(modes: readonly BackendMode[]): void {
    for (const [mode, backend] of this.#running) {
      if (modes.includes(mode)) continue;
      backend.close();
      this.#running.delete(mode);
    }
  }
}
