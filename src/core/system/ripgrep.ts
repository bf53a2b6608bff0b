import { join, sep } from 'node:path';
import { messageOf, UserError } from './errors.ts';
import { slashed } from './paths.ts';
import { captureOutput } from './process.ts';
import { clip } from './text.ts';
import type { Workspace } from './workspace.ts';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
const COMMON = ['--no-config', '--null', '--hidden', '--no-require-git', '--no-messages', '--no-ignore-messages'];
const QUICK_MS = 25;

/** Where the last search was quick. There, starting threads takes longer than they save. */
const small = new Set<string>();

/** Who searches: a run, a review or a view. */
export interface Searcher {
  readonly workspace: Workspace;
  readonly host: { ripgrep(): Promise<string> };
  readonly cwd?: string;
  readonly signal?: AbortSignal;
}

export interface Search {
  readonly output: string;
  /** It ran out of time or room, so there may be more. */
  readonly stopped: boolean;
}

/** Searches a file or folder, whose absolute path begins each path in the output, or with `-` the input. */
export async function ripgrep(
  searcher: Searcher,
  args: readonly string[],
  target: string,
  input?: string,
): Promise<Search> {
  const { workspace, host, cwd = workspace.root, signal } = searcher;
  const file = await host.ripgrep();
  const threads = small.delete(target) ? 1 : 0;
  const start = performance.now();
  const { exitCode, stdout, stderr } = await captureOutput({
    file,
    args: [...COMMON, `--threads=${threads}`, ...args, '--glob=!.git', '--', target],
    cwd,
    env: { HOME: workspace.home, PATH: workspace.env.PATH, XDG_CONFIG_HOME: workspace.env.XDG_CONFIG_HOME },
    input,
    signal,
    timeoutMs: TIMEOUT_MS,
    maxBytes: MAX_OUTPUT_BYTES,
  }).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new UserError(`ripgrep cannot start: ${messageOf(error)}`);
  });
  if (performance.now() - start < QUICK_MS) small.add(target);
  if (stderr && stdout.length === 0 && exitCode === 2) throw new UserError(clip(stderr, 2000).trim());
  return { output: stdout.toString(), stopped: exitCode === null };
}

/** The files below a folder that no ignore file leaves out, as unsorted relative paths with forward slashes. */
export async function listFiles(
  searcher: Searcher,
  folder: string,
  skippedNames: readonly string[] = [],
): Promise<{ files: string[]; stopped: boolean }> {
  const skips = skippedNames.map((name) => `--glob=!${name}`);
  const { output, stopped } = await ripgrep(searcher, ['--files', ...skips], folder);
  const start = join(folder, sep).length;
  const paths = output.split('\0').slice(0, -1);
  return { files: paths.map((path) => slashed(path.slice(start))), stopped };
}
