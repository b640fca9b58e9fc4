import { statSync } from 'node:fs';
import { basename, delimiter, extname, join } from 'node:path';
import { type Env, IS_WINDOWS, variableOf } from './env.js';

/** The file that a command names. Unlike Windows itself, this never tries the working folder. */
export function findProgram(command: string, env: Env): string | undefined {
  const folders = (variableOf(env, 'PATH') ?? '').split(delimiter).filter(Boolean);
  const paths = basename(command) === command ? folders.map((it) => join(it, command)) : [command];
  // The file need not be executable, as it may be a script that Node is given.
  return paths.flatMap((path) => withEndings(path, env)).find(isFile);
}

/** What to give `spawn`. Windows would try the working folder first, which may be anyone's checkout. */
export function fileToSpawn(command: string, env: Env): string | undefined {
  return IS_WINDOWS ? findProgram(command, env) : command;
}

/** False too where the folder may not be read, as is often so of a container user's HOME. */
export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** npm puts a shell script named `iamkube` beside `iamkube.cmd`, and Windows runs only the latter. */
function withEndings(path: string, env: Env): string[] {
  if (!IS_WINDOWS) return [path];
  const endings = (variableOf(env, 'PATHEXT') || '.com;.exe;.bat;.cmd').toLowerCase().split(';');
  return [...(extname(path) ? [path] : []), ...endings.filter(Boolean).map((it) => path + it)];
}
