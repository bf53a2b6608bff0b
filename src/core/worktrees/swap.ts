// The one way in which Apply, Undo and Revert change the user's files: all of them or none, and byte for byte.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readBlob, saveBlob } from '../journal/blobs.ts';
import { attempt, ifPresent, messageOf, UserError } from '../system/errors.ts';
import { isInside } from '../system/paths.ts';
import { sha256 } from '../system/text.ts';

/** A file's content, or a link's target, by its hash. Null when neither is there. */
export type FileState = { readonly hash: string; readonly mode: number | 'link' } | null;

export interface Swap {
  /** From the root folder, or absolute. */
  readonly path: string;
  readonly before: FileState;
  readonly after: FileState;
}

/** With `blobs`, it also stores the content there. */
export function stateOf(path: string, blobs?: string): FileState {
  const stats = ifPresent(() => fs.lstatSync(path));
  const isLink = stats?.isSymbolicLink();
  if (!stats || !(isLink || stats.isFile()) || !isOwnName(isLink ? dirname(path) : path)) return null;
  const content = isLink ? fs.readlinkSync(path, 'buffer') : fs.readFileSync(path);
  return { hash: blobs ? saveBlob(blobs, content) : sha256(content), mode: isLink ? 'link' : stats.mode & 0o7777 };
}

/** False for a path that leads through a link, or that matches a file only because letter case is ignored. */
function isOwnName(path: string): boolean {
  return fs.realpathSync.native(path).normalize() === path.normalize();
}

export function isSame(a: FileState, b: FileState): boolean {
  return a?.hash === b?.hash && a?.mode === b?.mode;
}

export function reversed(swaps: readonly Swap[]): Swap[] {
  return swaps.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

/** The swaps that would destroy something: the file is not as `before` says, or another file or folder is in the way. */
export function obstructed(root: string, swaps: readonly Swap[]): Swap[] {
  const leaving = new Set(swaps.filter(({ after }) => !after).map(({ path }) => resolve(root, path)));
  const isInTheWay = (path: string): boolean => {
    const stats = ifPresent(() => fs.lstatSync(path));
    if (!stats?.isDirectory()) return stats !== undefined && !leaving.has(path);
    return fs.readdirSync(path).some((name) => isInTheWay(join(path, name)));
  };
  const hasRoom = (path: string): boolean => {
    const above: string[] = [];
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) above.unshift(folder);
    const first = above.find((folder) => !ifPresent(() => fs.lstatSync(folder))?.isDirectory());
    if (first) return !isInTheWay(first);
    const stats = ifPresent(() => fs.lstatSync(path));
    return !isInTheWay(stats?.isFile() ? fs.realpathSync.native(path) : path);
  };
  return swaps.filter(({ path, before, after }) => {
    const full = resolve(root, path);
    return !isSame(stateOf(full), before) || (!before && after && !hasRoom(full));
  });
}

/** The swaps that can be carried out without the others. A file that stays may be in the way of another swap. */
export function unobstructed(root: string, swaps: readonly Swap[]): readonly Swap[] {
  const blocked = new Set(obstructed(root, swaps));
  return blocked.size === 0
    ? swaps
    : unobstructed(
        root,
        swaps.filter((swap) => !blocked.has(swap)),
      );
}

/** The folders above these paths that do not exist yet, from the root folder. */
export function missingFolders(root: string, paths: readonly string[]): string[] {
  const missing = new Set<string>();
  const isMissing = (folder: string): boolean => !ifPresent(() => fs.lstatSync(resolve(root, folder)))?.isDirectory();
  for (const path of paths) {
    for (let folder = dirname(path); folder !== dirname(folder) && isMissing(folder); folder = dirname(folder)) {
      missing.add(folder);
    }
  }
  return [...missing];
}

/**
 * Carries out swaps that nothing obstructs. `blobs` holds the content of both sides. Of the folders that end up empty
 * it removes those among `removable`, or by default all.
 */
export function swapFiles(root: string, blobs: string, swaps: readonly Swap[], removable?: readonly string[]): void {
  const made = missingFolders(
    root,
    swaps.map(({ path }) => path),
  );
  try {
    putAll(root, blobs, swaps, removable);
  } catch (error) {
    takeBack(root, blobs, swaps, made);
    throw new UserError(`A file could not be written, so none was changed: ${messageOf(error)}`);
  }
}

/** Reverses those of the swaps that the process `pid` got to. A file that has been edited since stays as it is. */
export function takeBack(
  root: string,
  blobs: string,
  swaps: readonly Swap[],
  made?: readonly string[],
  pid = process.pid,
): void {
  for (const { path } of swaps) attempt(() => fs.unlinkSync(draftOf(resolve(root, path), pid)));
  putAll(root, blobs, unobstructed(root, reversed(swaps)), made);
}

function putAll(root: string, blobs: string, swaps: readonly Swap[], removable: readonly string[] | undefined): void {
  const removals = swaps.filter(({ after }) => !after).map(({ path }) => resolve(root, path));
  for (const path of removals) fs.rmSync(path, { force: true });
  const folders =
    removable?.map((folder) => resolve(root, folder)) ?? removals.flatMap((path) => foldersAbove(root, path));
  // The deepest go first. One that still holds something stays.
  for (const folder of [...new Set(folders)].sort().reverse()) attempt(() => fs.rmdirSync(folder));
  for (const { path, after } of swaps) if (after) put(resolve(root, path), blobs, after);
}

function foldersAbove(root: string, path: string): string[] {
  const folder = dirname(path);
  return folder !== root && isInside(root, folder) ? [folder, ...foldersAbove(root, folder)] : [];
}

function draftOf(path: string, pid: number): string {
  return join(dirname(path), `.deputy-${pid}.tmp`);
}

function put(path: string, blobs: string, state: NonNullable<FileState>): void {
  const content = readBlob(blobs, state.hash);
  const draft = draftOf(path, process.pid);
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    if (state.mode === 'link') fs.symlinkSync(content, draft);
    else {
      fs.writeFileSync(draft, content, { flag: 'wx', mode: 0o600 });
      fs.chmodSync(draft, state.mode);
    }
    // `obstructed` has checked that only empty folders are left here.
    if (ifPresent(() => fs.lstatSync(path))?.isDirectory()) fs.rmSync(path, { recursive: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
