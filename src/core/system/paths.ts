import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { attempt } from './errors.ts';

/** Whether a path is the folder or lies below it. Links are not resolved. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The absolute form of a path as people write it: from `base`, or with `~` for the home folder. */
export function resolveWritten(home: string, base: string, path: string): string {
  return /^~([/\\]|$)/.test(path) ? resolve(home, `.${path.slice(1)}`) : resolve(base, path);
}

/** A path as people and models read it: relative with forward slashes inside the folder, else absolute. */
export function shownPath(folder: string, path: string): string {
  return isInside(folder, path) ? relative(folder, path).replaceAll(sep, '/') || '.' : path;
}

export function isInAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isInside(folder, path));
}

export function slashed(path: string): string {
  return sep === '/' ? path : path.replaceAll(sep, '/');
}

const MAX_LINKS = 40;

/** Where a path leads, also when its end, or the target of a link, does not exist yet. */
export function resolveLinks(path: string, links = { left: MAX_LINKS }): string {
  // Looking up a network path on Windows would send the user's credentials to that host.
  if (path.startsWith('\\\\')) return path;
  const missing: string[] = [];
  for (let start = path; start !== dirname(start); start = dirname(start)) {
    const real = attempt(() => realpathSync.native(start));
    if (real === undefined) {
      missing.unshift(basename(start));
      continue;
    }
    const [next, ...rest] = missing;
    if (next === undefined) return real;
    return followMissing(real, next, rest, links);
  }
  return resolve(path);
}

function followMissing(real: string, next: string, rest: readonly string[], links: { left: number }): string {
  const path = join(real, next);
  const isLink = attempt(() => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  if (!isLink && !rest.includes('..')) return join(path, ...rest);
  if (links.left-- === 0) return join(path, ...rest);
  // `new/../link` leads through the link as soon as something makes the folder `new`.
  if (!isLink) return resolveLinks(join(path, ...rest), links);
  const target = readlinkSync(path);
  return resolveLinks([...(isAbsolute(target) ? [] : [real]), target, ...rest].join(sep), links);
}

/** The nearest folder at or above this one that holds `.git`. */
export function repositoryTop(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

/** The top folders of a checkout and of a copy of it. */
export interface Mirror {
  readonly checkout: string;
  readonly worktree: string;
}

/** For a path in a checkout, the same one in its copy. Any other path stays as it is. */
export function inWorktree(path: string, mirror: Mirror | undefined): string {
  if (!mirror || !isInside(mirror.checkout, path) || isInside(mirror.worktree, path)) return path;
  return join(mirror.worktree, relative(mirror.checkout, path));
}
