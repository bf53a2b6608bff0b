// Deputy's own record of each worktree. It is written before the worktree is made, so a crash orphans nothing.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { attempt, ifPresent, UserError } from '../system/errors.ts';
import { readRegularFile } from '../system/files.ts';
import { repositoryTop } from '../system/paths.ts';
import { readStored, type StoredFormat, writeStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';

const OWNER_ID = /^\w[\w-]*$/;

const fileState = z.object({ hash: z.string(), mode: z.union([z.number(), z.literal('link')]) }).nullable();

const schema = z.object({
  ownerId: z.string(),
  /** The top folder of the user's checkout. */
  repository: z.string(),
  /** Where the checkout was before it moved, until the worktree's links lead to the new place. */
  movedFrom: z.string().optional(),
  path: z.string(),
  branch: z.string(),
  /** The commit that the agent started from. */
  base: z.string(),
  createdAt: z.number(),
  /** It was made without the programs that the repository's configuration names. */
  untrusted: z.boolean().optional(),
  /** The process whose runs work in it. */
  pid: z.number().optional(),
  /** Directories that Deputy linked in, and the stamp of each file that it copied in. */
  links: z.array(z.string()),
  copies: z.record(z.string(), z.string()),
  /** The user's private files, whose uncommitted content is kept out of git. */
  withheld: z.array(z.string()).optional(),
  discarded: z.boolean(),
  /** The folder is being made or removed. It may lack files, and holds nothing that is not stored elsewhere. */
  incomplete: z.boolean().optional(),
  /** Oldest first: the agent's entries that each Apply took, and what it did to the user's files. */
  applies: z.array(
    z.object({
      entries: z.array(z.object({ path: z.string(), mode: z.string(), oid: z.string() })),
      swaps: z.array(z.object({ path: z.string(), before: fileState, after: fileState })),
      /** The folders that it made. Deputy 0.1 did not record them. */
      newFolders: z.array(z.string()).optional(),
      /** The process that is applying or undoing it. Only some of the files may have changed. */
      unfinishedBy: z.number().optional(),
    }),
  ),
});

export type WorktreeRecord = z.infer<typeof schema>;

const format: StoredFormat<WorktreeRecord> = { version: 1, schema };

export function recordsDir(workspace: Workspace): string {
  return join(workspace.projectStore, 'worktrees');
}

function recordPath(workspace: Workspace, ownerId: string): string {
  if (!OWNER_ID.test(ownerId)) throw new UserError(`"${ownerId}" is not the id of one of Deputy's runs.`);
  return join(recordsDir(workspace), `${ownerId}.json`);
}

/** Holds the user's files as they were before each Apply, and the drafts of merges. */
export function backupDir(workspace: Workspace, ownerId: string): string {
  return join(recordsDir(workspace), `${ownerId}.blobs`);
}

export function readRecord(workspace: Workspace, ownerId: string): WorktreeRecord | undefined {
  const advice = `The work is on the branch deputy/${ownerId}; take it with git.`;
  const stored = readStored(recordPath(workspace, ownerId), format, advice);
  const record = stored && isHalfMade(stored) ? { ...stored, incomplete: true } : stored;
  const top = workspace.project.roots.length > 1 && repositoryTop(workspace.root);
  if (!record || !top || top === record.repository) return record;
  return { ...record, repository: top, movedFrom: record.movedFrom ?? record.repository };
}

/** Deputy 0.1 did not record `incomplete`. Git keeps a new worktree locked, and writes its index after its files. */
function isHalfMade({ path, pid }: WorktreeRecord): boolean {
  const link = pid === undefined && attempt(() => readRegularFile(join(path, '.git')).toString());
  if (!link) return false;
  const gitDir = resolve(path, link.replace('gitdir:', '').trim());
  return existsSync(join(gitDir, 'locked')) && !existsSync(join(gitDir, 'index'));
}

export function recordedOwners(workspace: Workspace): string[] {
  const names = ifPresent(() => readdirSync(recordsDir(workspace))) ?? [];
  return names.filter((name) => name.endsWith('.json')).map((name) => name.slice(0, -'.json'.length));
}

export function saveRecord(workspace: Workspace, record: WorktreeRecord): WorktreeRecord {
  writeStored(recordPath(workspace, record.ownerId), format, record);
  return record;
}

export function deleteRecord(workspace: Workspace, ownerId: string): void {
  rmSync(recordPath(workspace, ownerId), { force: true });
}
