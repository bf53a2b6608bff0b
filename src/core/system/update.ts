// Changes to a small file that several windows and terminals share.
import { lstatSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, ifPresent } from './errors.ts';
import { writeAtomically } from './files.ts';

/** A lock is held for one read and one write, so an older one was left by a crash. */
const STALE_MS = 3000;

/**
 * Reads, changes and writes a file while no other process does. `change` gets undefined when there is no file, and
 * may give undefined to remove it. It must be quick, since others wait for it. `mode` is for a new file.
 */
export function updateFile(
  path: string,
  change: (text: string | undefined) => string | undefined,
  mode?: number,
): void {
  const lock = `${path}.lock`;
  mkdirSync(dirname(path), { recursive: true });
  while (!take(lock)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1 + Math.random() * 10);
  try {
    const text = change(ifPresent(() => readFileSync(path, 'utf8')));
    if (text === undefined) rmSync(path, { force: true });
    else writeAtomically(path, text, mode);
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

function take(lock: string): boolean {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    const since = ifPresent(() => lstatSync(lock).mtimeMs) ?? Date.now();
    if (Math.abs(Date.now() - since) > STALE_MS) rmSync(lock, { recursive: true, force: true });
    return false;
  }
}
