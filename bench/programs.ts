// The two command lines, and one measured run of either.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { downloaded, npm } from '../scripts/downloads.ts';
import { type Exchange, lastResults, type Script, startStandIn } from '../test/stand-in/server.ts';
import { type Project, REPOSITORY } from '../test/support/project.ts';
import { median } from './report.ts';

const PEER_VERSION = '2.1.358';

export type Command = readonly [string, ...string[]];

export interface Program {
  run(prompt: string, ...options: string[]): Command;
  /** The options that let a project's servers start. */
  readonly trusting: readonly string[];
  review(file: string): Command;
  check(folder: string): Command;
}

export const deputyCommand = (...args: string[]): Command => [
  process.env.BENCH_NODE ?? process.execPath,
  join(REPOSITORY, 'dist/cli.js'),
  ...args,
];

export const DEPUTY: Program = {
  run: (prompt, ...options) => deputyCommand('run', prompt, '--json', ...options),
  trusting: ['--trust'],
  review: (file) => deputyCommand('review', file, '--json'),
  check: (folder) => deputyCommand('check', folder),
};

/** Claude Code, as a black box. It is fetched on first use and is no dependency. */
export async function claudeProgram(): Promise<string> {
  const name = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
  const folder = await downloaded(`claude-code-${PEER_VERSION}`, (cwd) =>
    npm(cwd, 'install', '--ignore-scripts', `${name}@${PEER_VERSION}`),
  );
  return join(folder, 'node_modules', name, 'claude');
}

export async function claudeCode(): Promise<Program> {
  const claude = await claudeProgram();
  const run: Program['run'] = (prompt, ...options) => [
    claude,
    '-p',
    prompt,
    '--output-format',
    'json',
    '--model',
    'sonnet',
    ...options,
  ];
  return {
    run,
    trusting: [],
    review: (file) => run(`@agent-code-reviewer review ${file}`),
    check: (agents) => [claude, 'plugin', 'validate', agents],
  };
}

export interface Measured {
  readonly exchanges: readonly Exchange[];
  readonly firstRequestMs: number;
  readonly totalMs: number;
  /** The most memory that the process held. Known on Linux only. */
  readonly peakMegabytes: number;
  readonly output: string;
}

/** Runs a command against a fresh stand-in. A run in which anything went wrong throws, and so is never counted. */
export async function measure(
  project: Project,
  [file, ...args]: Command,
  script: Script = () => 'Done.',
  exitCodes = [0],
): Promise<Measured> {
  const api = await startStandIn(script);
  const env = {
    ...project.env,
    ...api.env,
    PATH: '/usr/bin:/bin',
    SHELL: '/bin/bash',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const start = performance.now();
  const child = spawn(file, args, { cwd: project.dir, env, stdio: ['ignore', 'pipe', 'pipe'], timeout: 300_000 });
  let peakMegabytes = Number.NaN;
  const sampler = setInterval(() => {
    peakMegabytes = peakOf(child.pid) ?? peakMegabytes;
  }, 20);
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const totalMs = performance.now() - start;
  clearInterval(sampler);
  await api.close();

  const failedCalls = api.requests.flatMap(lastResults).filter((result) => result.isError);
  const faults = [...api.rejected, ...failedCalls.map((result) => result.text)];
  if (!exitCodes.includes(child.exitCode ?? -1)) faults.push(`exit status ${child.exitCode}: ${errors}${output}`);
  if (faults.length > 0) throw new Error(`${file} ${args.join(' ')}: ${faults[0]}`);
  const firstRequestMs = (api.exchanges[0]?.receivedAt ?? Number.NaN) - start;
  return { exchanges: api.exchanges, firstRequestMs, totalMs, peakMegabytes, output };
}

/** From the end of one reply to the next request. */
export function turnOverhead({ exchanges }: Measured): number {
  return median(exchanges.slice(1).map((next, index) => next.receivedAt - (exchanges[index]?.endedAt ?? Number.NaN)));
}

function peakOf(pid: number | undefined): number | undefined {
  try {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
    return kilobytes === undefined ? undefined : Number(kilobytes) / 1024;
  } catch {
    return undefined;
  }
}
