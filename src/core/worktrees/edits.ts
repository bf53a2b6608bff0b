// The safety net for runs that work in the user's own checkout: what their file tools changed, and taking it back.

import { realpathSync } from 'node:fs';
import { isLive } from '../../protocol/summary.ts';
import { runsOf } from '../../protocol/tree.ts';
import type { Documents } from '../context/host.ts';
import { readBlob } from '../journal/blobs.ts';
import { blobDir } from '../journal/paths.ts';
import { readEvents, readTree } from '../journal/store.ts';
import { ifPresent, UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { unifiedDiff } from '../system/text.ts';
import type { Workspace } from '../system/workspace.ts';
import { type Swap, stateOf, swapFiles } from './swap.ts';

const DIFF_PATIENCE_MS = 5000;

/** Both sides name blobs of the run's conversation. */
export interface Edit {
  /** Absolute. */
  readonly path: string;
  readonly before: string | null;
  readonly after: string;
  /** Somebody else changed the file between two of the run's edits. `before` is the file as they left it. */
  readonly interleaved: boolean;
}

export interface Reverted {
  readonly reverted: readonly Edit[];
  /** Changed since, on disk or in an editor, and left alone. */
  readonly edited: readonly Edit[];
}

/** The files that a run and its descendants changed outside worktrees. */
export function listEdits(workspace: Workspace, runId: string): Edit[] {
  const changes = runsOf(readTree(workspace, runId))
    .filter((summary) => summary.edits > 0 && !summary.worktreeOf)
    .flatMap((summary) => readEvents(workspace, summary.id))
    .sort((a, b) => a.at - b.at)
    .flatMap((event) => (event.type === 'tool_result' && event.details?.kind === 'change' ? [event.details] : []));
  const edits = new Map<string, Edit>();
  for (const { path, before, after } of changes) {
    const earlier = edits.get(path);
    const follows = earlier?.after === before;
    edits.set(path, follows ? { ...earlier, after } : { path, before, after, interleaved: earlier !== undefined });
  }
  return [...edits.values()].filter(({ before, after }) => before !== after);
}

/** Puts back each file that is still as the run left it. `only` holds absolute paths. */
export function revertEdits(
  workspace: Workspace,
  runId: string,
  { only, documents }: { readonly only?: readonly string[]; readonly documents?: Documents } = {},
): Reverted {
  if (runsOf(readTree(workspace, runId)).some((summary) => isLive(summary.status) && !summary.worktreeOf)) {
    throw new UserError('This run is still working. Stop it before you revert its edits.');
  }
  const edits = listEdits(workspace, runId);
  const unknown = only?.find((path) => !edits.some((edit) => edit.path === path));
  if (unknown) throw new UserError(`The file tools of run ${runId} did not change ${unknown}.`);

  const [reverted, edited, swaps]: [Edit[], Edit[], Swap[]] = [[], [], []];
  for (const edit of edits.filter(({ path }) => only?.includes(path) ?? true)) {
    const path = ifPresent(() => realpathSync.native(edit.path)) ?? edit.path;
    const now = stateOf(path);
    if ((now?.hash ?? null) === edit.before && documents?.unsaved(path) === undefined) continue;
    if (now?.hash !== edit.after || documents?.unsaved(path) !== undefined) edited.push(edit);
    else {
      reverted.push(edit);
      swaps.push({ path, before: now, after: edit.before === null ? null : { ...now, hash: edit.before } });
    }
  }
  swapFiles(workspace.root, blobDir(workspace, runId), swaps);
  return { reverted, edited };
}

export async function patchOfEdits(workspace: Workspace, runId: string, edits: readonly Edit[]): Promise<string> {
  const read = (hash: string): string => readBlob(blobDir(workspace, runId), hash).toString();
  const patches = edits.map(({ path, before, after }) =>
    unifiedDiff(
      shownPath(workspace.root, path),
      before === null ? undefined : read(before),
      read(after),
      DIFF_PATIENCE_MS,
    ),
  );
  return (await Promise.all(patches)).join('');
}
