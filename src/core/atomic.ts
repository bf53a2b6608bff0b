import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent } from './errors.ts';

/**
 * Writes a file whole or not at all, through links, keeping its mode. `mode` is for a new file. The libraries for
 * this take over the process's signals, which would turn Ctrl+C from a Stop into a crash.
 */
export function writeAtomically(file: string, content: string | Uint8Array, mode = 0o666): void {
  const path = ifPresent(() => realpathSync.native(file)) ?? file;
  const old = ifPresent(() => statSync(path));
  const draft = join(dirname(path), `.deputy-${randomBytes(6).toString('hex')}.tmp`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, content, { flag: 'wx', mode: old?.mode ?? mode, flush: true });
    // Only root can give a file back to its owner, as in a container that works on the user's folder.
    if (old && process.getuid?.() === 0) chownSync(draft, old.uid, old.gid);
    if (old) chmodSync(draft, old.mode);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
