// The safety net for runs that work in the user's own checkout: what they changed, and taking only that back.

import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { FileChange, FilesChanged, RunEvent } from '../../protocol/events.ts';
import { conversationOf, isLive, type RunSummary } from '../../protocol/summary.ts';
import { runsOf } from '../../protocol/tree.ts';
import type { Documents } from '../context/host.ts';
import { readBlob, saveBlob } from '../journal/blobs.ts';
import { blobDir } from '../journal/paths.ts';
import { readEvents, readSummaries, readTree } from '../journal/store.ts';
import { attempt, UserError } from '../system/errors.ts';
import { isInside, resolveLinks, shownPath } from '../system/paths.ts';
import { movedPath } from '../system/project.ts';
import { unifiedDiff } from '../system/text.ts';
import { grouped } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import type { WorktreeRecord } from './records.ts';
import { type FileState, isSame, type Swap, stateOf, swapFiles, unobstructed } from './swap.ts';
import { carryChange } from './text-merge.ts';

const DIFF_PATIENCE_MS = 5000;

/** What a run did to one file. */
export interface Edit {
  /** Absolute. */
  readonly path: string;
  /** Blobs of the run's conversation, or null for no file. `before` has what others changed in between, if it can. */
  readonly before: string | null;
  readonly after: string | null;
  /** Oldest first. */
  readonly steps: readonly FileChange[];
}

export interface RevertOptions {
  /** The files whose edits by the run to take back. By default, all. */
  readonly only?: readonly string[];
  /** The files in which also to take back what changed while a command ran. The user may have done that. */
  readonly unnamed?: readonly string[];
  readonly documents?: Documents;
}

/** Why a change is still there. `unrecorded` is a file that was too large, or a folder with too many. */
export type Obstacle = 'edited' | 'unsaved' | 'unnamed' | 'unrecorded';

/** A file that could go back only part of the way is in both lists. */
export interface Reverted {
  readonly reverted: readonly string[];
  readonly left: readonly { readonly path: string; readonly why: Obstacle }[];
}

function journalled(workspace: Workspace, runs: readonly RunSummary[]): FilesChanged {
  const events = runs
    .filter(({ edits, toolCalls }) => edits + toolCalls > 0)
    .flatMap(({ id }) => readEvents(workspace, id))
    .sort((a, b) => a.at - b.at);
  const watched = events.filter((event) => event.type === 'files_changed');
  const moved = (path: string): string => movedPath(workspace.project, path);
  return {
    files: events.flatMap(changesIn).map((change) => ({ ...change, path: moved(change.path) })),
    folders: watched.flatMap(({ folders }) => folders.map(moved)),
    missed: [...new Set(watched.flatMap(({ missed }) => missed.map(moved)))],
  };
}

function changesIn(event: RunEvent): readonly FileChange[] {
  if (event.type === 'files_changed') return event.files;
  if (event.type !== 'tool_result' || event.details?.kind !== 'change') return [];
  const { path, before, after } = event.details;
  return [{ path, before: before === null ? null : { hash: before }, after: { hash: after } }];
}

function inCheckout(workspace: Workspace, runId: string): RunSummary[] {
  return runsOf(readTree(workspace, runId)).filter(({ worktreeOf }) => !worktreeOf);
}

/** The files that runs wrote by name in a worktree, from its top. */
export function writtenIn(workspace: Workspace, { ownerId, path: top }: WorktreeRecord): string[] {
  const runs = attempt(() => readSummaries(workspace, conversationOf(ownerId))) ?? [];
  const { files } = journalled(
    workspace,
    runs.filter(({ worktreeOf }) => worktreeOf === ownerId),
  );
  return [...new Set(files.filter(({ path }) => isInside(top, path)).map(({ path }) => shownPath(top, path)))];
}

/** The files that a run and its descendants changed outside worktrees. */
export function listEdits(workspace: Workspace, runId: string): Edit[] {
  const blobs = blobDir(workspace, runId);
  const { files } = journalled(workspace, inCheckout(workspace, runId));
  return [...grouped(files, ({ path }) => path)].flatMap(([path, changes]): Edit[] => {
    const steps = joined(changes);
    const last = steps.at(-1)?.after ?? null;
    const { state, stuckAt } = undo(steps, last && { mode: 0, ...last }, blobs);
    const [before = null, after = null] = [(stuckAt ? steps[0]?.before : state)?.hash, last?.hash];
    return steps.length > 0 ? [{ path, before, after, steps }] : [];
  });
}

/** Whether nothing of an edit is left in its file, whatever others have changed there since. It writes nothing. */
export function isReverted(workspace: Workspace, runId: string, { path, before, after }: Edit): boolean {
  const now = stateOf(join(resolveLinks(dirname(path)), basename(path)));
  if ((now?.hash ?? null) === before) return true;
  if (!now || now.mode === 'link' || now.hash === after || before === null || after === null) return false;
  const read = (hash: string): Buffer => readBlob(blobDir(workspace, runId), hash);
  const content = readFileSync(path);
  return carryChange(read(after), read(before), content)?.equals(content) ?? false;
}

/** The paths whose changes by a run's commands could not be recorded. */
export function listUnrecorded(workspace: Workspace, runId: string): readonly string[] {
  return journalled(workspace, inCheckout(workspace, runId)).missed;
}

/** Makes one step of those that follow each other with nobody else's change in between. */
function joined(changes: readonly FileChange[]): FileChange[] {
  const steps: FileChange[] = [];
  for (const change of changes) {
    const last = steps.at(-1);
    // A command also sees what other calls changed while it ran.
    if (last && change.unnamed && last.after?.hash === change.after?.hash) continue;
    const follows = last && last.after?.hash === change.before?.hash && last.unnamed === change.unnamed;
    if (follows) steps.pop();
    steps.push(follows ? { ...change, before: last.before } : change);
  }
  return steps.filter(({ before, after }) => before?.hash !== after?.hash || hasNewMode({ before, after }));
}

function hasNewMode({ before, after }: Pick<FileChange, 'before' | 'after'>): boolean {
  return before?.mode !== undefined && after?.mode !== undefined && before.mode !== after.mode;
}

/** Takes steps out of a file, the latest first, up to one whose lines somebody else has changed too. */
function undo(
  steps: readonly FileChange[],
  start: FileState,
  blobs: string,
): { state: FileState; stuckAt?: FileChange } {
  const read = ({ hash }: { hash: string }): Buffer => readBlob(blobs, hash);
  let state = start;
  for (const step of steps.toReversed()) {
    const { before, after } = step;
    const mode = (hasNewMode(step) ? before?.mode : state?.mode) ?? before?.mode ?? 0o644;
    if (state?.hash === after?.hash || state?.hash === before?.hash) {
      state = before && { hash: before.hash, mode };
      continue;
    }
    const content = state && before && after && mode !== 'link' && carryChange(read(after), read(before), read(state));
    if (!content) return { state, stuckAt: step };
    state = { hash: saveBlob(blobs, content), mode };
  }
  return { state };
}

/** Takes a run's changes out of the files, and keeps what others have changed before, between and since. */
export function revertEdits(workspace: Workspace, runId: string, options: RevertOptions = {}): Reverted {
  const { only, unnamed = [], documents } = options;
  const runs = inCheckout(workspace, runId);
  if (runs.some(({ status }) => isLive(status))) {
    throw new UserError('This run is still working. Stop it before you revert its edits.');
  }
  const [edits, blobs] = [listEdits(workspace, runId), blobDir(workspace, runId)];
  const [known, chosen, withUnnamed] = [new Set(edits.map(({ path }) => path)), new Set(only), new Set(unnamed)];
  const unknown = only?.find((path) => !known.has(path));
  if (unknown) throw new UserError(`Run ${runId} did not change ${unknown}. Check the path in its diff.`);

  const { folders, missed } = journalled(workspace, runs);
  const left = missed.map((path): Reverted['left'][number] => ({ path, why: 'unrecorded' }));
  const swaps: Swap[] = [];
  for (const { path, steps } of edits) {
    const isChosen = !only || chosen.has(path);
    const wanted = steps.filter((step) => (step.unnamed ? withUnnamed.has(path) : isChosen));
    const real = join(resolveLinks(dirname(path)), basename(path));
    const now = stateOf(real, blobs);
    const isBack = (state: FileState): boolean => state?.hash === steps[0]?.before?.hash && !steps.some(hasNewMode);
    if (documents?.unsaved(real) !== undefined) {
      if (wanted.length > 0) left.push({ path, why: 'unsaved' });
      continue;
    }
    if (isBack(now)) continue;
    const { state, stuckAt } = undo(wanted, now, blobs);
    const keepsUnnamed = !withUnnamed.has(path) && steps.some((step) => step.unnamed) && !isBack(state);
    if (keepsUnnamed || stuckAt) left.push({ path, why: keepsUnnamed ? 'unnamed' : 'edited' });
    if (!isSame(now, state)) swaps.push({ path: real, before: now, after: state });
  }
  const done = unobstructed(workspace.root, swaps);
  const made = only ? folders.filter((folder) => done.some(({ path }) => isInside(folder, path))) : folders;
  swapFiles(workspace.root, blobs, done, made);
  const reverted = new Set(done.map(({ path }) => path));
  for (const { path } of swaps) if (!reverted.has(path)) left.push({ path, why: 'edited' });
  return { reverted: [...reverted], left };
}

export async function patchOfEdits(workspace: Workspace, runId: string, edits: readonly Edit[]): Promise<string> {
  const read = (hash: string | null): string | undefined =>
    hash === null ? undefined : readBlob(blobDir(workspace, runId), hash).toString();
  const patches = edits.map(async ({ path, before, after }) => {
    const [name, old, now = ''] = [shownPath(workspace.root, path), read(before), read(after)];
    if (old?.includes('\0') || now.includes('\0')) return `Binary files a/${name} and b/${name} differ\n`;
    const patch = await unifiedDiff(name, old, now, DIFF_PATIENCE_MS);
    return after === null ? patch.replace(/^\+\+\+ .*/m, '+++ /dev/null') : patch;
  });
  return (await Promise.all(patches)).join('');
}
