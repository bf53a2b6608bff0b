// One process writes a folder at a time. A process that wants the folder opens a lock file named after its id, and then
// looks for another's, so two can never both win. A lock counts only while its process holds the file open. The system
// closes it at a crash, so a process that later gets the same id is not mistaken for the holder.

import { closeSync, constants, mkdirSync, openSync, readdirSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { attempt, codeOf, ifPresent, UserError } from './errors.ts';

/** The `open` flag for an exclusive lock, which Node does not name. Linux has none, but lists open files in /proc. */
const EXCLUSIVE_FLAGS: Partial<Record<NodeJS.Platform, number>> = {
  darwin: 0x20 | constants.O_NONBLOCK,
  win32: 0x1000_0000,
};
const EXCLUSIVE = EXCLUSIVE_FLAGS[process.platform];

/** The lock files that this process holds. */
const held = new Set<string>();

/** Takes the folder for this process, and gives the function that frees it. */
export function lockFolder(dir: string): () => void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const mine = join(dir, `${process.pid}.lock`);
  if (held.has(mine)) throw inUse(mine);
  const descriptor = openSync(mine, constants.O_CREAT | constants.O_WRONLY | (EXCLUSIVE ?? 0), 0o600);
  held.add(mine);
  const unlock = (): void => {
    if (!held.delete(mine)) return;
    closeSync(descriptor);
    rmSync(mine, { force: true });
  };
  for (const other of locksIn(dir).filter((lock) => lock !== mine)) {
    if (isHeld(other)) {
      unlock();
      throw inUse(other);
    }
    rmSync(other, { force: true });
  }
  return unlock;
}

export function isLocked(dir: string): boolean {
  return locksIn(dir).some(isHeld);
}

function locksIn(dir: string): string[] {
  const names = ifPresent(() => readdirSync(dir)) ?? [];
  return names.filter((name) => /^\d+\.lock$/.test(name)).map((name) => join(dir, name));
}

function isHeld(lock: string): boolean {
  if (held.has(lock)) return true;
  try {
    if (EXCLUSIVE === undefined) return hasFileOpen(holderOf(lock), realpathSync.native(dirname(lock)));
    closeSync(openSync(lock, constants.O_WRONLY | EXCLUSIVE));
    return false;
  } catch (error) {
    return codeOf(error) === 'EAGAIN' || codeOf(error) === 'EBUSY';
  }
}

/** Any file in the folder counts, since Deputy 0.1 keeps its journals open but not its lock. */
function hasFileOpen(pid: number, dir: string): boolean {
  const descriptors = `/proc/${pid}/fd`;
  return readdirSync(descriptors).some((name) =>
    attempt(() => readlinkSync(join(descriptors, name)))?.startsWith(dir + sep),
  );
}

function holderOf(lock: string): number {
  return Number.parseInt(basename(lock), 10);
}

function inUse(lock: string): UserError {
  return new UserError(
    `This conversation is running in another window or terminal (process ${holderOf(lock)}). Use it there, or wait until it ends.`,
  );
}
