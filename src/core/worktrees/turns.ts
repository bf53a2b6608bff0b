import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, UserError } from '../errors.ts';
import type { Workspace } from '../workspace.ts';
import { recordsDir } from './records.ts';

const PATIENCE_MS = 120_000;
const queues = new Map<string, Promise<unknown>>();

/** Does one piece of work on a project's worktrees at a time, across processes: git's own bookkeeping races. */
export function inTurn<Result>(workspace: Workspace, work: () => Promise<Result>): Promise<Result> {
  const dir = join(recordsDir(workspace), 'turn');
  const turn = (queues.get(dir) ?? Promise.resolve()).then(async () => {
    const claim = await claimTurn(dir);
    return work().finally(() => rmSync(claim, { force: true }));
  });
  queues.set(
    dir,
    turn.catch(() => {}),
  );
  return turn;
}

/** A process leaves its id, and has the turn if it then sees no other living one. */
async function claimTurn(dir: string): Promise<string> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const claim = join(dir, String(process.pid));
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20 + Math.random() * 80)) {
    writeFileSync(claim, '');
    const others = readdirSync(dir).filter((name) => Number(name) !== process.pid);
    const rival = others.find((name) => isAlive(Number(name)));
    if (rival === undefined) {
      for (const name of others) rmSync(join(dir, name), { force: true });
      return claim;
    }
    rmSync(claim);
    if (Date.now() > deadline) {
      throw new UserError(
        `Process ${rival} is busy with the worktrees. If it is not Deputy, delete ${join(dir, rival)}.`,
      );
    }
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
