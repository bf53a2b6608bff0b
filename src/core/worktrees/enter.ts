import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { WorktreeState } from '../../protocol/events.ts';
import type { Settings } from '../config/settings/settings.ts';
import { conversationDir } from '../journal/paths.ts';
import { isLocked } from '../system/lock.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Site } from './checkout.ts';
import { createWorktree, restoreWorktree } from './create.ts';
import { withWorktreeLock } from './lock.ts';
import { readRecord, saveRecord, type WorktreeRecord } from './records.ts';
import { releaseWorktree } from './release.ts';
import { asStep } from './repair.ts';

export interface EnteredWorktree {
  readonly state: WorktreeState;
  /** The workspace's counterpart in the worktree. */
  readonly cwd: string;
  /** The last user to leave commits the work or removes the worktree, and only that one learns `changedFiles`. */
  readonly leave: () => Promise<WorktreeState>;
}

/** The runs of this process in each worktree, by its path. */
const users = new Map<string, Set<symbol>>();

/** Makes the worktree of `ownerId` from the present state of the folder `from`, joins it, or makes it again. */
export function enterWorktree({
  settings,
  ownerId,
  from,
  signal,
  ...site
}: Site & {
  readonly settings: Settings;
  readonly ownerId: string;
  readonly from: string;
  readonly signal?: AbortSignal;
}): Promise<EnteredWorktree> {
  const { workspace } = site;
  return withWorktreeLock(workspace, async () => {
    // A run that was stopped while it waited for its turn needs no worktree.
    signal?.throwIfAborted();
    const earlier = readRecord(workspace, ownerId);
    const make = async (known: WorktreeRecord | undefined): Promise<WorktreeRecord> => {
      const made = await (known
        ? restoreWorktree(site, settings, known)
        : createWorktree(site, settings, ownerId, from));
      return saveRecord(workspace, { ...made, pid: process.pid });
    };
    const record = await asStep(site, ownerId, make, earlier?.pid !== undefined && !users.has(earlier.path));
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
      return { ...state, changedFiles: await asStep(site, ownerId, (now) => releaseWorktree(site, now ?? record)) };
    };
    return { state, cwd, leave: () => withWorktreeLock(workspace, leave) };
  });
}

export function isInUse(workspace: Workspace, { ownerId, pid, path }: WorktreeRecord): boolean {
  if (pid === undefined) return false;
  return pid === process.pid ? users.has(path) : isLocked(conversationDir(workspace, ownerId));
}
