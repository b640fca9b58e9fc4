// Trust: the URL may come from a server, and the desktop's opener runs whatever a scheme names. So
// only a web address is opened, and never through a shell.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import type { Env } from '../../core/env.js';
import { codeOf } from '../../core/error.js';
import { fileToSpawn } from '../../core/find-program.js';

const OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};
/** An opener that is still running after this long is taken to be the browser itself. */
const START_MS = 1000;

/** Whether a browser that this process opens could come back to this machine's loopback. */
export function hasBrowser(env: Env, platform = process.platform): boolean {
  // Editors set BROWSER over SSH too, where it opens the page on another machine.
  if (env.SSH_CONNECTION || env.SSH_CLIENT || env.SSH_TTY) return false;
  return Boolean(env.BROWSER || OPENERS[platform] || env.DISPLAY || env.WAYLAND_DISPLAY);
}

/**
 * Opens the URL with `command`, or the first program in BROWSER, or the desktop's opener. Says
 * whether that seemed to work. The browser outlives this process and shares none of its streams.
 */
export async function openBrowser(
  url: string,
  env: Env,
  command?: readonly string[],
): Promise<boolean> {
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol)) return false;
  const chosen = env.BROWSER?.split(delimiter, 1).filter(Boolean);
  const [program = 'xdg-open', ...args] =
    command ?? (chosen?.length ? chosen : OPENERS[process.platform]) ?? [];
  const file = fileToSpawn(program, env);
  if (!file) return false;
  try {
    const child = spawn(file, [...args, address.href], { env, stdio: 'ignore', detached: true });
    child.unref();
    const [status] = await once(child, 'exit', { signal: AbortSignal.timeout(START_MS) });
    return status === 0;
  } catch (error) {
    return codeOf(error) === 'ABORT_ERR';
  }
}
