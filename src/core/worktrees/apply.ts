import { join } from 'node:path';
import type { Documents } from '../context/host.ts';
import { isSecret } from '../permissions/paths.ts';
import { UserError } from '../system/errors.ts';
import type { Workspace } from '../system/workspace.ts';
import { baseline, type Change, changesBetween } from './changes.ts';
import { repositoryOf, type Site } from './checkout.ts';
import { swapsOf } from './contents.ts';
import { readDraft } from './drafts.ts';
import { withIdleWorktree } from './find.ts';
import { type Conflict, mergeTrees, plainName } from './merge.ts';
import { backupDir, saveRecord, type WorktreeRecord } from './records.ts';
import { commitWork } from './release.ts';
import { isSame, missingFolders, obstructed, reversed, type Swap, stateOf, swapFiles } from './swap.ts';
import { ABSENT, differences, type Entry, overlay, presentTree, withFolders } from './trees.ts';

export interface ApplyOptions {
  /** Files or folders, from the top of the repository. By default, all. */
  readonly only?: readonly string[];
  /** Files in conflict that the user has put right. They stay as they are. */
  readonly resolved?: readonly string[];
  /** Files in conflict whose drafts the user has finished. */
  readonly drafted?: readonly string[];
  readonly documents?: Documents;
}

/** Only `done` has changed anything. Paths count from the top of the repository. */
export type Applied =
  | { readonly kind: 'done'; readonly files: readonly string[] }
  | { readonly kind: 'unsaved'; readonly files: readonly string[] }
  | { readonly kind: 'conflict'; readonly conflicts: readonly Conflict[] };

/** Merges an agent's work into the user's files. Their index, stash and HEAD stay as they are. */
export function applyWorktree(site: Site, ownerId: string, options: ApplyOptions = {}): Promise<Applied> {
  const { workspace } = site;
  return withIdleWorktree(site, ownerId, async (record) => {
    if (record.discarded) throw new UserError('This work was discarded. To apply it, recover it first.');
    const repository = repositoryOf(site, record);
    const root = repository.dir;
    const [{ tip }, base] = await Promise.all([commitWork(site, record), baseline(repository, record)]);
    const changes = choose(await changesBetween(repository, base, tip), options.only);
    if (changes.length === 0) return { kind: 'done', files: [] };
    const entries = changes.flatMap(entriesOf);
    const unsaved = unsavedAmong(root, entries, options.documents);
    if (unsaved) return unsaved;

    // Read before the merge, so that a file saved in the meantime is noticed and not overwritten.
    const blobs = backupDir(workspace, ownerId);
    const seen = new Map(entries.map(({ path }) => [path, stateOf(join(root, path), blobs)]));
    const withheld = new Set(record.withheld);
    const [yours, agents] = await Promise.all([
      presentTree(repository, {
        add: [...seen.keys()].filter((path) => seen.get(path)),
        withhold: (path) => isSecret(`/${path}`) || withheld.has(path),
      }),
      overlay(repository, base, entries),
    ]);
    const merged = await mergeTrees(repository, { base, yours, agents });
    const isResolved = resolvedTest(options.resolved ?? [], changes);
    const [conflicts, drafts]: [Conflict[], Entry[]] = [[], []];
    for (const conflict of merged.conflicts.filter(({ path }) => !isResolved(path))) {
      const draft = options.drafted?.includes(conflict.path) && (await readDraft(site, record, conflict));
      if (draft) drafts.push(draft);
      else conflicts.push(conflict);
    }
    if (conflicts.length > 0) return { kind: 'conflict', conflicts };

    const tree = await overlay(repository, merged.tree, drafts);
    const writes = (await differences(repository, yours, tree)).filter(({ after }) => !isResolved(after.path));
    const { swaps, clashes } = await swapsOf(repository, blobs, { yours, merged: tree, writes, changes, seen });
    if (clashes.length > 0) return { kind: 'conflict', conflicts: clashes.map((path) => ({ path })) };
    const refusal = refusalOf(root, swaps, options.documents);
    if (refusal) return refusal;

    const apply = {
      entries,
      swaps,
      newFolders: missingFolders(
        root,
        swaps.map(({ path }) => path),
      ),
    };
    swapRecorded(workspace, record, record.applies, apply, () => swapFiles(root, blobs, swaps));
    saveRecord(workspace, { ...record, applies: [...record.applies, apply] });
    return { kind: 'done', files: changes.map(({ path }) => path).filter((path) => !isResolved(path)) };
  });
}

/** Puts back the files of the last Apply. One that has been edited since is a conflict. */
export function undoApply(site: Site, ownerId: string, documents?: Documents): Promise<Applied> {
  const { workspace } = site;
  return withIdleWorktree(site, ownerId, async (record) => {
    const last = record.applies.at(-1);
    if (!last) throw new UserError('Nothing of this work has been applied, so there is nothing to undo.');
    const root = record.repository;
    const swaps = reversed(last.swaps).filter(({ path, after }) => !isSame(stateOf(join(root, path)), after));
    const refusal = refusalOf(root, swaps, documents);
    if (refusal) return refusal;
    const earlier = record.applies.slice(0, -1);
    swapRecorded(workspace, record, earlier, last, () =>
      swapFiles(root, backupDir(workspace, ownerId), swaps, last.newFolders),
    );
    saveRecord(workspace, { ...record, applies: earlier });
    return { kind: 'done', files: swaps.map(({ path }) => path) };
  });
}

/** Marks an Apply as unfinished while its files change, so that it is taken back whole if the process dies. */
function swapRecorded(
  workspace: Workspace,
  record: WorktreeRecord,
  earlier: WorktreeRecord['applies'],
  apply: WorktreeRecord['applies'][number],
  swap: () => void,
): void {
  saveRecord(workspace, { ...record, applies: [...earlier, { ...apply, unfinishedBy: process.pid }] });
  try {
    swap();
  } catch (error) {
    saveRecord(workspace, record);
    throw error;
  }
}

function choose(changes: readonly Change[], only: readonly string[] | undefined): readonly Change[] {
  const names = new Set(only);
  const namesOf = ({ before, after }: Change): string[] => [before.path, after.path].flatMap(withFolders);
  const known = new Set(changes.flatMap(namesOf));
  const unknown = only?.find((name) => !known.has(name));
  if (unknown) throw new UserError(`The agent has no unapplied change to "${unknown}". Check the path in its diff.`);
  const chosen = only ? changes.filter((change) => namesOf(change).some((name) => names.has(name))) : changes;
  const garbled = chosen.flatMap(namesOf).find((name) => name.includes('\uFFFD'));
  if (garbled) throw new UserError(`The name "${garbled}" is not UTF-8. Rename it in the worktree, or choose files.`);
  return chosen;
}

function entriesOf({ kind, before, after }: Change): Entry[] {
  return kind === 'renamed' ? [{ ...before, mode: ABSENT }, after] : [after];
}

/** Resolving a file that the agent renamed also keeps it under its old name. */
function resolvedTest(resolved: readonly string[], changes: readonly Change[]): (path: string) => boolean {
  const names = new Set(resolved);
  for (const { before, path } of changes) if (names.has(path)) names.add(before.path);
  return (path) => withFolders(plainName(path)).some((name) => names.has(name));
}

function refusalOf(root: string, swaps: readonly Swap[], documents: Documents | undefined): Applied | undefined {
  const conflicts = obstructed(root, swaps).map(({ path }) => ({ path }));
  return conflicts.length > 0 ? { kind: 'conflict', conflicts } : unsavedAmong(root, swaps, documents);
}

function unsavedAmong(
  root: string,
  among: readonly { readonly path: string }[],
  documents: Documents | undefined,
): Applied | undefined {
  const files = among.map(({ path }) => path).filter((path) => documents?.unsaved(join(root, path)) !== undefined);
  return files.length > 0 ? { kind: 'unsaved', files } : undefined;
}
