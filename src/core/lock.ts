// One process writes a conversation's folder at a time. Each that wants to leaves a file named for itself and then looks for
// another's, so two can never both win, and the file of a process that died is simply ignored.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { codeOf, ifPresent, UserError } from './errors.ts';

/** Takes the folder for this process, and gives the function that frees it. */
export function lockFolder(dir: string): () => void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const mine = `${process.pid}.lock`;
  const unlock = (): void => rmSync(join(dir, mine), { force: true });
  writeFileSync(join(dir, mine), '', { mode: 0o600 });
  for (const other of locksIn(dir).filter((name) => name !== mine)) {
    if (isHeld(dir, other)) {
      unlock();
      throw new UserError(
        `This conversation is running in another window or terminal (process ${Number.parseInt(other, 10)}). Use it there, or wait until it ends. If there is none, delete ${join(dir, other)}.`,
      );
    }
    rmSync(join(dir, other), { force: true });
  }
  return unlock;
}

export function isLocked(dir: string): boolean {
  return locksIn(dir).some((name) => isHeld(dir, name));
}

function locksIn(dir: string): string[] {
  return (ifPresent(() => readdirSync(dir)) ?? []).filter((name) => /^\d+\.lock$/.test(name));
}

function isHeld(dir: string, name: string): boolean {
  // After a reboot the number belongs to some other process.
  const madeAt = statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (madeAt < Date.now() - uptime() * 1000 - 60_000) return false;
  try {
    return process.kill(Number.parseInt(name, 10), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
