import { runsOf } from '../../protocol/tree.ts';
import { readTree } from '../journal/store.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import type { Site } from './checkout.ts';
import { isInUse } from './enter.ts';
import { withWorktreeLock } from './lock.ts';
import { readRecord, recordedOwners, type WorktreeRecord } from './records.ts';
import { releaseWorktree } from './release.ts';
import { hasFolder } from './remove.ts';
import { asStep, needsRepair } from './repair.ts';

export type WorktreeStatus = 'in use' | 'kept' | 'applied' | 'discarded';

export function statusOf(workspace: Workspace, record: WorktreeRecord): WorktreeStatus {
  if (isInUse(workspace, record)) return 'in use';
  if (record.discarded) return 'discarded';
  return record.applies.some(({ unfinishedBy }) => unfinishedBy === undefined) ? 'applied' : 'kept';
}

/** The worktrees that each action can be meant for, when the user names none. */
export const SUITS = {
  review: (record) => !record.discarded,
  undo: (record) => record.applies.length > 0,
  recover: (record) => record.discarded || !hasFolder(record),
} satisfies Record<string, (record: WorktreeRecord) => boolean>;

/** The agent and title of the run that a worktree was made for, while its journal is there. */
export function ownerOf(workspace: Workspace, { ownerId }: WorktreeRecord): { agent?: string; title?: string } {
  try {
    const { agent, title } = readTree(workspace, ownerId);
    return { agent, title };
  } catch {
    return {};
  }
}

/** Newest first. A record that cannot be read is reported, and does not hide the others. */
export function listWorktrees(workspace: Workspace, report?: (problem: string) => void): WorktreeRecord[] {
  const records = recordedOwners(workspace).flatMap((ownerId) => {
    try {
      return readRecord(workspace, ownerId) ?? [];
    } catch (error) {
      report?.(messageOf(error));
      return [];
    }
  });
  return records.sort((a, b) => b.createdAt - a.createdAt);
}

/** The worktree that a run works in, or else those of its descendants. A worktree outlives its run's journal. */
export function worktreesOf(workspace: Workspace, runId: string): WorktreeRecord[] {
  const own = readRecord(workspace, runId);
  if (own) return [own];
  const tree = readTree(workspace, runId);
  const owners = tree.worktreeOf ? [tree.worktreeOf] : runsOf(tree).flatMap((summary) => summary.worktreeOf ?? []);
  return [...new Set(owners)].flatMap((ownerId) => readRecord(workspace, ownerId) ?? []);
}

/** Puts right what a process that died left of its worktrees. One that git fails on is kept as it is. */
export async function rescueWorktrees(site: Site, report: (problem: string) => void): Promise<void> {
  const { workspace } = site;
  const needsRescue = (record: WorktreeRecord): boolean =>
    (record.pid !== undefined || needsRepair(workspace, record)) && !isInUse(workspace, record);
  const release = async (record: WorktreeRecord | undefined): Promise<void> => {
    if (record && !record.discarded) await releaseWorktree(site, record);
  };
  if (!listWorktrees(workspace).some(needsRescue)) return;
  await withWorktreeLock(workspace, async () => {
    for (const { ownerId } of listWorktrees(workspace).filter(needsRescue)) {
      await asStep(site, ownerId, release, true).catch((error) => report(messageOf(error)));
    }
  });
}

/** Works on a worktree that no run is using, with its record as it stands when the turn comes. */
export function withIdleWorktree<Result>(
  site: Site,
  ownerId: string,
  work: (record: WorktreeRecord) => Promise<Result>,
): Promise<Result> {
  return withWorktreeLock(site.workspace, async () => {
    const found = readRecord(site.workspace, ownerId);
    if (!found)
      throw new UserError(`Run ${ownerId} has no worktree. One with no changes is removed when its run ends.`);
    if (isInUse(site.workspace, found)) {
      throw new UserError(`Run ${ownerId} is still working in this worktree. Wait for it, or stop it.`);
    }
    return asStep(site, ownerId, (record) => work(record ?? found), found.pid !== undefined);
  });
}
