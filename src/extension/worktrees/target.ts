import * as vscode from 'vscode';
import { UserError } from '../../core/system/errors.ts';
import type { Site, WorktreeRecord } from '../../core/worktrees/index.ts';
import { listWorktrees, ownerOf, rescueWorktrees, SUITS, worktreesOf } from '../../core/worktrees/index.ts';
import { plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { answered } from '../setup/answered.ts';
import { requireTrust } from '../setup/trust.ts';
import { editorGit } from './git.ts';

/** The worktree that a command is about. */
export interface Target {
  readonly services: Services;
  readonly site: Site;
  readonly record: WorktreeRecord;
  /** The agent that worked in it. */
  readonly agent: string;
}

export async function siteOf(services: Services): Promise<Site> {
  requireTrust();
  const workspace = await services.workspace();
  return { workspace, git: await editorGit() };
}

/** Asks which worktree is meant, unless the run has just one. */
export async function targetOf(
  services: Services,
  runId: string | undefined,
  action: keyof typeof SUITS,
): Promise<Target> {
  const site = await siteOf(services);
  const { workspace } = site;
  const warn = (problem: string): void => services.log.warn(problem);
  await rescueWorktrees(site, warn);
  const all = runId ? worktreesOf(workspace, runId) : listWorktrees(workspace, warn);
  const isClear = runId !== undefined && all.length === 1;
  const items = (isClear ? all : all.filter(SUITS[action])).map((record) => {
    const { agent = record.branch, title = record.branch } = ownerOf(workspace, record);
    return { label: plainLabel(title), description: plainLabel(agent), detail: record.branch, record, agent };
  });
  if (items.length === 0) {
    const missing = {
      review: vscode.l10n.t('There are no changes in a worktree. One with no changes is removed when its run ends.'),
      undo: vscode.l10n.t('Nothing has been applied, so there is nothing to undo.'),
      recover: vscode.l10n.t('Nothing has been discarded, so there is nothing to recover.'),
    };
    throw new UserError(missing[action]);
  }
  const placeHolder = vscode.l10n.t('Choose a worktree');
  const item = isClear ? items[0] : await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
  const { record, agent } = answered(item);
  return { services, site, record, agent };
}

/** Shows progress in the status bar, and afterwards brings the Runs view up to date. */
export async function working<Result>(title: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
  } finally {
    void vscode.commands.executeCommand('deputy.refreshRuns');
  }
}

const MAX_NAMED = 3;

/** A few names, for a notification. */
export function someOf(names: readonly string[]): string {
  const first = names.slice(0, MAX_NAMED).join(', ');
  return names.length > MAX_NAMED ? vscode.l10n.t('{0} and {1} more', first, names.length - MAX_NAMED) : first;
}

export function step(title: string, command: string, { record }: Target): vscode.Command {
  return { title, command, arguments: [record.ownerId] };
}
