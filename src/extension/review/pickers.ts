import * as vscode from 'vscode';
import { activeAgents, readConfig } from '../../core/config/index.ts';
import type { Host } from '../../core/engine.ts';
import type { Changes, ReviewRequest } from '../../core/review/index.ts';
import { openRepository } from '../../core/review/index.ts';
import { UserError } from '../../core/system/errors.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { DEFAULT_REVIEWER } from '../../protocol/findings.ts';
import { headline } from '../../protocol/format.ts';
import { answered } from '../setup/answered.ts';

/** Enter takes the ticked agents, or the highlighted one when none is ticked. Its buttons do so too, and add an option. */
export async function pickReviewers(workspace: Workspace): Promise<Pick<ReviewRequest, 'agents' | 'focus' | 'deep'>> {
  const focus = { iconPath: new vscode.ThemeIcon('target'), tooltip: vscode.l10n.t('Review with a Focus…') };
  const deep = { iconPath: new vscode.ThemeIcon('telescope'), tooltip: vscode.l10n.t('Deep Review…') };
  const picker = vscode.window.createQuickPick();
  picker.title = vscode.l10n.t('Review with…');
  picker.placeholder = vscode.l10n.t('Choose an agent, or tick several to review in parallel');
  picker.canSelectMany = true;
  picker.buttons = [focus, deep];
  picker.items = agentItems(workspace, DEFAULT_REVIEWER);
  picker.activeItems = picker.items.slice(0, 1);
  const choice = await new Promise<{ agents: string[]; button?: vscode.QuickInputButton } | undefined>((resolve) => {
    const accept = (button?: vscode.QuickInputButton): void => {
      const items = [picker.selectedItems, picker.activeItems].find(({ length }) => length > 0);
      resolve(items && { agents: items.map(({ label }) => label), button });
    };
    picker.onDidAccept(() => accept());
    picker.onDidTriggerButton(accept);
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  const { agents, button } = answered(choice);
  return { agents, deep: button === deep, focus: button === focus ? await askForFocus() : undefined };
}

export async function askForFocus(): Promise<string | undefined> {
  const prompt = vscode.l10n.t('What should the reviewer look at most?');
  return answered(await vscode.window.showInputBox({ prompt, ignoreFocusOut: true })).trim() || undefined;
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
  const repository = await openRepository(workspace, host, folder);
  const [branches, history] = await Promise.all([repository.branches(), repository.history()]);
  const items: (vscode.QuickPickItem & { of?: Changes['of'] })[] = [
    { label: `$(edit) ${vscode.l10n.t('Uncommitted changes')}`, of: 'uncommitted' },
    { label: `$(check) ${vscode.l10n.t('Staged changes')}`, of: 'staged' },
    { label: `$(git-compare) ${vscode.l10n.t('A commit or a range…')}` },
    { label: vscode.l10n.t('Changes since this branch left'), kind: vscode.QuickPickItemKind.Separator },
    ...branches.map((base) => ({ label: `$(git-branch) ${base}`, of: { base } })),
    { label: vscode.l10n.t('Commits'), kind: vscode.QuickPickItemKind.Separator },
    ...history.map(({ id, subject }) => ({
      label: `$(git-commit) ${headline(subject)}`,
      description: id,
      of: { commits: id },
    })),
  ];
  const options = { placeHolder: vscode.l10n.t('Which changes?'), matchOnDescription: true };
  const { of } = answered(await vscode.window.showQuickPick(items, options));
  const prompt = vscode.l10n.t('A commit, or a range such as HEAD~3..HEAD');
  return of ?? { commits: answered((await vscode.window.showInputBox({ prompt }))?.trim() || undefined) };
}

function agentItems(workspace: Workspace, first: string): vscode.QuickPickItem[] {
  return activeAgents(readConfig(workspace))
    .toSorted((a, b) => Number(b.name === first) - Number(a.name === first))
    .map(({ name, description }) => ({ label: name, description: headline(description, 120) }));
}
