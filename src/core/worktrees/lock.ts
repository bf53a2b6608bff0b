import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { oneAtATime } from '../system/async.ts';
import { UserError } from '../system/errors.ts';
import { lockFolder } from '../system/lock.ts';
import type { Workspace } from '../system/workspace.ts';
import { recordsDir } from './records.ts';

const PATIENCE_MS = 120_000;

/** Does one piece of work on a project's worktrees at a time, across processes: git's own bookkeeping races. */
export function withWorktreeLock<Result>(workspace: Workspace, work: () => Promise<Result>): Promise<Result> {
  const dir = join(recordsDir(workspace), 'turn');
  return oneAtATime(dir, async () => {
    const unlock = await acquire(dir);
    return work().finally(unlock);
  });
}

async function acquire(dir: string): Promise<() => void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20 + Math.random() * 80)) {
    try {
      return lockFolder(dir);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  throw new UserError(`Another window or terminal is busy with the worktrees. If there is none, delete ${dir}.`);
}
