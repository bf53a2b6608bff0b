// Deputy and its git can be killed at any moment. So each step on a worktree leaves a mark while it is under way, and
// the next step first finishes or takes back what it finds half done.
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../system/errors.ts';
import { writeAtomically } from '../system/files.ts';
import { isInside } from '../system/paths.ts';
import type { Workspace } from '../system/workspace.ts';
import { repositoryOf, type Site } from './checkout.ts';
import { backupDir, readRecord, recordsDir, saveRecord, type WorktreeRecord } from './records.ts';
import { unversionedOf } from './release.ts';
import {
  bringBack,
  clearRemains,
  gitDirsOf,
  hasFolder,
  recoveryRef,
  removeWorktree,
  setAside,
  submodulesIn,
} from './remove.ts';
import { takeBack } from './swap.ts';

/** Git holds its locks for moments, and itself waits no longer than a second for one. */
const LOCK_LIFE_MS = 1500;

function markOf(workspace: Workspace, ownerId: string): string {
  return join(recordsDir(workspace), `${ownerId}.busy`);
}

export function needsRepair(workspace: Workspace, { ownerId, movedFrom, incomplete }: WorktreeRecord): boolean {
  return movedFrom !== undefined || incomplete === true || existsSync(markOf(workspace, ownerId));
}

/**
 * Does one step on a worktree, which is whole by then. Call it under the worktree lock. `wasAbandoned` says that a run
 * died in the worktree, whose own git commands may have left locks.
 */
export async function asStep<Result>(
  site: Site,
  ownerId: string,
  work: (record: WorktreeRecord | undefined) => Promise<Result>,
  wasAbandoned = false,
): Promise<Result> {
  const { workspace } = site;
  const record = readRecord(workspace, ownerId);
  const isDoubtful = record && (wasAbandoned || needsRepair(workspace, record));
  const mark = markOf(workspace, ownerId);
  mkdirSync(recordsDir(workspace), { recursive: true, mode: 0o700 });
  writeFileSync(mark, '');
  let hasFailed = true;
  try {
    if (isDoubtful) await repair(site, record);
    const result = await work(readRecord(workspace, ownerId));
    hasFailed = false;
    return result;
  } finally {
    // After a failure the mark stays, since git alone may have been killed.
    if (!hasFailed || !readRecord(workspace, ownerId)) rmSync(mark, { force: true });
  }
}

async function repair(site: Site, found: WorktreeRecord): Promise<void> {
  const record = rollBack(site.workspace, await relink(site, found));
  await removeDeadLocks(site, record);
  if (record.incomplete) await clearRemains(site, record);
  else if (hasFolder(record) && record.discarded) {
    setAside(record, await unversionedOf(site, record));
    await removeWorktree(site, record);
  } else if (hasFolder(record)) bringBack(record);
}

/** After the user's checkout has moved, a worktree still leads to its old place, where another repository may be. */
async function relink(site: Site, record: WorktreeRecord): Promise<WorktreeRecord> {
  const { movedFrom, path: top } = record;
  if (movedFrom === undefined) return record;
  const moved = (path: string): string =>
    isAbsolute(path) && isInside(movedFrom, path) ? join(record.repository, relative(movedFrom, path)) : path;
  const rewrite = (file: string): void => writeAtomically(file, readFileSync(file, 'utf8').replace(/.+/g, moved));
  const repository = repositoryOf(site, record);
  const [gitDir] = (await gitDirsOf(repository, record)).own;
  // A submodule borrows its objects from the user's copy.
  const relinkSubmodules = async (dir: string): Promise<void> => {
    for (const path of await submodulesIn(repository.at(dir))) {
      const file = join(dir, path, '.git/objects/info/alternates');
      if (!existsSync(file)) continue;
      rewrite(file);
      await relinkSubmodules(join(dir, path));
    }
  };
  if (gitDir && hasFolder(record)) {
    writeAtomically(join(top, '.git'), `gitdir: ${gitDir}\n`);
    await relinkSubmodules(top);
    // Linked directories and packages lead to the user's, and so does a virtual environment's `.pth` file.
    for (const name of await repository.at(top).list(['ls-files', '-z', '--others'])) {
      const path = join(top, name);
      const target = attempt(() => readlinkSync(path));
      if (target === undefined && name.endsWith('/0-checkout.pth')) rewrite(path);
      if (target === undefined || moved(target) === target) continue;
      unlinkSync(path);
      symlinkSync(moved(target), path, 'junction');
    }
  }
  return saveRecord(site.workspace, { ...record, movedFrom: undefined });
}

/** Takes back an unfinished Apply. That also finishes an Undo. */
function rollBack(workspace: Workspace, record: WorktreeRecord): WorktreeRecord {
  const last = record.applies.at(-1);
  if (last?.unfinishedBy === undefined) return record;
  takeBack(record.repository, backupDir(workspace, record.ownerId), last.swaps, last.newFolders, last.unfinishedBy);
  return saveRecord(workspace, { ...record, applies: record.applies.slice(0, -1) });
}

async function removeDeadLocks(site: Site, record: WorktreeRecord): Promise<void> {
  const { common, own } = await gitDirsOf(repositoryOf(site, record), record);
  const refs = [`refs/heads/${record.branch}`, recoveryRef(record)].map((ref) => `${ref}.lock`);
  // Deleting a branch takes these locks, which are the user's too.
  const shared = record.incomplete ? ['packed-refs.new', 'packed-refs.lock', 'config.lock'] : [];
  const locks = [
    ...[...refs, ...shared].map((name) => join(common, name)),
    ...own.flatMap((dir) => ['index', 'HEAD', 'ORIG_HEAD'].map((name) => join(dir, `${name}.lock`))),
  ];
  const timeOf = (lock: string): number | undefined => statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  for (const lock of locks) {
    const takenAt = timeOf(lock);
    if (takenAt === undefined) continue;
    await sleep(Math.min(LOCK_LIFE_MS, Math.max(0, takenAt + LOCK_LIFE_MS - Date.now())));
    if (timeOf(lock) === takenAt) rmSync(lock, { force: true });
  }
}
