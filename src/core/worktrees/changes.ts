// What an agent changed in its worktree. Reading it changes nothing, so it is safe while the agent works.
import { join } from 'node:path';
import { type Checkout, repositoryOf, type Site } from './checkout.ts';
import { storedTip } from './create.ts';
import type { WorktreeRecord } from './records.ts';
import { treeOfFolder, unversionedOf } from './release.ts';
import { hasFolder } from './remove.ts';
import { isSame, stateOf } from './swap.ts';
import { ABSENT, type Difference, differences, isSubmodule, overlay } from './trees.ts';

const FORMS = { exact: '--binary', plain: '--textconv' };

export interface Change extends Difference {
  /** From the top of the repository. */
  readonly path: string;
  readonly kind: 'added' | 'deleted' | 'renamed' | 'modified';
}

export async function changesBetween(repository: Checkout, from: string, to: string): Promise<Change[]> {
  const found = await differences(repository, from, to, '--find-renames');
  return found
    .filter((change) => !isSubmodule(change))
    .map((change) => ({ ...change, path: change.after.path, kind: kindOf(change) }));
}

function kindOf({ before, after }: Difference): Change['kind'] {
  if (before.mode === ABSENT) return 'added';
  if (after.mode === ABSENT) return 'deleted';
  return before.path === after.path ? 'modified' : 'renamed';
}

function workTree(repository: Checkout, record: WorktreeRecord): Promise<string> {
  if (!hasFolder(record)) return storedTip(repository, record);
  return treeOfFolder(repository.at(record.path), record);
}

/** The agent's starting point, plus those of its changes that were applied and are still in the user's files. */
export async function baseline(repository: Checkout, record: WorktreeRecord): Promise<string> {
  const takenBack = new Set<string>();
  const applied = record.applies.flatMap(({ entries, swaps }) => {
    for (const { path, before } of swaps) if (isSame(stateOf(join(repository.dir, path)), before)) takenBack.add(path);
    return entries.filter(({ path }) => !takenBack.has(path));
  });
  return overlay(repository, record.base, applied);
}

/** All that the agent changed, and none of what the user had changed before it started. */
export async function listChanges(site: Site, record: WorktreeRecord): Promise<Change[]> {
  const repository = repositoryOf(site, record);
  return changesBetween(repository, record.base, await workTree(repository, record));
}

/** What Apply would take now. */
export async function pendingChanges(site: Site, record: WorktreeRecord): Promise<Change[]> {
  const repository = repositoryOf(site, record);
  return changesBetween(repository, await baseline(repository, record), await workTree(repository, record));
}

/** Work that Apply cannot take: files that git ignores, and changed submodules. */
export async function listUnversioned(site: Site, record: WorktreeRecord): Promise<string[]> {
  if (!hasFolder(record)) return [];
  const changed = new Set((await listChanges(site, record)).map(({ path }) => path));
  return (await unversionedOf(site, record)).filter((path) => !changed.has(path));
}

/** The agent's changes as a patch that `git apply` takes, or as one to read: without binary data, and decrypted. */
export async function patchOf(
  site: Site,
  record: WorktreeRecord,
  { form = 'exact', only = [] }: { readonly form?: keyof typeof FORMS; readonly only?: readonly string[] } = {},
): Promise<Buffer> {
  const repository = repositoryOf(site, record);
  const options = ['--patch', '--find-renames', '--ignore-submodules', FORMS[form]];
  const trees = [record.base, await workTree(repository, record)];
  return repository.bytes(['--literal-pathspecs', 'diff-tree', ...options, ...trees, '--', ...only]);
}
