import * as vscode from 'vscode';
import { activeAgents, readConfig } from '../../core/config/index.ts';
import type { Host } from '../../core/engine.ts';
import type { Changes } from '../../core/review/index.ts';
import { DEFAULT_REVIEWER, openRepository } from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { headline } from '../../protocol/format.ts';
import { answered } from '../setup/answered.ts';

/** Enter takes the ticked agents, or the highlighted one when none is ticked. */
export async function pickReviewers(workspace: Workspace): Promise<string[]> {
  const picker = vscode.window.createQuickPick();
  picker.title = vscode.l10n.t('Review with…');
  picker.placeholder = vscode.l10n.t('Choose an agent, or tick several to review in parallel');
  picker.canSelectMany = true;
  picker.items = agentItems(workspace, DEFAULT_REVIEWER);
  picker.activeItems = picker.items.slice(0, 1);
  const items = await new Promise<readonly vscode.QuickPickItem[]>((resolve) => {
    picker.onDidAccept(() =>
      resolve([picker.selectedItems, picker.activeItems].find(({ length }) => length > 0) ?? []),
    );
    picker.onDidHide(() => resolve([]));
    picker.show();
  });
  picker.dispose();
  return answered(items.length > 0 ? items : undefined).map(({ label }) => label);
}

export async function pickFixer(workspace: Workspace): Promise<string> {
  const placeHolder = vscode.l10n.t('Which agent should fix it?');
  return answered(await vscode.window.showQuickPick(agentItems(workspace, 'general-purpose'), { placeHolder })).label;
}

export async function pickFolder(): Promise<string> {
  const [only, ...more] = vscode.workspace.workspaceFolders ?? [];
  if (!only) throw new UserError(vscode.l10n.t('Open a folder with a git repository to review its changes.'));
  return (more.length > 0 ? answered(await vscode.window.showWorkspaceFolderPick()) : only).uri.fsPath;
}

export async function pickChanges(workspace: Workspace, host: Host, folder: string): Promise<Changes['of']> {
  const branches = await (await openRepository(workspace, host, folder)).branches();
  const items: (vscode.QuickPickItem & { of?: Changes['of'] })[] = [
    { label: `$(edit) ${vscode.l10n.t('Uncommitted changes')}`, of: 'uncommitted' },
    { label: `$(check) ${vscode.l10n.t('Staged changes')}`, of: 'staged' },
    { label: vscode.l10n.t('Changes since this branch left'), kind: vscode.QuickPickItemKind.Separator },
    ...branches.map((base) => ({ label: `$(git-branch) ${base}`, of: { base } })),
  ];
  return answered((await vscode.window.showQuickPick(items, { placeHolder: vscode.l10n.t('Which changes?') }))?.of);
}

function agentItems(workspace: Workspace, first: string): vscode.QuickPickItem[] {
  return activeAgents(readConfig(workspace))
    .toSorted((a, b) => Number(b.name === first) - Number(a.name === first))
    .map(({ name, description }) => ({ label: name, description: headline(description, 120) }));
}
