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
import { type Plan, planWorktree } from './plan.ts';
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

export interface Entering extends Site {
  readonly settings: Settings;
  readonly ownerId: string;
  /** The folder whose present state a new worktree starts from. */
  readonly from: string;
  readonly signal?: AbortSignal;
}

/** Where a new worktree will be, while its files are still being checked out. */
export interface ComingWorktree extends Omit<EnteredWorktree, 'leave'> {
  readonly entered: Promise<EnteredWorktree>;
}

/** Starts to make a new worktree, once the quick checks have passed. Gives undefined if there is one already. */
export async function beginWorktree(entering: Entering): Promise<ComingWorktree | undefined> {
  const { workspace, settings, ownerId, from } = entering;
  if (readRecord(workspace, ownerId)) return undefined;
  const plan = await planWorktree(entering, settings, ownerId, from);
  const { path, branch, repository } = plan;
  const cwd = counterpart(workspace, repository.dir, path);
  return { state: { ownerId, path, branch }, cwd, entered: enterWorktree(entering, plan) };
}

function counterpart({ root }: Workspace, repository: string, worktree: string): string {
  return join(worktree, relative(repository, root));
}

/** Makes the worktree of `ownerId`, joins it, or makes it again. */
export function enterWorktree(
  { settings, ownerId, from, signal, ...site }: Entering,
  plan?: Plan,
): Promise<EnteredWorktree> {
  const { workspace } = site;
  return withWorktreeLock(workspace, async () => {
    // A run that was stopped while it waited for its turn needs no worktree.
    signal?.throwIfAborted();
    const earlier = readRecord(workspace, ownerId);
    const make = async (known: WorktreeRecord | undefined): Promise<WorktreeRecord> => {
      const made = await (known
        ? restoreWorktree(site, settings, known)
        : createWorktree(site, settings, plan ?? (await planWorktree(site, settings, ownerId, from))));
      return saveRecord(workspace, { ...made, pid: process.pid });
    };
    const record = await asStep(site, ownerId, make, earlier?.pid !== undefined && !users.has(earlier.path));
    const { path, branch } = record;
    const cwd = counterpart(workspace, record.repository, path);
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
