// The one way in which Apply, Undo and Revert change the user's files: all of them or none, and byte for byte.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readBlob, saveBlob } from '../journal/blobs.ts';
import { ifPresent, messageOf, UserError } from '../system/errors.ts';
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

/** Carries out swaps that nothing obstructs. `blobs` holds the content of both sides. */
export function swapFiles(root: string, blobs: string, swaps: readonly Swap[]): void {
  const removalsFirst = swaps.toSorted((a, b) => Number(a.after !== null) - Number(b.after !== null));
  const done: Swap[] = [];
  try {
    for (const swap of removalsFirst) {
      put(root, resolve(root, swap.path), blobs, swap.after);
      done.unshift(swap);
    }
  } catch (error) {
    for (const swap of done) put(root, resolve(root, swap.path), blobs, swap.before);
    throw new UserError(`A file could not be written, so none was changed: ${messageOf(error)}`);
  }
}

function put(root: string, path: string, blobs: string, state: FileState): void {
  if (!state) {
    fs.rmSync(path, { force: true });
    removeEmptyParents(root, path);
    return;
  }
  const content = readBlob(blobs, state.hash);
  const draft = join(dirname(path), `.deputy-${process.pid}.tmp`);
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    if (state.mode === 'link') fs.symlinkSync(content, draft);
    else {
      fs.writeFileSync(draft, content, { flag: 'wx', mode: 0o600 });
      fs.chmodSync(draft, state.mode);
    }
    // What `obstructed` lets through holds nothing but empty folders by now.
    if (ifPresent(() => fs.lstatSync(path))?.isDirectory()) fs.rmSync(path, { recursive: true });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function removeEmptyParents(root: string, path: string): void {
  try {
    for (let folder = dirname(path); isInside(root, dirname(folder)); folder = dirname(folder)) fs.rmdirSync(folder);
  } catch {
    // The first folder that still holds something ends it.
  }
}
