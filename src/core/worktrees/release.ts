// What becomes of a worktree when no run works in it any more.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Checkout, repositoryOf, type Site } from './checkout.ts';
import { storedTip } from './create.ts';
import { writtenIn } from './edits.ts';
import { provisionedPaths, unversionedWork } from './provision.ts';
import { deleteRecord, saveRecord, type WorktreeRecord } from './records.ts';
import { hasFolder, recoveryRef, removeWorktree } from './remove.ts';
import { stateOf } from './swap.ts';
import { commitTree, differences, isSubmodule, presentTree, withFolders } from './trees.ts';

export interface Work {
  readonly tip: string;
  /** Paths that are in the folder only. */
  readonly unversioned: readonly string[];
}

/** Commits a worktree's files to its branch, wherever the agent has left HEAD. */
export async function commitWork(site: Site, record: WorktreeRecord): Promise<Work> {
  const repository = repositoryOf(site, record);
  if (!hasFolder(record)) return { tip: await storedTip(repository, record), unversioned: [] };

  const worktree = repository.at(record.path);
  const ref = `refs/heads/${record.branch}`;
  const [tree, head, stored] = await Promise.all([
    treeOfFolder(worktree, record),
    worktree.resolve('HEAD'),
    storedTip(repository, record),
  ]);
  const ends = [...new Set([head ?? stored, stored, record.base])];
  const parents = ends.length > 1 ? (await worktree.run(['merge-base', '--independent', ...ends])).split('\n') : ends;
  const [parent = stored] = parents;
  const isCommitted = parents.length === 1 && tree === (await worktree.run(['rev-parse', `${parent}^{tree}`]));
  const tip = isCommitted ? parent : await commitTree(worktree, tree, parents, `Work of run ${record.ownerId}\n`);
  await worktree.run(['update-ref', ref, tip]);
  await worktree.run(['symbolic-ref', 'HEAD', ref]);
  await worktree.run(['reset', '--quiet']);
  return { tip, unversioned: await unversionedOf(site, record) };
}

/** A file that Deputy copied in is the user's own, such as `.env`, and is never committed. */
export function treeOfFolder(worktree: Checkout, record: WorktreeRecord): Promise<string> {
  const withhold =
    Object.keys(record.copies).length > 0 ? (path: string) => Object.hasOwn(record.copies, path) : undefined;
  return presentTree(worktree, { drop: provisionedPaths(record), withhold });
}

/** Work that the branch cannot hold. What an agent wrote on purpose counts even in a folder of caches. */
export async function unversionedOf(site: Site, record: WorktreeRecord): Promise<string[]> {
  const worktree = repositoryOf(site, record).at(record.path);
  const found = await unversionedWork(worktree, record);
  const written = writtenIn(site.workspace, record).filter((path) => stateOf(join(record.path, path)));
  if (written.length === 0) return found;
  const known = new Set([...found, ...(await worktree.list(['ls-files', '-z']))]);
  return [...found, ...written.filter((path) => !withFolders(path).some((name) => known.has(name)))];
}

/** Keeps a worktree that holds work, and removes one that holds none. Gives the changed files. */
export async function releaseWorktree(site: Site, held: WorktreeRecord): Promise<string[]> {
  const record = { ...held, pid: undefined };
  if (!hasFolder(record) && existsSync(record.path)) {
    // Git can no longer tell what changed here, so all of it is kept.
    saveRecord(site.workspace, record);
    return ['.'];
  }
  const repository = repositoryOf(site, record);
  const { tip, unversioned } = await commitWork(site, record);
  const changes = (await differences(repository, record.base, tip)).filter((change) => !isSubmodule(change));
  const files = [...changes.map(({ after }) => after.path), ...unversioned];
  // An Apply whose changes the agent has since taken back must still be there to undo.
  const applied = record.applies.flatMap(({ entries }) => entries.map(({ path }) => path));
  if (files.length > 0 || applied.length > 0) {
    saveRecord(site.workspace, record);
    return files.length > 0 ? files : [...new Set(applied)];
  }
  if (tip !== record.base) await repository.run(['update-ref', recoveryRef(record), tip]);
  await removeWorktree(site, record);
  deleteRecord(site.workspace, record.ownerId);
  return [];
}
