// What the front ends use to list, apply and discard the work of runs.
export { type Applied, type ApplyOptions, applyWorktree, undoApply } from './apply.ts';
export { commitToBranch, suggestBranch } from './branch.ts';
export { type Change, listChanges, listUnversioned, patchOf, pendingChanges } from './changes.ts';
export { checkoutAt, type Site } from './checkout.ts';
export { contentOf } from './contents.ts';
export { discardWorktree, recoverWorktree } from './discard.ts';
export { isFinished, openDraft } from './drafts.ts';
export { type Edit, isReverted, listEdits, listUnrecorded, type Obstacle, patchOfEdits, revertEdits } from './edits.ts';
export { listWorktrees, ownerOf, rescueWorktrees, SUITS, statusOf, type WorktreeStatus, worktreesOf } from './find.ts';
export { type Conflict } from './merge.ts';
export { readRecord, type WorktreeRecord } from './records.ts';
export { hasFolder } from './remove.ts';
export { ABSENT, type Entry } from './trees.ts';
