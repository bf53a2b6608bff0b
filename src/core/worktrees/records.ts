// Deputy's own record of each worktree. It is written before the worktree is made, so a crash orphans nothing.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ifPresent, UserError } from '../system/errors.ts';
import { readStored, type StoredFormat, writeStored } from '../system/stored.ts';
import type { Workspace } from '../system/workspace.ts';

const OWNER_ID = /^\w[\w-]*$/;

const fileState = z.object({ hash: z.string(), mode: z.union([z.number(), z.literal('link')]) }).nullable();

const schema = z.object({
  ownerId: z.string(),
  /** The top folder of the user's checkout. */
  repository: z.string(),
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
  discarded: z.boolean(),
  /** Oldest first: the agent's entries that each Apply took, and what it did to the user's files. */
  applies: z.array(
    z.object({
      entries: z.array(z.object({ path: z.string(), mode: z.string(), oid: z.string() })),
      swaps: z.array(z.object({ path: z.string(), before: fileState, after: fileState })),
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
  return readStored(recordPath(workspace, ownerId), format, advice);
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
