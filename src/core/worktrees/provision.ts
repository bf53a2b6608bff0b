// What a worktree holds besides the files of its branch.
import { constants, cpSync, existsSync, lstatSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Settings } from '../config/settings/settings.ts';
import { attempt, ifPresent, UserError } from '../system/errors.ts';
import { isInside, type Mirror, shownPath } from '../system/paths.ts';
import type { Checkout } from './checkout.ts';
import { findDependencies, makeRoom, provideDependencies } from './dependencies.ts';
import type { WorktreeRecord } from './records.ts';
import { SUBMODULE } from './trees.ts';

/** Dependencies and caches, which tools make again. Any other file that git ignores may be somebody's work. */
const DISPOSABLE = `node_modules .next .turbo .eslintcache *.tsbuildinfo coverage .coverage
  .venv venv .tox __pycache__ *.pyc *.egg-info .*_cache target .gradle .cache .DS_Store`.split(/\s+/);

type Provisions = Pick<WorktreeRecord, 'links' | 'copies'>;

/**
 * Gives a copy of the checkout `repository` the ignored files that it needs, as the settings are now. It can be called
 * again with what it gave before. `source` is the checkout that the copy was made from.
 */
export async function provision(
  source: Checkout,
  root: string,
  settings: Settings,
  { repository, path, ...before }: Pick<WorktreeRecord, 'repository' | 'path'> & Partial<Provisions>,
): Promise<Provisions> {
  const mirror = { checkout: repository, worktree: path };
  const links = linkDirectories(mirror, root, settings.worktree.symlinkDirectories);
  for (const link of before.links ?? []) if (!links.includes(link) && isLinked(mirror, link)) rmSync(join(path, link));
  const [copies, dependencies] = await Promise.all([
    copyIncluded(source, root, path, before.copies ?? {}),
    findDependencies(source.at(repository), root),
  ]);
  provideDependencies(mirror, dependencies);
  return { links, copies };
}

/** The directories that the settings name. A name counts from the workspace, else from the top folder. */
export function linkedDirectories(top: string, root: string, names: readonly string[]): string[] {
  return names.flatMap((name) => {
    const target = [root, top].map((folder) => resolve(folder, name)).find(existsSync);
    if (target && !isInside(top, target)) {
      throw new UserError(`worktree.symlinkDirectories names "${name}", which is outside the repository. Remove it.`);
    }
    return target ?? [];
  });
}

function linkDirectories(mirror: Mirror, root: string, names: readonly string[]): string[] {
  return linkedDirectories(mirror.checkout, root, names).flatMap((target) => {
    const path = shownPath(mirror.checkout, target);
    if (makeRoom(mirror.worktree, path)) symlinkSync(target, join(mirror.worktree, path), 'junction');
    return isLinked(mirror, path) ? [path] : [];
  });
}

function isLinked({ checkout, worktree }: Mirror, path: string): boolean {
  return attempt(() => resolve(readlinkSync(join(worktree, path)))) === join(checkout, path);
}

/** Copies the untracked files that `.worktreeinclude` names, and gives the stamp of each copy. */
async function copyIncluded(
  source: Checkout,
  root: string,
  worktree: string,
  earlier: WorktreeRecord['copies'],
): Promise<WorktreeRecord['copies']> {
  // The search goes through every ignored folder, so it is skipped when there is no such file.
  if (![source.dir, root].some((dir) => existsSync(join(dir, '.worktreeinclude')))) return earlier;
  const paths = await source.list([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-per-directory=.worktreeinclude',
  ]);
  const copies = { ...earlier };
  for (const path of paths) {
    if (path.endsWith('/') || Object.hasOwn(earlier, path) || !makeRoom(worktree, path)) continue;
    cpSync(join(source.dir, path), join(worktree, path), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
    copies[path] = stampOf(join(worktree, path));
  }
  return copies;
}

/** What Deputy put into a worktree and nobody has changed since. It is never part of the agent's work. */
export function provisionedPaths({ path: dir, links, copies }: WorktreeRecord): string[] {
  const unchanged = Object.keys(copies).filter((path) => copies[path] === ifPresent(() => stampOf(join(dir, path))));
  return [...links, ...unchanged];
}

function stampOf(path: string): string {
  const { size, mtimeMs } = lstatSync(path);
  return `${size} ${mtimeMs}`;
}

async function submodulesOf(checkout: Checkout, tree: string): Promise<{ path: string; commit: string }[]> {
  const lines = await checkout.list(['ls-tree', '-r', '-d', '-z', tree]);
  return lines
    .filter((line) => line.startsWith(SUBMODULE))
    .map((line) => ({ path: line.slice(line.indexOf('\t') + 1), commit: line.split(/[ \t]/)[2] ?? '' }));
}

/** Git leaves submodules empty. These are cloned from the user's own, with no network. */
export async function fillSubmodules(source: Checkout, worktree: Checkout): Promise<void> {
  for (const { path, commit } of await submodulesOf(worktree, 'HEAD')) {
    const [from, to] = [source.at(join(source.dir, path)), worktree.at(join(worktree.dir, path))];
    if (!existsSync(join(from.dir, '.git')) || !isEmpty(to.dir) || !(await from.resolve(commit))) continue;
    await worktree.run(['clone', '--quiet', '--shared', '--no-checkout', from.dir, to.dir]);
    await to.run(['checkout', '--quiet', '--detach', commit]);
    await fillSubmodules(from, to);
  }
}

function isEmpty(dir: string): boolean {
  return ifPresent(() => readdirSync(dir))?.length === 0;
}

/** Work that the branch cannot hold: new or changed files that git ignores, and changed inner repositories. */
export async function unversionedWork(worktree: Checkout, record: WorktreeRecord): Promise<string[]> {
  const others = await worktree.list(['ls-files', '-z', '--others', ...DISPOSABLE.map((name) => `--exclude=${name}`)]);
  const ours = new Set(provisionedPaths(record));
  const work = others.map((path) => path.replace(/\/$/, '')).filter((path) => !ours.has(path));
  const began = new Map((await submodulesOf(worktree, record.base)).map(({ path, commit }) => [path, commit]));
  for (const { path } of await submodulesOf(worktree, 'HEAD')) {
    const inner = worktree.at(join(worktree.dir, path));
    if (!existsSync(inner.dir) || isEmpty(inner.dir)) continue;
    const untouched =
      existsSync(join(inner.dir, '.git')) &&
      (await inner.resolve('HEAD')) === began.get(path) &&
      (await inner.run(['status', '--porcelain', '--untracked-files=normal'])) === '' &&
      (await inner.run(['rev-list', '-1', '--all', '--not', '--remotes', '--tags', 'HEAD'])) === '';
    if (!untouched) work.push(path);
  }
  return work;
}
