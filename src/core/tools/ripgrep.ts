import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf, UserError } from '../errors.ts';
import type { RunScope } from '../scope.ts';
import { clip, MAX_RESULT_CHARACTERS } from './bounds.ts';

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
const COMMON = ['--no-config', '--null', '--hidden', '--no-require-git', '--no-messages', '--no-ignore-messages'];
const QUICK_MS = 25;

/** Where the last search was quick. There, starting threads takes longer than they save. */
const small = new Set<string>();

export interface Search {
  readonly output: string;
  /** It ran out of time or room, so there may be more. */
  readonly stopped: boolean;
}

/** Searches a file or folder, whose absolute path begins each path in the output. */
export async function ripgrep(run: RunScope, args: readonly string[], target: string): Promise<Search> {
  const program = await run.host.ripgrep();
  const threads = small.delete(target) ? 1 : 0;
  const start = performance.now();
  const child = spawn(program, [...COMMON, `--threads=${threads}`, ...args, '--glob=!.git', '--', target], {
    cwd: run.cwd,
    env: { HOME: run.workspace.home, XDG_CONFIG_HOME: run.workspace.env.XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
    signal: run.signal,
    timeout: TIMEOUT_MS,
    windowsHide: true,
  });
  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = '';
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) child.kill();
  });
  child.stderr.on('data', (chunk: Buffer) => {
    complaint = clip(complaint + chunk.toString(), 2000);
  });
  try {
    await once(child, 'close');
  } catch (error) {
    run.signal.throwIfAborted();
    throw new UserError(`ripgrep cannot start: ${messageOf(error)}`);
  }
  if (performance.now() - start < QUICK_MS) small.add(target);
  if (complaint && size === 0 && child.exitCode === 2) throw new UserError(complaint.trim());
  return { output: Buffer.concat(chunks).toString(), stopped: child.signalCode !== null };
}

/** One page of results. Only as many are drawn as it needs. */
export function page(results: Iterable<string>, search: Search, limit: number, offset = 0): string {
  const shown: string[] = [];
  let skipped = 0;
  let size = 0;
  for (const result of results) {
    if (skipped++ < offset) continue;
    size += result.length + 1;
    if (shown.length === limit || size > MAX_RESULT_CHARACTERS) {
      shown.push(`[There is more. Narrow the search, or continue with offset ${offset + shown.length}.]`);
      break;
    }
    shown.push(result);
  }
  if (search.stopped) shown.push('[The search was too large to finish. Narrow it.]');
  return shown.join('\n') || 'No matches. Files that git ignores are searched only when the path names their folder.';
}
