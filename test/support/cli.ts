import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { StandIn } from '../stand-in/server.ts';
import { type Project, REPOSITORY } from './project.ts';

export interface CliOptions {
  /** The model to use. Without one, the command has no key. */
  readonly api?: StandIn;
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Relative to the project. */
  readonly cwd?: string;
  readonly input?: string;
}

export interface CliResult {
  /** Null if a signal ended it. */
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** What `--json` printed. */
  json<Value = Record<string, unknown>>(): Value;
}

export const CLI = join(REPOSITORY, 'dist/cli.js');

/** Runs the built `deputy` in a project, with no terminal. */
export function runCli(project: Project, args: readonly string[], options: CliOptions = {}): Promise<CliResult> {
  return startCli(project, args, options).result;
}

/** Like `runCli`, for a test that signals the process. */
export function startCli(
  project: Project,
  args: readonly string[],
  { api, env, cwd = '.', input }: CliOptions = {},
): { child: ChildProcess; result: Promise<CliResult> } {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: project.path(cwd),
    env: { ...project.env, ...api?.env, ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  child.stdin.on('error', () => {}).end(input);
  const result = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([stdout, stderr]): CliResult => ({
      exitCode: child.exitCode,
      stdout,
      stderr,
      json() {
        if (!stdout) throw new Error(`The command printed no result. Its errors:\n${stderr}`);
        return JSON.parse(stdout);
      },
    }),
  );
  return { child, result };
}
