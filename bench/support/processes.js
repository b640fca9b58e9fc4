import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const CLI = fileURLToPath(new URL('../../dist/cli/iamkube.cjs', import.meta.url));
const PRINT_PEAK = fileURLToPath(new URL('print-peak.cjs', import.meta.url));

const root = mkdtempSync(join(tmpdir(), 'iamkube-bench-'));
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export const scratchDir = () => mkdtempSync(join(root, 'd'));

/** A whole environment with a HOME of its own. Nothing in it reaches past loopback. */
export const scratchEnv = (extra) => ({
  PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
  HOME: scratchDir(),
  AWS_EC2_METADATA_DISABLED: 'true',
  CHECKPOINT_DISABLE: '1',
  ...extra,
});

let executable;

/** The path of the standalone executable, which is built once for a run. */
export function standalone() {
  if (!executable) {
    executable = join(scratchDir(), 'iamkube');
    execFileSync(process.execPath, ['scripts/build-standalone.js', executable]);
  }
  return executable;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a server with its output going to a file, and waits until `port` accepts connections. */
export async function startServer([program, ...args], { port, env = scratchEnv() }) {
  const log = join(scratchDir(), 'log');
  const fd = openSync(log, 'a');
  const child = spawn(program, args, { env, stdio: ['ignore', fd, fd] });
  const exited = once(child, 'exit');
  children.add(child);
  for (let tries = 0; !(await accepts(port)); tries++) {
    if (child.exitCode !== null || tries > 2400) {
      throw new Error(`${program} did not start: ${readFileSync(log, 'utf8').slice(-2000)}`);
    }
    await sleep(25);
  }
  const statusMb = (field) =>
    Number(
      new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1],
    ) / 1024;
  return {
    pid: child.pid,
    log,
    peakMb: () => statusMb('VmHWM'),
    residentMb: () => statusMb('VmRSS'),
    /** Waits until it uses next to no CPU, so that its leftovers are not charged to its rival. */
    async settle() {
      const ticks = () => {
        const fields = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ');
        return Number(fields[13]) + Number(fields[14]);
      };
      for (let before = -9, tries = 0; ticks() - before > 1 && tries < 100; tries++) {
        before = ticks();
        await sleep(200);
      }
    },
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
      children.delete(child);
    },
  };
}

function accepts(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(!!socket.destroy()));
    socket.on('error', () => resolve(false));
  });
}

/** Runs iamkube once. It is asynchronous, so that a sandbox in this process can answer it. */
export async function timeCommand(args, env = scratchEnv()) {
  const command = [`--require=${PRINT_PEAK}`, CLI, ...args];
  const start = performance.now();
  const options = { env, maxBuffer: 2 ** 28 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, command, options);
  const peakMb = Number(stderr.trim().split('\n').at(-1)) / 1024;
  return { ms: performance.now() - start, peakMb, stdout };
}

/** The user and system time that each process spends while `work` runs. */
export async function cpuMsOf(processes, work) {
  const read = ({ pid }) => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
    return (Number(fields[13]) + Number(fields[14])) * 10;
  };
  const before = processes.map(read);
  await work();
  return processes.map((it, at) => read(it) - before[at]);
}
