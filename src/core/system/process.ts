// The executor: every process that Deputy starts is started here. Commands, hooks and servers are supervised, so that
// none outlives its time limit, its run or Deputy.
import { type ChildProcess, execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, isAbsolute, join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { codeOf, messageOf, UserError } from './errors.ts';
import { MARK, releaseGroup, signalGroup, sweep, watchGroup } from './reaper.ts';
import type { Environment } from './workspace.ts';

const WINDOWS = process.platform === 'win32';
/** Time for a program to remove its lock files after SIGTERM. */
const GRACE_MS = 300;
/** How long to wait for the output's end when a descendant keeps the pipes open. */
const DRAIN_MS = 50;
const MAX_KEPT_CHARACTERS = 1_000_000;

/** A command for bash, or a program. */
export type Program = ({ readonly command: string } | { readonly file: string; readonly args: readonly string[] }) & {
  readonly cwd: string;
  readonly env: Environment;
  /** What the child leaves running ends with this scope, or else with Deputy. */
  readonly scope?: ProcessScope;
};

export type ProcessRequest = Program & {
  readonly input?: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  onStart?(pid: number): void;
  onOutput?(text: string): void;
};

export type CommandRequest = ProcessRequest & { readonly command: string };

export interface ProcessResult {
  /** Null after a timeout, an abort or a signal; 127 for a program that cannot start, as in a shell. */
  readonly exitCode: number | null;
  /** The first million characters of each. */
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
}

let serial = 0;

/** The processes of one run, with all that they started. */
export class ProcessScope {
  readonly #mark = `${++serial}.`;
  readonly #live = new Set<ChildProcess>();
  #isUsed = false;

  /** The mark for a new child's environment, by which its descendants are found. */
  nextMark(): string {
    this.#isUsed = true;
    return `${this.#mark}${++serial}.`;
  }

  /** Gives the function to call when the child and its process group are gone. */
  track(child: ChildProcess): () => void {
    this.#live.add(child);
    return () => void this.#live.delete(child);
  }

  async close(): Promise<void> {
    if (this.#isUsed) await endAll([...this.#live], this.#mark);
  }
}

/** One of Deputy's own helper programs, such as git or ripgrep. */
export interface HelperRequest {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Environment;
  readonly input?: string;
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
  /** The program is stopped once it has printed more than this. */
  readonly maxBytes?: number;
}

/**
 * Runs a helper to its end, and gives all its output. `exitCode` is null when a limit stopped it. It is not supervised:
 * git that is killed with Deputy would leave its lock files behind. Throws when it cannot start or is aborted.
 */
export async function captureOutput(
  request: HelperRequest,
): Promise<{ exitCode: number | null; stdout: Buffer; stderr: string }> {
  const { file, args, cwd, env, input, signal, timeoutMs: timeout, maxBytes = Number.POSITIVE_INFINITY } = request;
  const stdin = input === undefined ? 'ignore' : 'pipe';
  const child = spawn(file, args, { cwd, env, signal, timeout, stdio: [stdin, 'pipe', 'pipe'], windowsHide: true });
  // A program that stops reading says why in its exit status.
  child.stdin?.on('error', () => {}).end(input);
  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = '';
  child.stdout?.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) child.kill();
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    if (stderr.length < MAX_KEPT_CHARACTERS) stderr += text;
  });
  await once(child, 'close');
  return { exitCode: child.exitCode, stdout: Buffer.concat(chunks), stderr };
}

/** Resolves also after an abort, once the child and its descendants are gone. */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  const { signal, input } = request;
  const output = { stdout: '', stderr: '', timedOut: false };
  if (signal.aborted) return { ...output, exitCode: null };
  const { child, stop } = startProcess(request, input !== undefined);
  if (child.pid !== undefined) request.onStart?.(child.pid);
  child.stdin?.end(input);
  let stopping: Promise<void> | undefined;
  let fault: unknown;
  const abort = (): void => {
    stopping ??= stop();
  };
  const pipes = (['stdout', 'stderr'] as const).map((name) =>
    (child[name] as Socket | null)?.setEncoding('utf8').on('data', (text: string) => {
      if (output[name].length < MAX_KEPT_CHARACTERS) output[name] += text;
      try {
        request.onOutput?.(text);
      } catch (error) {
        // The listener can fail, as on a full disk. An error thrown from here would end the process.
        fault ??= error;
        abort();
      }
    }),
  );
  const timer = setTimeout(
    () => {
      output.timedOut = true;
      abort();
    },
    Math.min(request.timeoutMs, 2 ** 31 - 1),
  );
  signal.addEventListener('abort', abort);
  const closed = new Promise((done) => child.once('close', done));
  try {
    await once(child, 'exit');
  } catch (error) {
    const reason = existsSync(request.cwd) ? messageOf(error) : `The folder ${request.cwd} is gone.`;
    return { ...output, stderr: reason, exitCode: 127 };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
  await stopping;
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false }).then(() => setImmediate())]);
  for (const pipe of pipes) if (pipe && !pipe.destroyed) pipe.removeAllListeners('data').resume().unref();
  if (fault) throw fault;
  return { ...output, exitCode: stopping ? null : child.exitCode };
}

/** Starts a child with piped output. `stop` ends it and its descendants. */
export function startProcess(program: Program, hasInput: boolean): { child: ChildProcess; stop: () => Promise<void> } {
  const { scope = new ProcessScope() } = program;
  const mark = scope.nextMark();
  const child = spawnProgram(program, { ...program.env, [MARK]: mark }, hasInput);
  // A child need not read its input.
  child.stdin?.on('error', () => {});
  const { pid } = child;
  if (pid !== undefined) {
    const forget = scope.track(child);
    if (!WINDOWS) watchGroup(pid);
    child.once('exit', WINDOWS ? forget : () => releaseGroup(pid, forget));
  }
  return { child, stop: () => endAll([child], mark) };
}

function spawnProgram(program: Program, env: Environment, hasInput: boolean): ChildProcess {
  // Without --norc, bash takes Node's pipes for a remote login and reads ~/.bashrc.
  const { file, args } =
    'command' in program ? { file: findBash(env), args: ['--norc', '-c', program.command] } : program;
  try {
    const stdio = [hasInput ? 'pipe' : 'ignore', 'pipe', 'pipe'] as const;
    return spawn(file, args, { cwd: program.cwd, env, stdio: [...stdio], detached: !WINDOWS, windowsHide: true });
  } catch (error) {
    if (codeOf(error) !== 'E2BIG') throw new UserError(`The command cannot start: ${messageOf(error)}`);
    throw new UserError('The command is too long for the system. Put it in a script file and run that.');
  }
}

async function endAll(children: readonly ChildProcess[], mark: string): Promise<void> {
  await Promise.all(children.map(endGroup));
  if (!WINDOWS) await sweep(mark);
}

async function endGroup({ pid, exitCode }: ChildProcess): Promise<void> {
  if (pid === undefined) return;
  if (WINDOWS) {
    const args = ['/pid', String(pid), '/T', '/F'];
    if (exitCode === null) await new Promise((done) => execFile('taskkill', args, { windowsHide: true }, done));
    return;
  }
  signalGroup(pid, 'SIGTERM');
  for (let waited = 0; waited < GRACE_MS && signalGroup(pid, 0); waited += 10) await sleep(10);
  signalGroup(pid, 'SIGKILL');
}

const shells = new Map<string, string>();

export function findBash(env: Environment): string {
  const path = env.PATH ?? env.Path ?? '';
  const found = shells.get(path) ?? bashCandidates(path, env).find((file) => isAbsolute(file) && existsSync(file));
  if (!found) {
    throw new UserError(
      WINDOWS
        ? 'Commands need Git Bash. Install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH to its bash.exe.'
        : 'Commands need bash, which is not on the PATH. Install it.',
    );
  }
  shells.set(path, found);
  return found;
}

function bashCandidates(path: string, env: Environment): string[] {
  const folders = path.split(delimiter);
  if (!WINDOWS) return [...folders, '/bin', '/usr/bin'].map((folder) => join(folder, 'bash'));
  // The bash.exe on the PATH is usually WSL's, which sees other paths.
  const installations = [
    ...folders.filter((folder) => existsSync(join(folder, 'git.exe'))).map((folder) => join(folder, '..')),
    join(env.ProgramFiles ?? 'C:\\Program Files', 'Git'),
  ];
  return [env.CLAUDE_CODE_GIT_BASH_PATH ?? '', ...installations.map((folder) => join(folder, 'bin', 'bash.exe'))];
}
