import { join, relative, resolve } from 'node:path';
import { readConfig } from '../core/config/index.ts';
import { UserError } from '../core/system/errors.ts';
import { shownPath } from '../core/system/paths.ts';
import type { Workspace } from '../core/system/workspace.ts';
import type { Applied, Obstacle, Site, WorktreeRecord } from '../core/worktrees/index.ts';
import {
  applyWorktree,
  commitToBranch,
  discardWorktree,
  listChanges,
  listEdits,
  listUnrecorded,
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
  suggestBranch,
  undoApply,
  worktreesOf,
} from '../core/worktrees/index.ts';
import { workspaceOf } from './options.ts';
import { printable, tell } from './terminal.ts';

export async function list(options: { all?: boolean; json?: boolean }): Promise<void> {
  const site = await openSite();
  const rows = [];
  for (const record of listWorktrees(site.workspace, tell)) {
    if (record.discarded && !options.all) continue;
    const { ownerId: id, path, branch } = record;
    const changes = await listChanges(site, record).catch((error: Error) => tell(`${id}: ${error.message}`));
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
    printPatch(await patchOfEdits(workspace, runId, edits));
    return tellLeft('unrecorded', listUnrecorded(workspace, runId), workspace);
  }
  const record = chosen(workspace, runId, 'review');
  printPatch(await patchOf(site, record, { form: process.stdout.isTTY ? 'plain' : 'exact' }));
  await mentionUnversioned(site, record);
}

/** A terminal gets control characters spelled out, since they can hide a line. A pipe gets the exact patch. */
function printPatch(patch: string | Buffer): void {
  const [text, shown] = [patch.toString().replaceAll('\r\n', '\n'), printable(patch.toString())];
  if (process.stdout.isTTY) {
    const colored = (line: string): string => `\u001b[${line.startsWith('+') ? 32 : 31}m${line}\u001b[0m`;
    process.stdout.write(process.stdout.hasColors() ? shown.replace(/^[+-].*/gm, colored) : shown);
    return;
  }
  process.stdout.write(patch);
  if (shown !== text)
    tell('This patch holds control characters, which can hide lines. Without a pipe they are spelled out.');
}

export async function apply(runId: string | undefined, files: string[], resolved: string[] = []): Promise<void> {
  const site = await openSite();
  const record = chosen(site.workspace, runId, 'review');
  const fromTop = (file: string): string => shownPath(record.repository, resolve(site.workspace.root, file));
  const only = files.length > 0 ? files.map(fromTop) : undefined;
  const result = await applyWorktree(site, record.ownerId, { only, resolved: resolved.map(fromTop) });
  const paths = pathsOf(result, record, site.workspace);
  if (result.kind !== 'done') {
    tell(`Nothing was changed. Your changes conflict with the agent's in:\n${listed(paths)}`);
    tell(`The agent's versions are in ${record.path}. Merge them by hand and run`);
    tell(`\`deputy worktree apply ${record.ownerId} --resolved FILE...\`, or name only the other files.`);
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
  tell(`Nothing was changed. Undoing would lose what you have changed since in:\n${listed(paths)}`);
  tell('Take those edits out first, or reverse the changes by hand.');
  process.exitCode = 1;
}

export async function branch(runId: string | undefined, options: { name?: string; message?: string }): Promise<void> {
  const site = await openSite();
  const record = chosen(site.workspace, runId, 'review');
  const wanted = { ...(await suggestBranch(site, record)), ...options };
  const files = await commitToBranch(site, record.ownerId, wanted);
  const paths = pathsOf({ kind: 'done', files }, record, site.workspace);
  console.log(`Committed ${count(paths)} to the branch ${printable(wanted.name)}:\n${listed(paths)}`);
  await mentionUnversioned(site, record);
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

export function revert(runId: string, files: string[], { all }: { all?: boolean }): void {
  const workspace = workspaceOf();
  const only = files.length > 0 ? files.map((file) => resolve(workspace.root, file)) : undefined;
  const unnamed = all ? (only ?? listEdits(workspace, runId).map(({ path }) => path)) : [];
  const result = revertEdits(workspace, runId, { only, unnamed });
  const names = result.reverted.map((path) => shownPath(workspace.root, path));
  console.log(names.length > 0 ? `Reverted ${count(names)}:\n${listed(names)}` : 'Nothing was reverted.');
  const left = result.left.filter(({ path }) => only?.includes(path) ?? true);
  for (const obstacle of new Set(left.map(({ why }) => why))) {
    tellLeft(
      obstacle,
      left.flatMap(({ path, why }) => (why === obstacle ? path : [])),
      workspace,
    );
    process.exitCode = 1;
  }
}

const OBSTACLES: Record<Obstacle, string> = {
  edited: "Somebody else changed the same lines, so the run's changes are still in",
  unsaved: "The run's changes are still in these files, which have unsaved edits",
  unnamed: 'These changed while a command ran, perhaps by your hand. Add --all to take that back too',
  unrecorded: 'Too large to record, so any changes by commands are not covered in',
};

function tellLeft(obstacle: Obstacle, paths: readonly string[], { root }: Workspace): void {
  if (paths.length > 0) tell(`${OBSTACLES[obstacle]}:\n${listed(paths.map((path) => shownPath(root, path)))}`);
}

async function openSite(): Promise<Site> {
  const workspace = workspaceOf();
  const site = { workspace, git: { path: 'git' } };
  await rescueWorktrees(site, tell);
  return site;
}

function chosen(workspace: Workspace, runId: string | undefined, action: keyof typeof SUITS): WorktreeRecord {
  const all = runId ? worktreesOf(workspace, runId) : listWorktrees(workspace, tell);
  const [record, ...others] = runId && all.length === 1 ? all : all.filter(SUITS[action]);
  if (record && others.length === 0) return record;
  if (record)
    throw new UserError(`Name one of these runs: ${[record, ...others].map(({ ownerId }) => ownerId).join(', ')}.`);
  const missing = { review: 'holds work', undo: 'has been applied', recover: 'has been discarded' }[action];
  throw new UserError(`No worktree ${runId ? `of run ${runId} ` : ''}${missing}. See \`deputy worktree list --all\`.`);
}

async function mentionUnversioned(site: Site, record: WorktreeRecord): Promise<void> {
  const paths = await listUnversioned(site, record);
  if (paths.length > 0) tell(`Ignored by git, private or in a submodule, so only in ${record.path}:\n${listed(paths)}`);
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
