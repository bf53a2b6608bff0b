import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '../system/errors.ts';
import { type Checkout, repositoryOf, type Site } from './checkout.ts';
import type { WorktreeRecord } from './records.ts';
import { SUBMODULE } from './trees.ts';

export function recoveryRef({ ownerId }: WorktreeRecord): string {
  return `refs/deputy/discarded/${ownerId}`;
}

/** Without its `.git` file, git would take the folder for part of whatever repository lies above it. */
export function hasFolder({ path }: WorktreeRecord): boolean {
  return existsSync(join(path, '.git'));
}

/** Removes a worktree whose work is committed, and its branch. */
export async function removeWorktree(site: Site, record: WorktreeRecord): Promise<void> {
  const repository = repositoryOf(site, record);
  if (hasFolder(record)) {
    await clearUnversioned(repository.at(record.path));
    const isRemoved = !record.untrusted && (await site.git.removeWorktree?.(repository.dir, record.path));
    if (!isRemoved) await repository.run(['worktree', 'remove', record.path]);
    if (hasFolder(record)) throw new UserError(`Git did not remove ${record.path}. Close what uses it, and try again.`);
  }
  await unregister(repository, record);
}

/** Node unlinks links and junctions, where some versions of git follow them. Git also refuses filled submodules. */
async function clearUnversioned(worktree: Checkout): Promise<void> {
  const [others, staged, modules] = await Promise.all([
    worktree.list(['ls-files', '-z', '--others', '--directory']),
    worktree.list(['ls-files', '-z', '--stage']),
    worktree.run(['rev-parse', '--git-path', 'modules']),
  ]);
  const inner = staged.filter((line) => line.startsWith(SUBMODULE)).map((line) => line.slice(line.indexOf('\t') + 1));
  for (const path of [...others, ...inner, modules])
    rmSync(resolve(worktree.dir, path), { recursive: true, force: true });
  for (const path of inner) mkdirSync(join(worktree.dir, path), { recursive: true });
}

/** Makes git forget a worktree whose folder is gone. `git worktree prune` would forget the user's own as well. */
export async function unregister(repository: Checkout, { path, branch }: WorktreeRecord): Promise<void> {
  if (!existsSync(path)) await repository.attempt(['worktree', 'remove', '--force', '--force', path]);
  // Unlike deleting the ref, this refuses a branch that the user has checked out.
  await repository.attempt(['branch', '--delete', '--force', branch]);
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
