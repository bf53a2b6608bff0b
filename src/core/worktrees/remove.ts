import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ifPresent } from '../system/errors.ts';
import { removeFolder } from '../system/files.ts';
import { type Checkout, repositoryOf, type Site } from './checkout.ts';
import { saveRecord, type WorktreeRecord } from './records.ts';
import { SUBMODULE } from './trees.ts';

export function recoveryRef({ ownerId }: WorktreeRecord): string {
  return `refs/deputy/discarded/${ownerId}`;
}

/** Whether the folder is a whole worktree. Without its `.git` file, git would take it for part of what lies above. */
export function hasFolder({ path, incomplete }: WorktreeRecord): boolean {
  return !incomplete && existsSync(join(path, '.git'));
}

/** Removes a worktree whose work is committed, and its branch. */
export async function removeWorktree(site: Site, whole: WorktreeRecord): Promise<void> {
  // A folder that git no longer knows is left alone, since nothing in it could be committed.
  if (!hasFolder(whole) && existsSync(whole.path)) return;
  const repository = repositoryOf(site, whole);
  const hadFolder = hasFolder(whole);
  const record = saveRecord(site.workspace, { ...whole, incomplete: true });
  if (hadFolder && site.git.removeWorktree && !record.untrusted) {
    await clearUnversioned(repository.at(record.path));
    await site.git.removeWorktree(repository.dir, record.path);
  }
  await clearRemains(site, record);
}

/** Node unlinks links and junctions, where some versions of git follow them. Git also refuses filled submodules. */
async function clearUnversioned(worktree: Checkout): Promise<void> {
  const [others, inner, modules] = await Promise.all([
    worktree.list(['ls-files', '-z', '--others', '--directory']),
    submodulesIn(worktree),
    worktree.run(['rev-parse', '--git-path', 'modules']),
  ]);
  for (const path of [...others, ...inner, modules]) await removeFolder(resolve(worktree.dir, path));
  for (const path of inner) mkdirSync(join(worktree.dir, path), { recursive: true });
}

export async function submodulesIn(checkout: Checkout): Promise<string[]> {
  const staged = await checkout.list(['ls-files', '-z', '--stage']);
  return staged.filter((line) => line.startsWith(SUBMODULE)).map((line) => line.slice(line.indexOf('\t') + 1));
}

/** Removes whatever there is of a worktree and its branch. `git worktree prune` would forget the user's own as well. */
export async function clearRemains(site: Site, record: WorktreeRecord): Promise<void> {
  const repository = repositoryOf(site, record);
  const { own } = await gitDirsOf(repository, record);
  for (const dir of [record.path, ...own]) await removeFolder(dir);
  // Unlike deleting the ref, this refuses a branch that the user has checked out.
  await repository.attempt(['branch', '--delete', '--force', record.branch]);
  saveRecord(site.workspace, { ...record, incomplete: undefined });
}

/** The repository's git folder, and those in it that git made for this worktree, even if it did not finish. */
export async function gitDirsOf(
  repository: Checkout,
  { path }: WorktreeRecord,
): Promise<{ common: string; own: string[] }> {
  const common = resolve(repository.dir, await repository.run(['rev-parse', '--git-common-dir']));
  const names = ifPresent(() => readdirSync(join(common, 'worktrees'))) ?? [];
  const isOwn = (name: string): boolean => {
    const link = ifPresent(() => readFileSync(join(common, 'worktrees', name, 'gitdir'), 'utf8').trim());
    return link ? resolve(common, 'worktrees', name, link) === join(path, '.git') : name === basename(path);
  };
  return { common, own: names.filter(isOwn).map((name) => join(common, 'worktrees', name)) };
}

function asideDir({ path }: WorktreeRecord): string {
  return `${path}.discarded`;
}

/** Moves what no commit can hold out of a worktree that is about to be discarded. */
export function setAside(record: WorktreeRecord, paths: readonly string[]): void {
  for (const path of paths) move(join(record.path, path), join(asideDir(record), path));
}

export function bringBack(record: WorktreeRecord): void {
  const merge = (from: string, to: string): void => {
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, target] = [join(from, entry.name), join(to, entry.name)];
      const isPlainFolder = entry.isDirectory() && !existsSync(join(source, '.git'));
      if (isPlainFolder) merge(source, target);
      else move(source, target);
    }
  };
  if (!existsSync(asideDir(record))) return;
  merge(asideDir(record), record.path);
  rmSync(asideDir(record), { recursive: true });
}

function move(from: string, to: string): void {
  rmSync(to, { recursive: true, force: true });
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}
