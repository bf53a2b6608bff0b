import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { WorktreeState } from '../../protocol/events.ts';
import type { Site } from './checkout.ts';
import { createWorktree, restoreWorktree } from './create.ts';
import { readRecord, saveRecord, type WorktreeRecord } from './records.ts';
import { settle } from './settle.ts';
import { inTurn, isAlive } from './turns.ts';

export interface EnteredWorktree {
  readonly state: WorktreeState;
  /** The workspace's counterpart in the worktree. */
  readonly cwd: string;
  /** The last user to leave commits the work or removes the worktree, and only that one learns `changedFiles`. */
  leave(): Promise<WorktreeState>;
}

/** The runs of this process in each worktree, by its path. */
const users = new Map<string, Set<symbol>>();

/** Makes the worktree of `ownerId` from the present state of the folder `from`, joins it, or makes it again. */
export function enterWorktree({
  ownerId,
  from,
  ...site
}: Site & { readonly ownerId: string; readonly from: string }): Promise<EnteredWorktree> {
  const { workspace } = site;
  return inTurn(workspace, async () => {
    const known = readRecord(workspace, ownerId);
    const made = known ? await restoreWorktree(site, known) : await createWorktree(site, ownerId, from);
    const record = saveRecord(workspace, { ...made, pid: process.pid });
    const { path, branch } = record;
    const cwd = join(path, relative(record.repository, workspace.root));
    mkdirSync(cwd, { recursive: true });

    const user = Symbol(ownerId);
    const present = users.get(path) ?? new Set();
    users.set(path, present.add(user));
    const state = { ownerId, path, branch };
    const leave = async (): Promise<WorktreeState> => {
      if (!present.delete(user) || present.size > 0) return state;
      users.delete(path);
      return { ...state, changedFiles: await settle(site, readRecord(workspace, ownerId) ?? record) };
    };
    return { state, cwd, leave: () => inTurn(workspace, leave) };
  });
}

export function isInUse({ pid, path }: WorktreeRecord): boolean {
  return pid !== undefined && (pid === process.pid ? users.has(path) : isAlive(pid));
}
