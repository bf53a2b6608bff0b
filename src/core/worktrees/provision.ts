// What a worktree holds besides the files of its branch.
import { constants, cpSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, UserError } from '../system/errors.ts';
import { isInside, shownPath } from '../system/paths.ts';
import type { Checkout } from './checkout.ts';
import type { WorktreeRecord } from './records.ts';
import { SUBMODULE } from './trees.ts';

/** Dependencies and caches, which tools make again. Any other file that git ignores may be somebody's work. */
const DISPOSABLE = `node_modules .next .turbo .eslintcache *.tsbuildinfo coverage .coverage
  .venv venv .tox __pycache__ *.pyc *.egg-info .*_cache target .gradle .cache .DS_Store`.split(/\s+/);

/** Links the directories that the settings name. A name counts from the workspace, else from the top folder. */
export function linkDirectories(record: WorktreeRecord, root: string, names: readonly string[]): string[] {
  return names.flatMap((name) => {
    const target = [root, record.repository].map((folder) => resolve(folder, name)).find(existsSync);
    if (!target) return [];
    if (!isInside(record.repository, target)) {
      throw new UserError(`worktree.symlinkDirectories names "${name}", which is outside the repository. Remove it.`);
    }
    const path = shownPath(record.repository, target);
    if (!makeRoom(record.path, path)) return [];
    symlinkSync(target, join(record.path, path), 'junction');
    return [path];
  });
}

/** Copies the untracked files that `.worktreeinclude` names, and gives the stamp of each copy. */
export async function copyIncluded(
  source: Checkout,
  root: string,
  worktree: string,
): Promise<WorktreeRecord['copies']> {
  // The search goes through every ignored folder, which is worth sparing.
  if (![source.dir, root].some((dir) => existsSync(join(dir, '.worktreeinclude')))) return {};
  const paths = await source.list([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-per-directory=.worktreeinclude',
  ]);
  const copies: WorktreeRecord['copies'] = {};
  for (const path of paths) {
    if (path.endsWith('/') || !makeRoom(worktree, path)) continue;
    cpSync(join(source.dir, path), join(worktree, path), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
    copies[path] = stampOf(join(worktree, path));
  }
  return copies;
}

/** Makes the folders above a new path. Gives false when the path is taken or lies behind a link. */
function makeRoom(worktree: string, path: string): boolean {
  const full = join(worktree, path);
  let above = dirname(full);
  while (!existsSync(above)) above = dirname(above);
  if (realpathSync.native(above) !== above || ifPresent(() => lstatSync(full))) return false;
  mkdirSync(dirname(full), { recursive: true });
  return true;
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
