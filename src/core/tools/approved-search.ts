// ripgrep runs outside the sandbox. A program inside could swap a folder for a link during a search, to lead it to a secret.
import { lstatSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../system/errors.ts';
import type { ToolContext } from './tool.ts';

/** How far the times of files can lag behind the clock. */
const CLOCK_LAG_MS = 20;

export interface Matches {
  /** What was found, by the file's absolute path. */
  readonly files: Map<string, string>;
  readonly stopped: boolean;
}

/** Searches a file or folder. Where a sandbox runs, it leaves out each file that may have been reached through a link. */
export async function searchApproved(
  { approvedFile: real }: ToolContext,
  target: string,
  search: (path: string) => Promise<Matches>,
): Promise<Matches> {
  if (real === undefined) return search(target);
  for (let isLast = false; ; isLast = true) {
    const isSteady = steadySince(Date.now() - CLOCK_LAG_MS);
    const { files, stopped } = await search(real);
    const steady = [...files].filter(([path]) => isSteady(path));
    if (isLast || steady.length === files.size) {
      return { files: new Map(steady.map(([path, found]) => [target + path.slice(real.length), found])), stopped };
    }
    // A file that was just written looks the same as a swapped one.
    await sleep(2 * CLOCK_LAG_MS);
  }
}

/** To put a name back changes both it and its folder, and no program can set the time of a change. */
function steadySince(start: number): (path: string) => boolean {
  const known = new Map<string, Stats | undefined>();
  const statsOf = (path: string): Stats | undefined => {
    if (!known.has(path))
      known.set(
        path,
        attempt(() => lstatSync(path)),
      );
    return known.get(path);
  };
  // A time in the future comes from a file server whose clock is ahead.
  const hasChanged = ({ ctimeMs }: Stats): boolean => ctimeMs >= start && ctimeMs <= Date.now() + CLOCK_LAG_MS;
  const isSteady = (path: string): boolean => {
    const folder = dirname(path);
    if (folder === path) return true;
    const [own, above] = [statsOf(path), statsOf(folder)];
    if (!own || !above || own.isSymbolicLink()) return false;
    return !(hasChanged(own) && hasChanged(above)) && isSteady(folder);
  };
  return isSteady;
}
