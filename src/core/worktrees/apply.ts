import { join } from 'node:path';
import type { Documents } from '../context/host.ts';
import { UserError } from '../system/errors.ts';
import { baseline, type Change, changesBetween } from './changes.ts';
import { asFields, type Checkout, repositoryOf, type Site } from './checkout.ts';
import { readDraft } from './drafts.ts';
import { withIdleWorktree } from './find.ts';
import { type Conflict, mergeTrees, plainName } from './merge.ts';
import { backupDir, saveRecord } from './records.ts';
import { commitWork } from './release.ts';
import { type FileState, isSame, obstructed, reversed, type Swap, stateOf, swapFiles } from './swap.ts';
import { ABSENT, type Difference, differences, type Entry, overlay, presentTree, withScratch } from './trees.ts';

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
  return withIdleWorktree(workspace, ownerId, async (record) => {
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
    const [yours, agents] = await Promise.all([
      presentTree(repository, { add: [...seen.keys()].filter((path) => seen.get(path)) }),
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
    const contents = await checkedOut(repository, tree, writes, blobs);
    const swaps = writes.map((write): Swap => {
      const { path } = write.after;
      const before = write.before.mode === ABSENT ? null : (seen.get(path) ?? stateOf(join(root, path), blobs));
      return { path, before, after: keepingPermissions(contents.get(path) ?? null, before, write) };
    });
    const refusal = refusalOf(root, swaps, options.documents);
    if (refusal) return refusal;

    // Recorded first, so that Undo also mends an Apply that a crash cut short.
    saveRecord(workspace, { ...record, applies: [...record.applies, { entries, swaps }] });
    try {
      swapFiles(root, blobs, swaps);
    } catch (error) {
      saveRecord(workspace, record);
      throw error;
    }
    return { kind: 'done', files: changes.map(({ path }) => path).filter((path) => !isResolved(path)) };
  });
}

/** Puts back the files of the last Apply. One that has been edited since is a conflict. */
export function undoApply(site: Site, ownerId: string, documents?: Documents): Promise<Applied> {
  const { workspace } = site;
  return withIdleWorktree(workspace, ownerId, async (record) => {
    const last = record.applies.at(-1);
    if (!last) throw new UserError('Nothing of this work has been applied, so there is nothing to undo.');
    const root = record.repository;
    const swaps = reversed(last.swaps).filter(({ path, after }) => !isSame(stateOf(join(root, path)), after));
    const refusal = refusalOf(root, swaps, documents);
    if (refusal) return refusal;
    swapFiles(root, backupDir(workspace, ownerId), swaps);
    saveRecord(workspace, { ...record, applies: record.applies.slice(0, -1) });
    return { kind: 'done', files: swaps.map(({ path }) => path) };
  });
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

/** A path, and each folder above it. */
function withFolders(path: string): string[] {
  return ['.', ...path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))];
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

/** The merged files as git would write them, line endings and filters included. */
function checkedOut(
  repository: Checkout,
  tree: string,
  writes: readonly Difference[],
  blobs: string,
): Promise<Map<string, FileState>> {
  const paths = writes.filter(({ after }) => after.mode !== ABSENT).map(({ after }) => after.path);
  return withScratch(repository, async (indexed, folder) => {
    const files = join(folder, 'files');
    await indexed.run(['read-tree', tree]);
    await indexed.run(['checkout-index', `--prefix=${files}/`, '-z', '--stdin'], asFields(paths));
    const states = new Map(paths.map((path) => [path, stateOf(join(files, path), blobs)]));
    const missing = paths.find((path) => !states.get(path));
    if (missing) throw new UserError(`Git could not write "${missing}" on this system. Choose the other files.`);
    return states;
  });
}

/** Git knows only whether a file is executable. Who may read it stays as the user set it. */
function keepingPermissions(next: FileState, present: FileState, { before, after }: Difference): FileState {
  if (typeof next?.mode !== 'number' || typeof present?.mode !== 'number') return next;
  if (before.mode === after.mode) return { ...next, mode: present.mode };
  const executable = next.mode & 0o100 ? (present.mode & 0o444) >> 2 : 0;
  return { ...next, mode: (present.mode & ~0o111) | executable };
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
