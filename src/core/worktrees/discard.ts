import type { Settings } from '../config/settings/settings.ts';
import { repositoryOf, type Site } from './checkout.ts';
import { restoreWorktree } from './create.ts';
import { withIdleWorktree } from './find.ts';
import { saveRecord, type WorktreeRecord } from './records.ts';
import { commitWork } from './release.ts';
import { recoveryRef, removeWorktree, setAside } from './remove.ts';

/** Removes a worktree and its branch, and gives the ref that still holds the work. */
export function discardWorktree(site: Site, ownerId: string): Promise<string> {
  return withIdleWorktree(site, ownerId, async (record) => {
    const { tip, unversioned } = await commitWork(site, record);
    await repositoryOf(site, record).run(['update-ref', recoveryRef(record), tip]);
    const discarded = saveRecord(site.workspace, { ...record, pid: undefined, discarded: true });
    setAside(record, unversioned);
    await removeWorktree(site, discarded);
    return recoveryRef(record);
  });
}

/** Makes a worktree again at its old path, after a discard or after its folder was deleted. */
export function recoverWorktree(site: Site, settings: Settings, ownerId: string): Promise<WorktreeRecord> {
  return withIdleWorktree(site, ownerId, (record) => restoreWorktree(site, settings, record));
}
