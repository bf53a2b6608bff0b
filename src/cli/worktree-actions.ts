import { join, relative, resolve } from 'node:path';
import { readConfig } from '../core/config/index.ts';
import { UserError } from '../core/system/errors.ts';
import { shownPath } from '../core/system/paths.ts';
import type { Workspace } from '../core/system/workspace.ts';
import type { Applied, Site, WorktreeRecord } from '../core/worktrees/index.ts';
import {
  applyWorktree,
  discardWorktree,
  listChanges,
  listEdits,
  listUnversioned,
  listWorktrees,
  ownerOf,
  patchOf,
  patchOfEdits,
  readRecord,
  recoverWorktree,
  rescueWorktrees,
  revertEdits,
  SUITS,
  statusOf,
  undoApply,
  worktreesOf,
} from '../core/worktrees/index.ts';
import { workspaceOf } from './options.ts';
import { printable } from './terminal.ts';

export async function list(options: { all?: boolean; json?: boolean }): Promise<void> {
  const site = await openSite();
  const rows = [];
  for (const record of listWorktrees(site.workspace, console.error)) {
    if (record.discarded && !options.all) continue;
    const { ownerId: id, path, branch } = record;
    const changes = await listChanges(site, record).catch((error: Error) => console.error(`${id}: ${error.message}`));
    const files = changes?.map((change) => change.path);
    rows.push({
      id,
      ...ownerOf(site.workspace, record),
      status: statusOf(site.workspace, record),
      path,
      branch,
      files,
    });
  }
  const lines = rows.map(({ id, status, files, agent, title, path }) => {
    const facts = [id, status, files && count(files), agent && `${agent}: ${title}`];
    return `${facts.filter(Boolean).map(String).map(printable).join('  ')}\n  ${path}`;
  });
  console.log(options.json ? JSON.stringify(rows, null, 2) : lines.join('\n') || 'No worktree holds work.');
}

export async function diff(runId: string | undefined): Promise<void> {
  const site = await openSite();
  const { workspace } = site;
  const edits = runId && !readRecord(workspace, runId) ? listEdits(workspace, runId) : [];
  if (runId && edits.length > 0) {
    process.stdout.write(await patchOfEdits(workspace, runId, edits));
    return;
  }
  const record = chosen(workspace, runId, 'review');
  process.stdout.write(await patchOf(site, record, { form: process.stdout.isTTY ? 'colored' : 'exact' }));
  await mentionUnversioned(site, record);
}

export async function apply(runId: string | undefined, files: string[], resolved: string[] = []): Promise<void> {
  const site = await openSite();
  const record = chosen(site.workspace, runId, 'review');
  const fromTop = (file: string): string => shownPath(record.repository, resolve(site.workspace.root, file));
  const only = files.length > 0 ? files.map(fromTop) : undefined;
  const result = await applyWorktree(site, record.ownerId, { only, resolved: resolved.map(fromTop) });
  const paths = pathsOf(result, record, site.workspace);
  if (result.kind !== 'done') {
    console.error(`Nothing was changed. Your changes conflict with the agent's in:\n${listed(paths)}`);
    console.error(`The agent's versions are in ${record.path}. Merge them by hand and run`);
    console.error(`\`deputy worktree apply ${record.ownerId} --resolved FILE...\`, or name only the other files.`);
    process.exitCode = 1;
    return;
  }
  if (paths.length === 0) console.log('There is nothing left to apply.');
  else
    console.log(`Applied ${count(paths)}:\n${listed(paths)}\nTo take it back: deputy worktree undo ${record.ownerId}`);
  await mentionUnversioned(site, record);
}

export async function undo(runId: string | undefined): Promise<void> {
  const site = await openSite();
  const record = chosen(site.workspace, runId, 'undo');
  const result = await undoApply(site, record.ownerId);
  const paths = pathsOf(result, record, site.workspace);
  if (result.kind === 'done') return console.log(`Put back ${count(paths)}.\n${listed(paths)}`.trim());
  console.error(`Nothing was changed. Undoing would lose what you have changed since in:\n${listed(paths)}`);
  console.error('Take those edits out first, or reverse the changes by hand.');
  process.exitCode = 1;
}

export async function discard(runId: string | undefined): Promise<void> {
  const site = await openSite();
  const { ownerId } = chosen(site.workspace, runId, 'review');
  const ref = await discardWorktree(site, ownerId);
  console.log(`Discarded. The work is saved as ${ref}.\nTo bring it back: deputy worktree recover ${ownerId}`);
}

export async function recover(runId: string | undefined): Promise<void> {
  const site = await openSite();
  const { path, branch } = await recoverWorktree(
    site,
    readConfig(site.workspace).settings(),
    chosen(site.workspace, runId, 'recover').ownerId,
  );
  console.log(`The work is in ${path}, on the branch ${branch}.`);
}

export function revert(runId: string, files: string[]): void {
  const workspace = workspaceOf();
  const only = files.length > 0 ? files.map((file) => resolve(workspace.root, file)) : undefined;
  const { reverted, edited } = revertEdits(workspace, runId, { only });
  const names = reverted.map(
    ({ path, interleaved }) => shownPath(workspace.root, path) + (interleaved ? ' (back to your last edit)' : ''),
  );
  console.log(names.length > 0 ? `Reverted ${count(names)}:\n${listed(names)}` : 'Nothing was reverted.');
  if (edited.length === 0) return;
  console.error(
    `Changed since the run, and left alone:\n${listed(edited.map(({ path }) => shownPath(workspace.root, path)))}`,
  );
  process.exitCode = 1;
}

async function openSite(): Promise<Site> {
  const workspace = workspaceOf();
  const site = { workspace, git: { path: 'git' } };
  await rescueWorktrees(site, console.error);
  return site;
}

function chosen(workspace: Workspace, runId: string | undefined, action: keyof typeof SUITS): WorktreeRecord {
  const all = runId ? worktreesOf(workspace, runId) : listWorktrees(workspace, console.error);
  const [record, ...others] = runId && all.length === 1 ? all : all.filter(SUITS[action]);
  if (record && others.length === 0) return record;
  if (record)
    throw new UserError(`Name one of these runs: ${[record, ...others].map(({ ownerId }) => ownerId).join(', ')}.`);
  const missing = { review: 'holds work', undo: 'has been applied', recover: 'has been discarded' }[action];
  throw new UserError(`No worktree ${runId ? `of run ${runId} ` : ''}${missing}. See \`deputy worktree list --all\`.`);
}

async function mentionUnversioned(site: Site, record: WorktreeRecord): Promise<void> {
  const paths = await listUnversioned(site, record);
  if (paths.length > 0) console.error(`Ignored by git or in a submodule, so only in ${record.path}:\n${listed(paths)}`);
}

/** From the working directory, as the user would type them. */
function pathsOf(result: Applied, { repository }: WorktreeRecord, { root }: Workspace): string[] {
  const paths = result.kind === 'conflict' ? result.conflicts.map(({ path }) => path) : result.files;
  return paths.map((path) => relative(root, join(repository, path)));
}

function listed(paths: readonly string[]): string {
  return paths.map((path) => `  ${printable(path)}`).join('\n');
}

function count({ length }: readonly unknown[]): string {
  return length === 1 ? '1 file' : `${length} files`;
}
