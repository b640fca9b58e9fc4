// Trust: the mode file switches backends on, so it is a source of grants. While it is broken, it
// keeps only those of its last good backends that its text still names. A server that starts on a
// broken one uses the configured backends, as the Go server does, so that admins can still get in.
import { existsSync } from 'node:fs';
import type { SourceState } from '../../config/follower.js';
import type { BackendMode } from '../model.js';
import { type BackendContext, reportArrival } from './backend.js';
import { modesNamedIn, parseModeFile } from './modes.js';

const MAX_MODE_FILE_BYTES = 64 * 1024;

type Modes = readonly BackendMode[];

interface ModeFileOptions extends BackendContext {
  /** The configured backends, which are in use while there is no such file. */
  modes: Modes;
  /** Throws if a backend cannot be started, which makes the file a broken one. */
  start(modes: Modes): void;
  use(modes: Modes, switchedOff: Modes): void;
}

export function followModeFile(path: string, options: ModeFileOptions): SourceState {
  const { modes: configured, sources, observer } = options;
  let isEdit = false;
  let switchedOff: Modes = [];
  // Null stands for a file that has had no good version since it was made.
  const follower = sources.followText<Modes | null>('ModeFile', path, {
    initial: null,
    maxBytes: MAX_MODE_FILE_BYTES,
    mayBeMissing: true,
    parse(text) {
      if (text === '' && !existsSync(path)) {
        options.start(configured);
        switchedOff = [];
        return null;
      }
      const { modes, lastUpdatedDateTime } = parseModeFile(text, path, options);
      options.start(modes);
      switchedOff = [];
      if (isEdit) reportArrival(options, 'ModeFile', lastUpdatedDateTime);
      return modes;
    },
    whileBroken(current, text) {
      observer?.onSourceFault?.('ModeFile', 'broken');
      const named = modesNamedIn(text);
      // If the file names no backend, the configured ones count. None is ever switched back on.
      const kept = (named.length > 0 ? named : configured).filter(
        (it) => !switchedOff.includes(it),
      );
      if (isEdit) switchedOff = (current ?? configured).filter((mode) => !kept.includes(mode));
      return current;
    },
    onChange: (modes) => options.use(modes ?? configured, switchedOff),
  });
  isEdit = true;
  return follower;
}
