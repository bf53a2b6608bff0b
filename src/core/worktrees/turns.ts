import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../errors.ts';
import { lockFolder } from '../lock.ts';
import { oneAtATime } from '../queue.ts';
import type { Workspace } from '../workspace.ts';
import { recordsDir } from './records.ts';

const PATIENCE_MS = 120_000;

/** Does one piece of work on a project's worktrees at a time, across processes: git's own bookkeeping races. */
export function inTurn<Result>(workspace: Workspace, work: () => Promise<Result>): Promise<Result> {
  const dir = join(recordsDir(workspace), 'turn');
  return oneAtATime(dir, async () => {
    const unlock = await claimTurn(dir);
    return work().finally(unlock);
  });
}

async function claimTurn(dir: string): Promise<() => void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20 + Math.random() * 80)) {
    try {
      return lockFolder(dir);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  throw new UserError(`Another window or terminal is busy with the worktrees. If there is none, delete ${dir}.`);
}
