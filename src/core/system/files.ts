// Reading, finding and writing files.

import { randomBytes } from 'node:crypto';
import type { Dirent } from 'node:fs';
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { codeOf, ifPresent, messageOf, UserError } from './errors.ts';

const MAX_FILE_BYTES = 1_000_000;

/** A file's text, with any byte order mark, or why there is none. */
export type FileContent = { readonly text: string; readonly fault?: undefined } | { readonly fault: string };

/** The bytes of a file that Deputy did not write. A pipe, a device or a huge file would hold the thread, so it throws. */
export function readRegularFile(path: string, maxMegabytes = 10): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new UserError(`${path} is not a regular file.`);
  if (stats.size > maxMegabytes * 1e6) throw new UserError(`${path} is larger than ${maxMegabytes} MB.`);
  return readFileSync(path);
}

/** Remembers what was made of each file, so that asking again about an unchanged one costs one `stat`. */
export function fileCache<Result>(): (path: string, variant: string, make: (content: FileContent) => Result) => Result {
  const known = new Map<string, { readonly stamp: string; readonly result: Result }>();
  return (path, variant, make) => {
    let stamp: string;
    let content: FileContent;
    const key = `${variant} ${path}`;
    try {
      const stats = statSync(path);
      stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
      const earlier = known.get(key);
      if (earlier?.stamp === stamp) return earlier.result;
      content = contentOf(path, stats);
    } catch (error) {
      const why = codeOf(error) === 'ENOENT' ? 'it is gone, or a link that leads nowhere' : messageOf(error);
      return make({ fault: `The file cannot be read: ${why}.` });
    }
    const result = make(content);
    known.set(key, { stamp, result });
    return result;
  };
}

function contentOf(path: string, stats: Stats): FileContent {
  if (!stats.isFile()) return { fault: 'It is not a regular file.' };
  if (stats.size > MAX_FILE_BYTES)
    return { fault: 'The file is larger than 1 MB. Move reference text to other files.' };
  return { text: readFileSync(path, 'utf8') };
}

export interface Found {
  readonly path: string;
  /** Why a folder could not be searched. */
  readonly fault?: string;
}

export function isMarkdown(path: string): boolean {
  return /\.md$/i.test(path);
}

const MAX_DEPTH = 16;

/** The wanted files in and below a folder, in the order of their names. Links are followed, each folder once. */
export function filesBelow(top: string, isWanted: (path: string) => boolean): Found[] {
  const seen = new Set<string>();
  const visit = (folder: string, depth: number): Found[] => {
    try {
      const items = ifPresent(() => readdirSync(folder, { withFileTypes: true }));
      if (!items || seen.size === seen.add(realpathSync.native(folder)).size) return [];
      if (depth > MAX_DEPTH) return [{ path: folder, fault: `It is more than ${MAX_DEPTH} folders deep.` }];
      return items
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .flatMap((item) => {
          const path = folder + sep + item.name;
          if (item.name === '.git' || item.name === 'node_modules') return [];
          if (isFolder(item, path)) return visit(path, depth + 1);
          return isWanted(path) ? { path } : [];
        });
    } catch (error) {
      return [{ path: folder, fault: `The folder cannot be read: ${messageOf(error)}` }];
    }
  };
  return visit(top, 0);
}

function isFolder(item: Dirent, path: string): boolean {
  try {
    return (item.isSymbolicLink() ? statSync(path) : item).isDirectory();
  } catch {
    // A link that leads nowhere is reported when it is read.
    return false;
  }
}

/**
 * Writes a file whole or not at all, through links, keeping its mode. `mode` is for a new file. No library fits:
 * `atomically` takes over Ctrl+C, and `write-file-atomic` fails on long names and follows a link at its temporary name.
 */
export function writeAtomically(file: string, content: string | Uint8Array, mode = 0o666): void {
  const path = ifPresent(() => realpathSync.native(file)) ?? file;
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, content, mode);
}

/** Removes a folder of any size, without holding up the editor or the other runs. Links in it are not followed. */
export function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Like `writeAtomically`, for a path with no link in it. It follows none that a program puts there meanwhile. */
export function writePinned(path: string, content: Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  pinned(dirname(path), (folder) => replaceFile(join(folder, basename(path)), content));
}

/** Opens a path with no link in it. On Linux, `use` gets a name for it that no other program can redirect. */
export function pinned<Value>(path: string, use: (same: string) => Value): Value {
  if (process.platform !== 'linux') {
    if (realpathSync.native(path) !== path) throw redirected(path);
    return use(path);
  }
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const same = `/proc/self/fd/${descriptor}`;
    // Some mounts, such as WSL's, ignore letter case.
    if (readlinkSync(same).toLowerCase() !== path.toLowerCase()) throw redirected(path);
    return use(same);
  } finally {
    closeSync(descriptor);
  }
}

export function redirected(path: string): UserError {
  return new UserError(`${path} was replaced, or a link on the way to it changed, during this call. Try again.`);
}

function replaceFile(path: string, content: string | Uint8Array, mode = 0o666): void {
  const old = ifPresent(() => statSync(path));
  const draft = join(dirname(path), `.deputy-${randomBytes(6).toString('hex')}.tmp`);
  const descriptor = openSync(draft, 'wx', old?.mode ?? mode);
  try {
    try {
      writeFileSync(descriptor, content, { flush: true });
      // Only root can give a file back to its owner, as in a container that works on the user's folder.
      if (old && process.getuid?.() === 0) fchownSync(descriptor, old.uid, old.gid);
      if (old) fchmodSync(descriptor, old.mode);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
