// A conflict is merged by hand in a draft outside the checkout, so that Apply still changes all files or none.
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ifPresent } from '../system/errors.ts';
import { writeAtomically } from '../system/files.ts';
import { sha256 } from '../system/text.ts';
import { repositoryOf, type Site } from './checkout.ts';
import { blobOf, contentOf } from './contents.ts';
import type { Conflict } from './merge.ts';
import { backupDir, type WorktreeRecord } from './records.ts';
import { leavesConflict } from './text-merge.ts';
import type { Entry } from './trees.ts';

const GIT_MARKER = /^<{7,} [0-9a-f]{40}/m;

/** A draft belongs to the very versions that it merges. When one of them changes, it no longer counts. */
function draftPath({ workspace }: Site, { ownerId }: WorktreeRecord, { path, base, yours, agents }: Conflict): string {
  return join(
    backupDir(workspace, ownerId),
    'merge',
    sha256(`${path} ${base} ${yours} ${agents}`).slice(0, 8),
    basename(path),
  );
}

/** Gives the draft's file, which begins as git's merge with its conflict markers. Only text has one. */
export async function openDraft(site: Site, record: WorktreeRecord, conflict: Conflict): Promise<string | undefined> {
  const file = draftPath(site, record, conflict);
  if (existsSync(file)) return file;
  if (!conflict.marked || !conflict.yours || !conflict.agents) return undefined;
  const content = await contentOf(repositoryOf(site, record), conflict.path, conflict.marked.oid);
  if (!GIT_MARKER.test(content.toString())) return undefined;
  writeAtomically(file, content, 0o600);
  return file;
}

/** A draft is unfinished while it has a marker, or the original lines that the merge editor puts in a conflict's place. */
export async function isFinished(site: Site, record: WorktreeRecord, conflict: Conflict): Promise<boolean> {
  const draft = ifPresent(() => readFileSync(draftPath(site, record, conflict)));
  if (!draft || GIT_MARKER.test(draft.toString())) return false;
  const repository = repositoryOf(site, record);
  const side = async (oid?: string): Promise<Buffer> => (oid ? contentOf(repository, conflict.path, oid) : Buffer.of());
  return !leavesConflict(await side(conflict.base), await side(conflict.yours), await side(conflict.agents), draft);
}

/** The entry that a finished draft stands for. */
export async function readDraft(site: Site, record: WorktreeRecord, conflict: Conflict): Promise<Entry | undefined> {
  if (!conflict.marked || !(await isFinished(site, record, conflict))) return undefined;
  const oid = await blobOf(repositoryOf(site, record), conflict.path, draftPath(site, record, conflict));
  return { ...conflict.marked, oid };
}
